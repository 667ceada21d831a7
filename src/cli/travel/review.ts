import { deletionsFirst, headlineOf, shortListOf } from "../../service/rewind-report.js";
import type { FileChange, RunResult } from "../../service/types.js";
import type { Session } from "../session.js";
import { changeLine, type View } from "./view.js";

/** Ends a turn that changed files with their summary, and `hints` at what to do about them. It asks nothing. */
export async function showReview(session: Session, result: RunResult, hints: string[]): Promise<void> {
  const { service, screen, say, flags } = session;
  const { thread, status, changes } = result;
  if (status === "waiting" || changes.length === 0) return;
  const { workspace = "" } = (await service.threads.find(thread)) ?? {};
  screen.gap();
  showChanges(changes, { screen, say, workspace, verbose: flags.verbose });
  for (const hint of hints) screen.print(screen.colors.dim(hint));
}

export function showChanges(changes: FileChange[], view: View): void {
  const { screen, say, verbose } = view;
  const line = (change: FileChange): string => changeLine(change, view);
  const lines = verbose ? deletionsFirst(changes).map(line) : shortListOf(changes, line, say);
  screen.print([screen.colors.bold(headlineOf(changes, say)), ...lines].join("\n  "));
}
