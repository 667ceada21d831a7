import { type ChildProcess, spawn } from "node:child_process";
import { resolve } from "node:path";
import { packageRoot } from "../../base/files.js";
import { ownProgram } from "../../base/own-program.js";
import type { Jobs, Reply } from "./convert/main.js";
import { DocumentError } from "./kind.js";

const MAX_SECONDS = 60;
/** 512 MB of JavaScript objects, and 1 GB for WebAssembly. A small young generation keeps the usual peak low. */
const MEMORY_FLAGS = ["--max-old-space-size=512", "--wasm-max-mem-pages=16384", "--max-semi-space-size=2"];
const IN_PARTS = "Call python and read a part of it at a time.";

/** A job ran out of time or memory. Unlike other failures, this one may not happen again. */
export class OverLimitError extends DocumentError {}

/**
 * Runs the parsers in a process of their own, one job at a time. A thread would not do: its limits leave out
 * WebAssembly's memory. The process starts with the first job, and gets no environment, so no keys.
 */
export class Converter {
  #child?: ChildProcess;

  constructor(private readonly signal?: AbortSignal) {}

  async run<Name extends keyof Jobs>(
    job: Name,
    input: Parameters<Jobs[Name]>[0],
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    this.signal?.throwIfAborted();
    this.#child ??= startConverter();
    const child = this.#child;
    let [timer, abort]: [NodeJS.Timeout?, (() => void)?] = [];
    try {
      const reply = await new Promise<Reply>((answer, fail) => {
        const overLimit = (need: string): void => fail(new OverLimitError(`Reading the file ${need}. ${IN_PARTS}`));
        timer = setTimeout(overLimit, MAX_SECONDS * 1000, `took over ${MAX_SECONDS} s`);
        abort = () => fail(this.signal?.reason);
        this.signal?.addEventListener("abort", abort);
        child.removeAllListeners().on("message", answer).on("error", fail);
        child.on("exit", () => overLimit("needed too much memory, or crashed the reader"));
        child.send({ job, input: { ...input, path: resolve(input.path) } });
      });
      if ("fault" in reply) throw new DocumentError(reply.fault);
      return reply.result as Awaited<ReturnType<Jobs[Name]>>;
    } catch (error) {
      // After any failure a parser's state is unknown, so the next job gets a new process.
      this.close();
      throw error;
    } finally {
      clearTimeout(timer);
      if (abort) this.signal?.removeEventListener("abort", abort);
    }
  }

  close(): void {
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }
}

export async function withConverter<T>(
  signal: AbortSignal | undefined,
  work: (converter: Converter) => Promise<T>,
): Promise<T> {
  const converter = new Converter(signal);
  return work(converter).finally(() => converter.close());
}

export function startConverter(flags: string[] = [], stderr: "ignore" | "pipe" = "ignore"): ChildProcess {
  return spawn(process.execPath, [...MEMORY_FLAGS, ...flags, ...ownProgram("tools/documents/convert/main")], {
    windowsHide: true,
    cwd: packageRoot,
    env: {},
    serialization: "advanced",
    stdio: ["ignore", "ignore", stderr, "ipc"],
  });
}
