import { quoteArgument, typedCommand } from "../platform/terminal.js";
import type { RunResult } from "../service/types.js";
import type { Flags } from "./flags.js";

/** A command line that works as typed, however this program was started. */
export function hint(...args: string[]): string {
  return [launcher(), ...args.map((arg) => quoteArgument(arg))].join(" ");
}

/** The command line that goes on with a thread. A thread does not remember `--model` or `--sandbox`, so it repeats them. */
export function threadHint(command: string, thread: string, flags: Flags, requests: RunResult["pending"] = []): string {
  const options = [...requests.flatMap(({ id }) => ["--request", id]), ...carriedFlags(flags)];
  return commandHint(command, [thread], options);
}

export function rewindHint(thread: string, checkpoint: string, ...options: string[]): string {
  return commandHint("rewind", [thread, checkpoint], options);
}

export function undoHint(thread: string, only: string[], ...options: string[]): string {
  return commandHint("undo", [thread], [...only.flatMap((path) => ["--only", path]), ...options]);
}

export function turnDiffHint(thread: string): string {
  return commandHint("diff", [thread], ["--last-turn"]);
}

export function chatHint(thread: string, flags: Flags): string {
  return hint("--thread", thread, ...carriedFlags(flags));
}

function commandHint(command: string, args: string[], options: string[]): string {
  return args[0]?.startsWith("-") ? hint(command, ...options, "--", ...args) : hint(command, ...args, ...options);
}

function carriedFlags({ model, sandbox }: Flags): string[] {
  return [...(model ? ["--model", model] : []), ...(sandbox ? ["--sandbox"] : [])];
}

function launcher(): string {
  if (process.env.CLAWGRAPH_COMMAND) return typedCommand(process.env.CLAWGRAPH_COMMAND);
  // A project's own node_modules/.bin is on the PATH only while npm or npx runs.
  const script = process.argv[1] ?? "";
  return /\.js$|node_modules[\\/]\.bin[\\/]/.test(script) ? `node ${quoteArgument(script)}` : "clawgraph";
}
