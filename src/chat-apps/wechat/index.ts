import type { ChannelSettings } from "../../config/channels.js";
import type { Address, Channel, Port } from "../contract.js";
import { literal } from "../literal.js";
import { apiFor } from "./api.js";
import { download, upload } from "./media.js";
import { poll } from "./poll.js";

/** Personal WeChat, over Tencent's iLink protocol. Experimental. */
export async function openWechat(settings: ChannelSettings<"wechat">, port: Port): Promise<Channel> {
  const api = apiFor(settings, port.say);
  /** For each chat, a file that is uploaded and not yet accepted, so that a held one is not uploaded at every try. */
  const uploaded = new Map<string, { key: string; item: object }>();

  async function send({ chat, handle, key }: Address, item: object): Promise<void> {
    const finishedByBot = { from_user_id: "", message_type: 2, message_state: 2 };
    const address = { to_user_id: chat, client_id: `clawgraph-${key}`, context_token: handle };
    await api("sendmessage", { msg: { ...finishedByBot, ...address, item_list: [item] } });
  }

  return {
    // WeChat takes 4,000 characters, and escaping makes at most 5 of 4.
    size: 3100,
    gapMs: 1000,
    listen: (signal, onOpen) => poll(api, settings.token, port, signal, onOpen),
    sendText: (to, text) => send(to, { type: 1, text_item: { text: literal(text) } }),
    async sendFile(to, file) {
      const held = uploaded.get(to.chat);
      const item = held?.key === to.key ? held.item : await upload(api, to.chat, file, port.say);
      uploaded.set(to.chat, { key: to.key, item });
      await send(to, item);
      uploaded.delete(to.chat);
    },
    download: (attachment, most) => download(attachment, most, port.say),
  };
}
