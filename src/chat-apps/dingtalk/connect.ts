import { extname } from "node:path";
import { z } from "zod";
import { type Address, type Channel, type Port, Refused, readAtMost } from "../contract.js";
import type { DingtalkSettings } from "./api.js";
import { Api } from "./api.js";
import { parseIncoming } from "./incoming.js";
import { stream } from "./stream.js";

const MAX_FILE_BYTES = 20 * 1024 * 1024;
const IMAGE = /\.(png|jpe?g|gif|bmp)$/i;
const CONTROL = /[^\P{Cc}\t\n\r]/gu;

const users = z.array(z.string()).nullish();
const sentSchema = z.object({ invalidStaffIdList: users, flowControlledStaffIdList: users });
const addressSchema = z.object({ downloadUrl: z.url({ protocol: /^https?$/ }) });

/** DingTalk, in stream mode. Buttons would need a template made in its console, so approvals are typed. */
export async function openDingtalk(settings: DingtalkSettings, port: Port): Promise<Channel> {
  const { say, network } = port;
  const api = new Api(settings, say, network);

  async function onEvent(data: unknown): Promise<void> {
    const message = parseIncoming(data, settings.clientId);
    if (message) await port.receive(message);
  }

  async function send({ chat, group, handle }: Address, msgKey: string, content: object): Promise<void> {
    const message = { robotCode: handle ?? settings.clientId, msgKey, msgParam: JSON.stringify(content) };
    const answer = group
      ? await api.post("/v1.0/robot/groupMessages/send", { ...message, openConversationId: chat })
      : await api.post("/v1.0/robot/oToMessages/batchSend", { ...message, userIds: [chat] });
    // A batch succeeds even when its one recipient got nothing.
    const { invalidStaffIdList, flowControlledStaffIdList } = sentSchema.parse(answer);
    if (invalidStaffIdList?.length) throw new Refused(say(`DingTalk has no user ${chat}.`, `钉钉中没有用户 ${chat}。`));
    if (flowControlledStaffIdList?.length)
      throw new Error(say("DingTalk asks to slow down.", "触发了钉钉的发送限流。"));
  }

  return {
    // `msgParam` holds 15,000 bytes. Escaping turns one byte into at most three, once control characters (six) are replaced.
    size: 4000,
    gapMs: 500,
    listen: (signal, onOpen) => stream({ api, settings, say, network, onEvent }, signal, onOpen),
    sendText: (to, text) => send(to, "sampleText", { content: text.replace(CONTROL, "\uFFFD") }),

    async sendFile(to, { name, bytes }) {
      if (bytes.length === 0 || bytes.length > MAX_FILE_BYTES) {
        throw new Refused(
          say("DingTalk takes no file that is empty or over 20 MB.", "钉钉不接受空文件或超过 20 MB 的文件。"),
        );
      }
      if (IMAGE.test(name)) return send(to, "sampleImageMsg", { photoURL: await api.upload("image", name, bytes) });
      const mediaId = await api.upload("file", name, bytes);
      return send(to, "sampleFile", {
        mediaId,
        fileName: name,
        fileType: extname(name).slice(1).toLowerCase() || "file",
      });
    },

    async download({ ref }, maxBytes) {
      const { downloadUrl } = addressSchema.parse(await api.post("/v1.0/robot/messageFiles/download", JSON.parse(ref)));
      return readAtMost(await api.file(downloadUrl), maxBytes);
    },
  };
}
