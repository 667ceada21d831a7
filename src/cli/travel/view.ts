import { Screen } from "../screen/screen.js";
import type { Session } from "../session.js";
import type { View } from "./files.js";

export async function viewOf({ service, screen, say, flags }: Session, thread: string): Promise<View> {
  return { screen, say, verbose: flags.verbose, workspace: (await service.threads.get(thread)).workspace };
}

/** For a command, whose report is its answer. It gives way on standard output to JSON. */
export async function outputOf(session: Session, thread: string): Promise<View> {
  return viewOf(session.flags.json ? session : { ...session, screen: new Screen(process.stdout) }, thread);
}
