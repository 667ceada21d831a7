import type { Launch } from "../../process/start.js";
import type { View } from "../engine.js";

/** An operating system's own way to keep a program to a view of the files, without a network. */
export interface Confiner {
  /** Whether a lease can protect the view's large files. Those without one are made read-only. */
  hasLeases: boolean;
  /** The launch that runs this one inside. `cleanUp` is called once it has ended. */
  confine(launch: Launch, view: View, childProcesses: boolean): Promise<Launch & { cleanUp?(): Promise<void> }>;
}
