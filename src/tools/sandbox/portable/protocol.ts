// The engine and its child process exchange lines of JSON: requests on standard input, replies on a descriptor of
// their own, which nothing that a library prints can disturb.
import type { Program, View } from "../engine.js";

export const REPLY_DESCRIPTOR = 3;

/** V8 has these words in its last message on standard error, and so does our watchdog. */
export const OUT_OF_MEMORY = "out of memory";

/** A path that is no valid text travels as its bytes. */
export type SentPath = string | { data: number[] };

export interface SentView extends Omit<View, "readOnly" | "hidden"> {
  readOnly: SentPath[];
  hidden: SentPath[];
}

export interface Request {
  program: Program;
  cwd?: string;
  view: SentView;
  /** An empty folder of the host, which the call sees as /tmp. */
  scratch: string;
  home: string;
  timeZone: string;
}

export type Reply =
  { type: "output"; text: string } | { type: "refused" } | { type: "exit"; exitCode: number; reusable: boolean };
