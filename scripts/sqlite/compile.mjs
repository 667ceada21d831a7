// Compiles SQLite where the binaries that come with better-sqlite3 do not work: on Node 20, and on old or rare systems.
// Everywhere else it does nothing. It runs after an install, and needs only Node and npm to start.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { brotliDecompressSync } from "node:zlib";
import { say } from "../say.mjs";

const here = dirname(fileURLToPath(import.meta.url));
// Finds the better-sqlite3 that the built code finds.
const require = createRequire(join(here, "../../dist/index.js"));
const driver = dirname(require.resolve("better-sqlite3/package.json"));
// A folder under the name of the file that better-sqlite3 requires, so that Node runs the index.js in it.
const target = join(driver, "build/Release/better_sqlite3.node");
const oldNode = Number(process.versions.napi) < 10;
// To install from Git, npm first installs in a clone that it only packs. The real install follows.
const onlyPacking = process.env._PACOTE_NO_PREPARE_;

if (!onlyPacking && !works()) compile();

function works() {
  if (oldNode && !existsSync(target)) return false;
  try {
    require(driver)(":memory:").close();
    return true;
  } catch {
    return false;
  }
}

function compile() {
  const cause = oldNode
    ? say("SQLite has no ready-made binary for Node 20", "SQLite 没有适用于 Node 20 的预编译文件")
    : say("SQLite's ready-made binaries do not work on this system", "SQLite 的预编译文件无法在此系统上运行");
  console.error(say(`${cause}. Compiling it once, in about 15 seconds.`, `${cause}，正在编译。只需一次，约 15 秒。`));

  // Not in node_modules, because make cannot cope with spaces in a path.
  const folder = mkdtempSync(join(tmpdir(), "clawgraph-sqlite-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const headers = dirname(require.resolve("node-addon-api/package.json", { paths: [driver] }));
  cpSync(here, folder, { recursive: true });
  cpSync(headers, join(folder, "node-addon-api"), { recursive: true });
  for (const part of ["src", "deps"]) cpSync(join(driver, part), join(folder, part), { recursive: true });
  // In the package, SQLite's source is compressed.
  for (const file of ["sqlite3.c", "sqlite3.h"].map((name) => join(folder, "deps/sqlite3", name))) {
    if (!existsSync(file)) writeFileSync(file, brotliDecompressSync(readFileSync(`${file}.br`)));
  }

  // Most installs of Node have its headers, which node-gyp would otherwise download.
  const prefix = join(process.execPath, "../..");
  const local = existsSync(join(prefix, "include/node/common.gypi")) && { npm_config_nodedir: prefix };
  // npm comes with node-gyp. It tells its scripts where that is, and puts it on the PATH of `npm exec`.
  const gyp = process.env.npm_config_node_gyp;
  const args = "rebuild --jobs max --loglevel error";
  const command = gyp ? `"${process.execPath}" "${gyp}" ${args}` : `npm exec --call "node-gyp ${args}"`;
  const env = { ...local, ...process.env };
  const { status, stderr } = spawnSync(command, { cwd: folder, env, shell: true, encoding: "utf8" });
  if (status !== 0) {
    const tools = "build-essential, Xcode Command Line Tools, Visual Studio Build Tools";
    const english = `${cause}, and compiling it failed. That needs Python and a C++ compiler (${tools}).`;
    console.error(`${stderr}\n${say(english, `${cause}，编译也失败了。编译需要 Python 和 C++ 编译器（${tools}）。`)}`);
    if (oldNode)
      console.error(say("Use Node 22 or newer, which needs neither.", "请改用 Node 22 或更新的版本，两者都不需要。"));
    process.exit(1);
  }

  // Renamed into place, so that the folder is never there without its binary.
  const staged = `${target}.${process.pid}`;
  mkdirSync(staged, { recursive: true });
  cpSync(join(folder, "build/Release/compiled.node"), join(staged, "compiled.node"));
  cpSync(join(here, "choose.cjs"), join(staged, "index.js"));
  rmSync(target, { recursive: true, force: true });
  renameSync(staged, target);
}
