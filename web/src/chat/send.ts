import { api, Refusal } from "../api.js";
import { upload } from "../files/transfer.js";
import { say } from "../say.js";

const SEEN_BY_MODELS = /^image\/(png|jpeg|gif|webp)$/;

/** `path` is set once it is uploaded, so that sending again after a failure makes no second copy. */
export interface Attachment {
  file: File;
  path?: string;
}

/** Attachments go into the workspace, and the message names them. The model is shown the images too. */
export async function send(thread: string, text: string, attachments: Attachment[]): Promise<void> {
  for (const each of attachments) each.path ??= await uploadUnderFreeName(thread, each.file);
  const named = attachments.map(({ path }) => say("Attached: ", "附件：") + path).join("\n");
  const images = attachments.filter(({ file }) => SEEN_BY_MODELS.test(file.type)).flatMap(({ path }) => path ?? []);
  const message = `${text}\n\n${named}`.trim();
  await api("POST /api/threads/:thread/messages", { params: { thread }, body: { message, images } });
}

async function uploadUnderFreeName(thread: string, file: File): Promise<string> {
  for (let copy = 1; ; copy++) {
    const path = `attachments/${copy === 1 ? file.name : file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`)}`;
    try {
      await upload(thread, path, file);
      return path;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409) || copy === 1000) throw error;
    }
  }
}
