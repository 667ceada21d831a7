// npm packs each of `bundleDependencies` as its installed package.json says. This amends those files, so that the
// package carries only what runs, and so that npm does not go looking for another better-sqlite3.
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import picomatch from "picomatch";

const AMENDMENTS = {
  // It asks for version 12, which downloads or compiles its binary, and `overrides` do not reach our users.
  "@langchain/langgraph-checkpoint-sqlite": { dependencies: { "better-sqlite3": "^13" }, files: ["dist/*.js"] },
  // scripts/sqlite/ makes it run on Node 20, from the compressed source. Without binding.gyp, npm never builds it.
  "better-sqlite3": {
    engines: { node: ">=20.19" },
    files: ["lib/**", "prebuilds/*", "src/**", "deps/defines.gypi", "deps/sqlite3/*.br"],
  },
  // Its other dependencies, zod and js-tiktoken, come with @langchain/core, and would be packed a second time.
  "@langchain/openai": {
    dependencies: ({ openai }) => ({ openai }),
    files: ["dist/**/*.js"],
  },
  "node-addon-api": { files: ["*.h"] },
  openai: { files: ["**/*.mjs", "**/LICENSE*"] },
  // Without their types, and the pages of the recorder, the trace viewer and the reports.
  playwright: { files: ["*.js", "*.mjs", "lib/**", "NOTICE", "*.txt"] },
  "playwright-core": {
    files: ["*.js", "*.mjs", "browsers.json", "bin/**", "lib/**", "!lib/vite/**", "NOTICE", "*.txt"],
  },
  "@hyzyla/pdfium": { files: ["dist/index.esm.js", "dist/pdfium.wasm"] },
};

export function trimBundledPackages(root) {
  for (const [name, fields] of Object.entries(AMENDMENTS)) {
    const file = join(root, "node_modules", name, "package.json");
    const manifest = JSON.parse(readFileSync(file, "utf8"));
    for (const [key, value] of Object.entries(fields)) {
      manifest[key] = typeof value === "function" ? value(manifest[key]) : value;
    }
    replace(file, JSON.stringify(manifest, null, 2));
  }

  const params = { [constants.BROTLI_PARAM_QUALITY]: 7, [constants.BROTLI_PARAM_LGWIN]: 24 };
  for (const name of ["sqlite3.c", "sqlite3.h"]) {
    const file = join(root, "node_modules/better-sqlite3/deps/sqlite3", name);
    if (!existsSync(`${file}.br`)) replace(`${file}.br`, brotliCompressSync(readFileSync(file), { params }));
  }
}

/** Puts the same files in dist/node_modules, where the built code finds them too. */
export function copyBundledPackages(root) {
  for (const [name, { files }] of Object.entries(AMENDMENTS)) {
    const from = join(root, "node_modules", name);
    const ignore = files.filter((each) => each.startsWith("!")).map((each) => each.slice(1));
    const kept = [...files.filter((each) => !each.startsWith("!")), "package.json", "LICENSE*"];
    const wanted = picomatch(kept, { ignore, windows: true });
    for (const entry of readdirSync(from, { recursive: true }).filter((path) => wanted(path))) {
      if (statSync(join(from, entry)).isFile()) cpSync(join(from, entry), join(root, "dist/node_modules", name, entry));
    }
  }
}

/** Not in place, because a file in node_modules may be a hard link that other projects share. */
function replace(file, content) {
  writeFileSync(`${file}.new`, content);
  renameSync(`${file}.new`, file);
}
