// The child process: main.js PACKAGES PYTHON_SCRIPTS MEMORY_BYTES. It runs the calls on its standard input in turn.
import { writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { StringDecoder } from "node:string_decoder";
import { Worker } from "node:worker_threads";
import { toSandboxPath } from "../../../platform/portable.js";
import { Access } from "./access.js";
import { Files } from "./files.js";
import { loadLibrary } from "./library.js";
import { OUT_OF_MEMORY, REPLY_DESCRIPTOR, type Reply, type Request } from "./protocol.js";
import { Python } from "./python.js";
import { runShell } from "./shell.js";

/** A thread of its own sees all the memory, WebAssembly's too, and gets its turn during a busy loop. */
const WATCHDOG = `
  const { busy, limit } = require("node:worker_threads").workerData;
  while (process.memoryUsage.rss() <= limit) {
    Atomics.wait(busy, 0, 0);
    Atomics.wait(busy, 0, 1, 20);
  }
  require("node:fs").writeSync(2, "${OUT_OF_MEMORY}");
  process.kill(process.pid, "SIGKILL");
`;

const [packages = "", scripts = "", memory] = process.argv.slice(2);
const library = loadLibrary(packages);
const python = new Python(library.pythonFolder, scripts);

const [memoryBytes, atRest] = [Number(memory), process.memoryUsage.rss()];
const busy = new Int32Array(new SharedArrayBuffer(4));
new Worker(WATCHDOG, { eval: true, execArgv: [], workerData: { busy, limit: atRest + memoryBytes } }).unref();

for await (const line of createInterface(process.stdin)) {
  Atomics.store(busy, 0, 1);
  Atomics.notify(busy, 0);
  const exitCode = await run(JSON.parse(line));
  Atomics.store(busy, 0, 0);
  // What one call leaves in memory would count against the next.
  const reusable = process.memoryUsage.rss() - atRest < Math.min(memoryBytes / 3, 300 * 2 ** 20);
  reply({ type: "exit", exitCode, reusable });
}

async function run({ program, cwd: folder = "/tmp", view, scratch, home, timeZone }: Request): Promise<number> {
  if (process.env.TZ !== timeZone) process.env.TZ = timeZone;
  let refused = false;
  const access = new Access(view, scratch, () => {
    if (!refused) reply({ type: "refused" });
    refused = true;
  });
  const files = new Files(access, scratch);
  const cwd = toSandboxPath(folder);
  const env = { HOME: toSandboxPath(home), PATH: "/usr/bin", LANG: "C.UTF-8", TMPDIR: "/tmp", TZ: timeZone };
  const print = (text: string): void => reply({ type: "output", text });
  try {
    if ("command" in program) return await runShell(program.command, { library, python, files, cwd, env, print });
    const decoder = new StringDecoder();
    const write = (bytes: Buffer): void => print(decoder.write(bytes));
    return await python.runProgram(program.python, { files, cwd, env, stdout: write, stderr: write });
  } finally {
    files.closeAll();
  }
}

/** It blocks while the pipe is full, so endless output cannot pile up in memory. */
function reply(message: Reply): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(REPLY_DESCRIPTOR, bytes, sent);
}
