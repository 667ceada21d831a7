import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { execa } from "execa";
import { cut } from "../../base/text.js";
import { killOnExit, killTree, livingTree, TREE_ROOT } from "../../platform/process-tree.js";
import { type Launch, within } from "../process/start.js";
import { keepDigits } from "./digits.js";

/** How long a server gets to end by itself once its input has closed. */
const GRACE_MS = 500;
const DRAIN_MS = 100;
const LOG_LENGTH = 16_000;
const MESSAGE_MB = 32;

/**
 * A server as a child process. The library's own transport ends only the process that it started, which with `npx` or
 * `uvx` is not the server, and waits for whoever still holds the pipes before it reports a death.
 */
export class ChildTransport implements Transport {
  onclose?: Transport["onclose"];
  onerror?: Transport["onerror"];
  onmessage?: Transport["onmessage"];
  /** The end of what it wrote to standard error, and then how it ended. */
  log = "";
  #unfinished = "";
  #input: NodeJS.WritableStream | undefined;
  #stop: (() => Promise<void>) | undefined;
  #closing: Promise<void> | undefined;

  constructor(private readonly launch: Pick<Launch, "argv" | "cwd" | "env">) {}

  async start(): Promise<void> {
    if (this.#stop) return;
    const { argv, cwd, env } = this.launch;
    const [program = "", ...args] = argv;
    const how = { ...TREE_ROOT, cwd, env, extendEnv: false, buffer: false, reject: false, cleanup: false } as const;
    const child = execa(program, args, how);
    const { pid } = child;
    if (pid === undefined) {
      const { code } = await child;
      const hint = "The command must be one installed program, with its arguments in args.";
      throw new Error(`${program} could not be run (${code}). ${hint}`);
    }
    const release = killOnExit(pid);
    this.#input = child.stdin;

    let running = true;
    const exited = new Promise<void>((resolve) => {
      child.once("exit", async (code, signal) => {
        running = false;
        await within(DRAIN_MS, child);
        if (!this.#closing) this.#note(`\n[It ended with ${signal ?? `exit code ${code}`}.]`);
        resolve();
        void this.stop();
      });
    });
    this.#stop = async () => {
      child.stdin.end();
      await within(GRACE_MS, exited);
      // Once the tree is gone, its id may be a stranger's.
      if (running || livingTree(pid).length > 0) await killTree(pid);
      release();
      for (const output of [child.stdout, child.stderr]) output.destroy();
    };

    child.stdout.setEncoding("utf8").on("data", (text: string) => this.#receive(text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => this.#note(text));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.#input?.writable) this.#input.write(serializeMessage(message));
  }

  /** Lets go of the client. The process stays, so that after a refused handshake another client can try it. */
  async close(): Promise<void> {
    const { onclose } = this;
    this.onclose = this.onerror = this.onmessage = undefined;
    onclose?.();
  }

  stop(): Promise<void> {
    if (this.#closing) return this.#closing;
    this.#closing = this.#stop?.() ?? Promise.resolve();
    void this.close();
    return this.#closing;
  }

  #receive(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#unfinished + lines[0];
    this.#unfinished = lines.pop() ?? "";
    if (this.#unfinished.length > MESSAGE_MB * 2 ** 20) {
      this.#unfinished = "";
      this.#note(`\n[It was stopped for sending a message of over ${MESSAGE_MB} MB.]`);
      void this.stop();
    }
    for (const line of lines) {
      try {
        this.onmessage?.(deserializeMessage(keepDigits(line)));
      } catch {
        // Some servers log among their messages.
      }
    }
  }

  #note(text: string): void {
    this.log = cut(this.log + text, -LOG_LENGTH);
  }
}
