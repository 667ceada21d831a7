import { join, relative } from "node:path";
import type { Attachment } from "../chat-apps/contract.js";
import { IMAGES_PER_MESSAGE, readImage } from "../model/image-file.js";
import { createBeside, safeName } from "../platform/file-name.js";
import { workspaceOf } from "../runs/owners.js";
import { packed } from "../runs/queue/job.js";
import { openTurn } from "../runs/turn.js";
import { reachable, saveUpload, UPLOAD_BYTES } from "../runs/upload.js";
import { newThreadId, type ThreadRow } from "../store/threads.js";
import type { Desk, Visit } from "./desk.js";

const FOLDER = "received";

/** Hands a message, with its files, to the chat's thread. */
export async function startTurn(desk: Desk, visit: Visit): Promise<void> {
  const { message, run, signal } = visit;
  const row = await threadOf(desk, visit);
  const [lines, images] = [[message.text.trim()], [] as string[]];
  for (const attachment of message.attachments ?? []) {
    const path = await keep(desk, row, attachment, signal);
    lines.push(`[Attached: ${relative(row.workspace, path)}]`);
    if (images.length < IMAGES_PER_MESSAGE && !("fault" in (await readImage(path, desk.say)))) images.push(path);
  }
  const turn = await openTurn(desk.runner, lines.join("\n").trim(), {
    thread: row.id,
    workspace: row.workspace,
    images,
  });
  await desk.queue.submit(row.id, { messages: packed([turn]), via: `${desk.name}:${message.sender}` }, { id: run });
}

async function threadOf(desk: Desk, { chat, owner }: Visit): Promise<ThreadRow> {
  const { threads, chats } = desk.store;
  const current = chat.thread ? await threads.get(chat.thread) : undefined;
  if (current?.owner === owner) return current;
  const workspace = await workspaceOf(desk, owner);
  const row = await threads.touch({
    id: newThreadId(),
    title: "",
    owner,
    workspace,
    channel: desk.name,
    chat: chat.id,
  });
  await chats.setThread(chat, row.id);
  return row;
}

/** Saves an attachment in the workspace, beside any file of the same name. */
async function keep(desk: Desk, row: ThreadRow, attachment: Attachment, signal: AbortSignal): Promise<string> {
  const bytes = await desk.channel.download(attachment, UPLOAD_BYTES);
  return createBeside(safeName(attachment.name), async (name) => {
    const path = await reachable(desk.store, row, join(FOLDER, name), "mayWrite");
    if (!path)
      throw new Error(desk.say(`${name} cannot be saved in ${FOLDER}/.`, `无法把 ${name} 保存到 ${FOLDER}/。`));
    await saveUpload(desk.store, path, [bytes], signal);
    return path;
  });
}
