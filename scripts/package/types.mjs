import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";

const IMPORT = /(?<=\bfrom "|\bimport\("|^import ")[^"]+/gm;

/** Writes the declarations that the library's entry leads to. They may import only the `installed` packages. */
export function writeTypes(folder, installed) {
  const all = mkdtempSync(join(tmpdir(), "clawgraph-types-"));
  process.on("exit", () => rmSync(all, { recursive: true, force: true }));
  // TypeScript 7 is many times faster. Version 5 stays beside it, because Studio's server calls its API.
  const tsc = ["node_modules/typescript-7/bin/tsc", "--emitDeclarationOnly", "--outDir", all];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });

  const needed = new Set(["index.d.ts"]);
  for (const file of needed) {
    const here = posix.dirname(file);
    const text = readFileSync(join(all, file), "utf8").replace(IMPORT, (name) => {
      if (name === "kysely") return `./${posix.relative(here, "kysely/index.js")}`;
      if (name.startsWith(".")) needed.add(posix.join(here, name.replace(/js$/, "d.ts")));
      else if (!name.startsWith("node:") && !installed.some((each) => `${name}/`.startsWith(`${each}/`))) {
        throw new Error(`The public types lead to ${file}, which imports ${name}. Users do not have that package.`);
      }
      return name;
    });
    write(join(folder, file), text);
  }

  // The store's types mention Kysely, which is bundled. Its comments are two thirds of its declarations.
  const kysely = "node_modules/kysely/dist/esm";
  for (const file of readdirSync(kysely, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
    write(join(folder, "kysely", file), readFileSync(join(kysely, file), "utf8").replace(/^ *\/\*\*.*?\*\/\n/gms, ""));
  }
}

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
