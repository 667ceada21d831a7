// Builds the command so that it starts quickly. Rolldown does this one, because it can be told what belongs in one
// chunk: esbuild spreads the code of a plain turn over a hundred files, and the turn takes a tenth longer.
import { chmodSync } from "node:fs";
import { relative } from "node:path";
import { build } from "rolldown";

/** Each of these becomes one chunk, with all that it imports. All else is split off, and loads on first use. */
const CHUNKS = {
  cli: ["cli/program"],
  agent: ["cli/single-turn", "service/service", "store/sqlite", "model/endpoint", "model/apis/chat"],
};

/** gray-matter's YAML reader loads this JavaScript parser for functions in YAML, which gray-matter never allows. */
const withoutEsprima = { name: "without-esprima", load: { filter: { id: /esprima\.js$/ }, handler: () => "" } };

/** Resolves to the files that were bundled. */
export async function buildCommand() {
  const groups = Object.entries(CHUNKS).map(([name, modules]) => ({
    name,
    test: (id) => modules.some((module) => pathOf(id) === `src/${module}.ts`),
  }));
  const { output } = await build({
    input: "src/cli/main.ts",
    platform: "node",
    transform: { target: "node20.19" },
    external: ["better-sqlite3", "playwright"],
    plugins: [withoutEsprima],
    checks: { eval: false, ineffectiveDynamicImport: false },
    output: {
      dir: "dist/cli",
      codeSplitting: { groups },
      // A single Chinese character would make V8 hold the whole file at two bytes a character.
      charset: "ascii",
      // Names and lines are kept, so that a stack trace can be read.
      minify: { compress: true, mangle: false, codegen: { removeWhitespace: false } },
      comments: false,
    },
  });
  chmodSync("dist/cli/main.js", 0o755);
  return output.flatMap(({ moduleIds = [] }) => moduleIds.map(pathOf));
}

function pathOf(id) {
  return relative(".", id).replaceAll("\\", "/");
}
