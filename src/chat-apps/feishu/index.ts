import { once } from "node:events";
import type { ChannelSettings } from "../../config/channels.js";
import type { Channel, Port } from "../contract.js";
import { readAtMost } from "../download.js";
import { Api } from "./api.js";
import { connect } from "./connection.js";
import { incomingOf } from "./events.js";
import { loadSdk } from "./sdk.js";
import { sending } from "./send.js";
import { answerWebhook } from "./webhook.js";

/** Feishu or Lark. Events come over the long connection or, where it is set, by webhook. */
export async function openFeishu(settings: ChannelSettings<"feishu">, port: Port): Promise<Channel> {
  const { home, say } = port;
  const { webhook } = settings;
  const api = new Api(settings, say);

  async function take(event: unknown): Promise<void> {
    const message = incomingOf(event, await api.botId());
    if (message) await port.receive(message);
  }

  return {
    ...sending(api, say),
    webhook: webhook && ((request) => answerWebhook(request, webhook, take)),
    download: async ({ ref }, most) => readAtMost(await api.file(`/open-apis/im/v1/messages/${ref}`), most),

    async listen(signal, onOpen) {
      // This tries the credentials too, which a webhook would not do until the first reply.
      await api.botId(signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (signal.aborted) return;
      if (!webhook) return connect({ sdk: loadSdk(home, say), api, settings, say, take }, signal, onOpen);
      const aborted = once(signal, "abort");
      onOpen();
      await aborted;
    },
  };
}
