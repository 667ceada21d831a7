import { constants, copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Download } from "playwright";
import { outputFolder } from "../../base/files.js";
import { createBeside, safeName } from "../../platform/file-name.js";
import type { BuiltinContext } from "../builtin.js";
import type { BrowserOptions } from "./review.js";
import type { Tabs } from "./tabs.js";
import { within } from "./waits.js";

const WAIT_MS = 60_000;

/** Moves finished downloads into the workspace. Only a call whose file changes are recorded may do this. */
export async function saveDownloads(tabs: Tabs, options: BrowserOptions, context: BuiltinContext): Promise<string[]> {
  const saved: string[] = [];
  const deadline = Date.now() + WAIT_MS;
  for (const download of [...tabs.downloads]) {
    const failure = await within(Math.max(deadline - Date.now(), 100), download.failure(), context.signal);
    if (failure === undefined) continue;
    tabs.downloads.delete(download);
    if (failure) tabs.note(`The download of ${download.suggestedFilename()} failed: ${failure}.`);
    else if (await tabs.mayOpen(download.url())) {
      saved.push(await save(download, options, context));
      tabs.note(`Downloaded to ${saved.at(-1)}`, true);
    } else tabs.note(`Blocked the download of ${download.url()}: it is outside the workspace.`);
    await download.delete();
  }
  return saved;
}

async function save(download: Download, { boundary, home }: BrowserOptions, context: BuiltinContext): Promise<string> {
  const name = safeName(download.suggestedFilename());
  // A workspace such as a skill's folder is not written to unasked.
  const isFree = boundary.mayWrite(join(context.workspace, name.stem + name.extension), context);
  const folder = isFree ? context.workspace : outputFolder(home, context.thread);
  await mkdir(folder, { recursive: true });
  const source = await download.path();
  return createBeside(name, async (free) => {
    await copyFile(source, join(folder, free), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    return join(folder, free);
  });
}
