import { once } from "node:events";
import { z } from "zod";
import type { Say } from "../../base/text.js";
import { type Address, type Channel, type Port, Refused, readAtMost } from "../contract.js";
import { Api, type FeishuSettings } from "./api.js";
import { type Button, parseIncoming } from "./incoming.js";
import { longConnection } from "./long-connection.js";
import { loadSdk } from "./sdk.js";
import { answerWebhook } from "./webhook.js";

/** Feishu or Lark. Events come over the long connection or, where it is set, by webhook. */
export async function openFeishu(settings: FeishuSettings, port: Port): Promise<Channel> {
  const { home, say, network } = port;
  const { webhook } = settings;
  const api = new Api(settings, say, network);

  async function onEvent(event: unknown): Promise<void> {
    const message = parseIncoming(event, await api.botId());
    if (message) await port.receive(message);
  }

  return {
    ...sending(api, say),
    webhook: webhook && ((request) => answerWebhook(request, webhook, onEvent)),
    download: async ({ ref }, maxBytes) => readAtMost(await api.file(`/open-apis/im/v1/messages/${ref}`), maxBytes),

    async listen(signal, onOpen) {
      // This also checks the credentials, which with a webhook would otherwise fail only at the first reply.
      await api.botId(signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (signal.aborted) return;
      if (!webhook)
        return longConnection({ sdk: loadSdk(home, say), api, settings, say, network, onEvent }, signal, onOpen);
      const aborted = once(signal, "abort");
      onOpen();
      await aborted;
    },
  };
}

const MB = 1024 * 1024;
const IMAGE = /\.(png|jpe?g|gif|webp|bmp)$/i;
const uploadedSchema = z.object({ data: z.record(z.string(), z.unknown()) });
const sentSchema = z.object({ data: z.object({ message_id: z.string() }) });

type Sending = Required<Pick<Channel, "size" | "gapMs" | "sendText" | "sendCard" | "removeButtons" | "sendFile">>;

function sending(api: Api, say: Say): Sending {
  /** Returns the id of the message. */
  async function send(to: Address, type: string, content: object): Promise<string> {
    const message = { receive_id: to.chat, msg_type: type, content: JSON.stringify(content), uuid: to.key };
    return sentSchema.parse(await api.post("/open-apis/im/v1/messages?receive_id_type=chat_id", message)).data
      .message_id;
  }

  /** Uploads an image or file, and returns the content of the message that sends it. */
  async function upload(kind: "image" | "file", fields: object, name: string, bytes: Buffer): Promise<object> {
    const form = new FormData();
    for (const [field, value] of Object.entries(fields)) form.set(field, value);
    form.set(kind, new Blob([new Uint8Array(bytes)]), name);
    const { data } = uploadedSchema.parse(await api.post(`/open-apis/im/v1/${kind}s`, form));
    return { [`${kind}_key`]: data[`${kind}_key`] };
  }

  return {
    // A request holds 30 KB, and JSON inside JSON turns one byte into as many as seven.
    size: 4000,
    gapMs: 200,

    // Feishu finds mentions and links in a message of type "text", but not in a text node of a "post".
    sendText: async (to, text) => void (await send(to, "post", { zh_cn: { content: [[{ tag: "text", text }]] } })),

    async sendCard(to, text, request) {
      const button = (label: string, type: string, approve: boolean): object => {
        const value: Button = { request, approve, group: to.group };
        return { tag: "button", text: { tag: "plain_text", content: label }, type, value };
      };
      const actions = [button(say("Approve", "批准"), "primary", true), button(say("Reject", "拒绝"), "danger", false)];
      const id = await send(to, "interactive", cardOf(text, { tag: "action", actions }));
      return JSON.stringify({ id, text });
    },

    async removeButtons(_to, card) {
      const { id, text } = JSON.parse(card);
      await api.patch(`/open-apis/im/v1/messages/${encodeURIComponent(id)}`, { content: JSON.stringify(cardOf(text)) });
    },

    async sendFile(to, { name, bytes }) {
      if (bytes.length === 0 || bytes.length > 30 * MB) {
        throw new Refused(
          say("Feishu takes no file that is empty or over 30 MB.", "飞书不接受空文件或超过 30 MB 的文件。"),
        );
      }
      if (IMAGE.test(name) && bytes.length <= 10 * MB) {
        // An image that Feishu cannot show, such as a very long screenshot, still goes as a file.
        const image = await upload("image", { image_type: "message" }, name, bytes).catch((error) => {
          if (!(error instanceof Refused)) throw error;
        });
        if (image) return void (await send(to, "image", image));
      }
      await send(to, "file", await upload("file", { file_type: "stream", file_name: name }, name, bytes));
    },
  };
}

/** In card format 1.0, whose buttons work for 30 days. Those of 2.0 work for 14. */
function cardOf(text: string, ...below: object[]): object {
  // Only a card with `update_multi` can be changed later.
  const config = { enable_forward: false, update_multi: true };
  return { config, elements: [{ tag: "div", text: { tag: "plain_text", content: text } }, ...below] };
}
