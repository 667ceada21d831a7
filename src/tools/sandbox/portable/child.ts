import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { packageRoot } from "../../../base/files.js";
import { FROM_SOURCE, ownProgram } from "../../../base/own-program.js";
import { killOnExit, TREE_ROOT } from "../../../platform/process-tree.js";
import type { SandboxExit, SandboxedCall } from "../engine.js";
import { OUT_OF_MEMORY, REPLY_DESCRIPTOR, type Reply, type Request } from "./protocol.js";

const MEGABYTE = 1e6;

/** A process that runs one call at a time. It keeps us from exiting only while it runs one, and ends when we do. */
export class Child {
  readonly memoryBytes: number;
  readonly ended: Promise<SandboxExit>;
  running = true;
  readonly #process: ChildProcess;
  readonly #pipes: Socket[];
  #complaints = "";
  #onReply?: (reply: Reply) => void;

  constructor(packages: string, memoryBytes: number) {
    this.memoryBytes = memoryBytes;
    const args = [...nodeFlags(memoryBytes), ...script(), packages, join(packageRoot, "python"), String(memoryBytes)];
    const child = spawn(process.execPath, args, {
      ...TREE_ROOT,
      cwd: packages,
      env: {},
      stdio: ["pipe", "ignore", "pipe", "pipe"],
    });
    this.#process = child;
    this.#pipes = child.stdio.filter(Boolean) as Socket[];
    const complain = (text: unknown): void => {
      this.#complaints = `${this.#complaints}${text}`.slice(0, 8000);
    };
    for (const source of [child, ...this.#pipes]) source.on("error", complain);
    child.stderr?.on("data", complain);
    createInterface(child.stdio[REPLY_DESCRIPTOR] as Socket)
      .on("error", complain)
      .on("line", (line) => this.#receive(line));

    const release = child.pid === undefined ? undefined : killOnExit(child.pid);
    this.ended = new Promise((resolve) => {
      child.once("close", (exitCode, signal) => {
        this.running = false;
        release?.();
        resolve({ exitCode, signal });
      });
    });
  }

  async run(call: SandboxedCall, setting: Pick<Request, "scratch" | "home" | "timeZone">): Promise<SandboxExit> {
    const { program, cwd, view, signal } = call;
    let refused = false;
    const finished = new Promise<Extract<Reply, { type: "exit" }>>((resolve) => {
      this.#onReply = (reply) => {
        if (reply.type === "output") call.onOutput(reply.text);
        else if (reply.type === "refused") refused = true;
        else resolve(reply);
      };
    });
    const stop = (): void => void this.stop();
    signal.addEventListener("abort", stop);
    this.#hold("ref");
    this.#process.stdin?.write(`${JSON.stringify({ program, cwd, view, ...setting })}\n`);
    const outcome = await Promise.race([finished, this.ended]);
    signal.removeEventListener("abort", stop);
    this.#onReply = undefined;

    if ("reusable" in outcome) {
      if (outcome.reusable && this.running) this.#hold("unref");
      else await this.stop();
      return { exitCode: outcome.exitCode, signal: null, refused };
    }
    if (this.#complaints.includes(OUT_OF_MEMORY)) {
      const stopped = `it used more than ${Math.round(this.memoryBytes / MEGABYTE)} MB of memory`;
      return { ...outcome, refused, stopped };
    }
    if (this.#process.killed || outcome.signal) return { ...outcome, refused };
    throw new Error(`The portable sandbox failed: ${this.#complaints.trim()}`);
  }

  async stop(): Promise<void> {
    this.running = false;
    this.#hold("ref");
    this.#process.kill("SIGKILL");
    await this.ended;
  }

  #receive(line: string): void {
    let reply: Reply;
    try {
      reply = JSON.parse(line);
    } catch {
      return; // It was killed in the middle of a line.
    }
    this.#onReply?.(reply);
  }

  #hold(how: "ref" | "unref"): void {
    for (const handle of [this.#process, ...this.#pipes])
      if (!("destroyed" in handle && handle.destroyed)) handle[how]();
  }
}

/**
 * A second boundary, should the interpreter have a flaw: no text becomes code, and no process or addon starts. Files
 * are left to access.ts, because Node's list of them is fixed at the start, follows links, and has no exceptions.
 */
function nodeFlags(memoryBytes: number): string[] {
  return [
    process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission",
    ...["--allow-fs-read=*", "--allow-fs-write=*", "--allow-worker", "--no-warnings"],
    "--disallow-code-generation-from-strings",
    `--max-old-space-size=${Math.ceil(memoryBytes / MEGABYTE) + 64}`,
  ];
}

function script(): string[] {
  return [...(FROM_SOURCE ? ["--allow-child-process"] : []), ...ownProgram("tools/sandbox/portable/main")];
}
