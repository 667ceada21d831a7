import { relative, sep } from "node:path";
import { isInside } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { verbOf } from "../../service/rewind-report.js";
import type { FileChange, RewindOptions } from "../../service/types.js";
import { inline, printable } from "../screen/printable.js";
import { Screen } from "../screen/screen.js";
import type { Session } from "../session.js";

/** Where and how a thread's files are shown. */
export interface View {
  screen: Screen;
  say: Say;
  workspace: string;
  /** Shows long lists whole. */
  verbose?: boolean;
}

export function pathText(path: string, { workspace }: View): string {
  return inline((isInside(workspace, path) && relative(workspace, path)) || path);
}

export function changeLine({ path, change, from, folder }: FileChange, view: View): string {
  const { green, yellow, red, cyan } = view.screen.colors;
  const paint = { created: green, changed: yellow, deleted: red, moved: cyan }[change];
  const verb = verbOf(change, view.say);
  const source = from ? `${pathText(from, view)} → ` : "";
  return `${paint(view.say(verb.padEnd(7), verb))} ${source}${pathText(path, view)}${folder ? sep : ""}`;
}

/** The first `limit` items as lines, and a count of the rest. */
export function shortList<T>(items: T[], limit: number, line: (item: T) => string, { say, verbose }: View): string[] {
  if (verbose || items.length <= limit + 1) return items.map(line);
  const more = items.length - limit;
  return [...items.slice(0, limit).map(line), say(`… and ${more} more`, `……还有 ${more} 项`)];
}

export async function viewOf({ service, screen, say, flags }: Session, thread: string): Promise<View> {
  return { screen, say, verbose: flags.verbose, workspace: (await service.threads.get(thread)).workspace };
}

/** Options that show a rewind's or a deletion's notices, such as what it is waiting for. */
export function showingNotices({ screen }: Session): Pick<RewindOptions, "onEvent"> {
  return { onEvent: (event) => event.type === "notice" && screen.print(screen.colors.yellow(printable(event.text))) };
}

/** For a command. Its report goes to standard output or, when JSON goes there, to standard error. */
export async function outputOf(session: Session, thread: string): Promise<View> {
  return viewOf(session.flags.json ? session : { ...session, screen: new Screen(process.stdout) }, thread);
}
