// Builds dist/: the library, the command and the page. With --release it adds type declarations.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildCommand } from "./package/command.mjs";
import { writeNotices } from "./package/notices.mjs";
import { writeTypes } from "./package/types.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const release = process.argv.includes("--release");
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
// Other builds leave the declarations, and the chunks that a running process may have yet to load.
if (release) rmSync("dist", { recursive: true, force: true });

// The library imports what package.json has under `dependencies`, so that it shares the user's copy of LangGraph.
const library = await build({
  entryPoints: [
    "src/index.ts",
    // These run in processes of their own: see src/base/own-program.ts.
    "src/model/**/*main.ts",
    "src/tools/**/*main.ts",
    // For the npm scripts and the benchmarks.
    "src/base/files.ts",
    "src/tools/documents/converter.ts",
  ],
  outdir: "dist/lib",
  chunkNames: "chunks/[name]-[hash]",
  platform: "node",
  format: "esm",
  target: "node20.19",
  logLevel: "warning",
  bundle: true,
  splitting: true,
  metafile: true,
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: { js: 'import { createRequire as __cr } from "node:module"; const require = __cr(import.meta.url);' },
  minifyWhitespace: true,
  minifySyntax: true,
  // Names are kept and lines are short, so that a stack trace can be read.
  lineLimit: 200,
  external: Object.keys(dependencies),
});

const commandInputs = await buildCommand();
const page = await buildPage();

writeNotices("dist/THIRD-PARTY-NOTICES.txt", [...inputsOf(library), ...commandInputs, ...inputsOf(page)]);
if (release) writeTypes("dist/lib", Object.keys(dependencies));
writeFileSync("dist/.built", "");

function inputsOf({ metafile }) {
  return Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
  );
}

async function buildPage() {
  rmSync("dist/web", { recursive: true, force: true });
  const result = await build({
    entryPoints: ["web/src/main.tsx"],
    outdir: "dist/web/assets",
    entryNames: "[name]-[hash]",
    format: "esm",
    target: ["chrome111", "firefox114", "safari16.4"],
    logLevel: "warning",
    bundle: true,
    splitting: true,
    minify: true,
    charset: "utf8",
    metafile: true,
  });
  const outputs = Object.entries(result.metafile.outputs);
  const [script, { cssBundle }] = outputs.find(([, { entryPoint }]) => entryPoint === "web/src/main.tsx");
  const tags = `<script type="module" src="/assets/${basename(script)}"></script>
    <link rel="stylesheet" href="/assets/${basename(cssBundle)}" />`;
  cpSync("web/public", "dist/web", { recursive: true });
  writeFileSync("dist/web/index.html", readFileSync("web/index.html", "utf8").replace(/<!--.*-->/, tags));
  return result;
}
