import type { SendMsgBody, WSClient } from "@wecom/aibot-node-sdk";
import type { ChannelSettings } from "../../config/channels.js";
import { type Address, type Channel, type Port, Refused } from "../contract.js";
import { literal } from "../literal.js";
import { cardFor } from "./card.js";
import { connect } from "./connection.js";
import { sendError } from "./errors.js";
import { download, uploadType } from "./media.js";

/** WeCom's smart robot, over its long connection. */
export async function openWecom(settings: ChannelSettings<"wecom">, port: Port): Promise<Channel> {
  const { say } = port;
  let connected: WSClient | undefined;
  /** For each chat, the key of a card whose text went out and whose buttons have not. */
  const halfSent = new Map<string, string>();

  async function call<Result>(work: (client: WSClient) => Promise<Result>): Promise<Result> {
    if (!connected?.isConnected) throw new Error(say("WeCom is not connected.", "尚未连接企业微信。"));
    return work(connected).catch((thrown) => Promise.reject(sendError(thrown)));
  }

  // A pushed message, unlike a reply, needs no frame to answer, so it can follow a restart.
  async function send({ chat, group }: Address, body: SendMsgBody): Promise<void> {
    const addressed = { ...body, chat_type: group ? 2 : 1 };
    await call((client) => client.sendMessage(chat, addressed));
  }

  function sendText(to: Address, text: string): Promise<void> {
    // A mention is no part of Markdown, so a code block may not stop it.
    return send(to, { msgtype: "markdown", markdown: { content: literal(text).replaceAll("<@", "<\u200b@") } });
  }

  return {
    // WeCom takes 20,480 bytes, and escaping makes at most 5 of 2.
    size: 8000,
    // 30 messages a minute.
    gapMs: 2000,
    listen: (signal, onOpen) =>
      connect(settings, port, signal, (client) => {
        connected = client;
        onOpen();
      }),
    sendText,
    async sendCard(to, text, request) {
      if (halfSent.get(to.chat) !== to.key) await sendText(to, text);
      halfSent.set(to.chat, to.key);
      await send(to, { msgtype: "template_card", template_card: cardFor(request, say) }).catch((error) => {
        // Groups are reported to refuse cards. The text has arrived, and can be answered by typing.
        if (!(to.group && error instanceof Refused)) throw error;
      });
      halfSent.delete(to.chat);
    },
    async sendFile(to, file) {
      const type = uploadType(file, say);
      const { media_id } = await call((client) => client.uploadMedia(file.bytes, { type, filename: file.name }));
      await send(to, { msgtype: type, [type]: { media_id } });
    },
    download: (attachment, most) => download(attachment, most, say),
  };
}
