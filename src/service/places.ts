// Where a caller's files are.
import type { Say } from "../base/text.js";
import { type Access, ForbiddenError } from "./access.js";

/** A path in a thread's folders or, without a thread, in the caller's workspace. */
export interface Place {
  thread?: string;
  path: string;
}

export async function foldersOf(access: Access, thread?: string): Promise<[workspace: string, ...others: string[]]> {
  access.require("person");
  const { workspace, folders } = thread ? await access.thread(thread) : { workspace: access.workspace, folders: [] };
  return [workspace, ...folders];
}

/** Whose files these are: a user's or a group chat's name, or empty for the operator. */
export async function ownerOf(access: Access, thread?: string): Promise<string> {
  return thread ? (await access.thread(thread)).owner : (access.owner ?? "");
}

export function outsideError(path: string, say: Say): Error {
  return new ForbiddenError(
    say(
      `${path} is outside the workspace, or is a file that grants rights.`,
      `${path} 不在工作文件夹内，或者是用于授权的文件。`,
    ),
  );
}
