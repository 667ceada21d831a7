// Builds dist/. With --release it starts clean and adds type declarations.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const release = process.argv.includes("--release");
const common = { platform: "node", format: "esm", target: "node20.19", logLevel: "warning" };

if (release) rmSync("dist", { recursive: true, force: true });

// The library stays unbundled, so that it shares the user's copy of LangGraph.
await build({ ...common, entryPoints: ["src/**/*.ts"], outdir: "dist/lib" });

// The command is bundled, in chunks that load on first use, because that halves its start-up time.
await build({
  ...common,
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/cli",
  bundle: true,
  splitting: true,
  minifyWhitespace: true,
  external: ["better-sqlite3", "playwright"],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: { js: 'import { createRequire as __cr } from "node:module"; const require = __cr(import.meta.url);' },
});

const vite = await import("vite");
await vite.build({ configFile: "web/vite.config.ts" });

if (release) {
  // TypeScript 7 is many times faster. Version 5 stays beside it, because Studio's server calls its API.
  execFileSync(process.execPath, ["node_modules/typescript-7/bin/tsc", "--emitDeclarationOnly"], { stdio: "inherit" });
}

writeFileSync("dist/.built", "");
