import type { Exit } from "../process/start.js";

/** A path whose name need not be valid text. */
export type RawPath = string | Buffer;

/**
 * The files that a sandboxed call can reach, by their real paths. Each entry covers what is below it, the deepest one
 * holds, and nothing else of the user's exists for the call.
 */
export interface View {
  /** The thread's folders that it may change. */
  writable: string[];
  /** It may read these, but not change them or rename a folder above them. They may lie anywhere. */
  readable: string[];
  /** Parts of the writable folders that it may only read. They stay so when a folder above them is renamed. */
  readOnly: RawPath[];
  /** Parts of the folders that it cannot open, change or move, nor rename a folder above them. */
  hidden: RawPath[];
  /** Files that it may move, delete or replace, but not write to, as undo has no copy of them until they are gone. */
  large: string[];
}

export interface PythonProgram {
  source: string;
  /** Where the source came from, if it is a script. */
  file?: string;
  args: string[];
}

export type Program = { command: string } | { python: PythonProgram };

export interface SandboxedCall {
  program: Program;
  /** Absent for pure computation, which starts in the call's own /tmp and may start no process. */
  cwd?: string;
  view: View;
  /** For all its processes together. */
  memoryBytes: number;
  /** Stops the call and all that it started. */
  signal: AbortSignal;
  /** Gets standard output and standard error. */
  onOutput(text: string): void;
}

export interface SandboxExit extends Exit {
  /** Why the engine stopped it, for the model: "it used more than 4 GB of memory". */
  stopped?: string;
  /** It was seen to try what the sandbox does not offer, even if it hid the error. */
  refused?: boolean;
}

/** A way to run a call with no network, and with no files but those of its view and a /tmp of its own. */
export interface Engine {
  name: "native" | "portable";
  /** What the model must know beyond that, for a tool's description. Every request pays for these words. */
  differences?: Record<"shell" | "python", string>;
  /** Gets ready for a call, outside its time limit. It may fetch what the engine needs. */
  prepare?(options: { signal: AbortSignal; notice(text: string): void }): Promise<void>;
  /** Resolves once nothing of the call runs any more, also when it is stopped. Rejects if it could not start. */
  run(call: SandboxedCall): Promise<SandboxExit>;
  /** Ends any process that it keeps between calls. The next call starts it again. */
  close?(): Promise<void>;
}
