import { setTimeout as sleep } from "node:timers/promises";
import type { InlineKeyboardMarkup, MessageEntity, Update } from "grammy/types";
import { InputFile } from "grammy/web";
import { type Address, type Channel, type Port, Refused } from "../contract.js";
import { BotApi, type TelegramSettings, TRANSFER_TIMEOUT_MS } from "./api.js";
import { parseUpdates } from "./incoming.js";

const HOLD_SECONDS = 30;
/** An album is taken to be whole when no more of it has come for this long. */
const ALBUM_MS = 1000;
const PHOTO = /\.(png|jpe?g|webp)$/i;
const MAX_PHOTO_BYTES = 10e6;
const MAX_ENTITIES = 100;

/** A Telegram bot, which polls for its updates. */
export async function openTelegram(settings: TelegramSettings, port: Port): Promise<Channel> {
  const { say } = port;
  const bot = new BotApi(settings, port);

  async function send({ chat }: Address, text: string, reply_markup?: InlineKeyboardMarkup): Promise<string> {
    // For a preview, Telegram would fetch any address that the model wrote, with nobody asked.
    const options = { entities: asCode(text), link_preview_options: { is_disabled: true }, reply_markup };
    return String((await bot.call((api, limit) => api.sendMessage(chat, text, options, limit))).message_id);
  }

  return {
    // Telegram takes 4,096 characters, and none is less than a byte.
    size: 4096,
    gapMs: 1000,
    listen: (signal, onOpen) =>
      poll(bot, port, signal, onOpen).catch((error) => {
        if (!signal.aborted) throw error;
      }),
    download: ({ ref }, maxBytes) => bot.download(ref, maxBytes),
    sendText: async (to, text) => void (await send(to, text)),

    sendCard(to, text, request) {
      const buttons = [
        { text: say("Approve", "批准"), callback_data: `approve:${request}` },
        { text: say("Reject", "拒绝"), callback_data: `reject:${request}` },
      ];
      return send(to, text, { inline_keyboard: [buttons] });
    },

    async removeButtons({ chat }, card) {
      await bot.call((api, limit) => api.editMessageReplyMarkup(chat, Number(card), {}, limit));
    },

    async sendFile({ chat }, { name, bytes }) {
      if (bytes.length === 0) throw new Refused(say("Telegram takes no empty file.", "Telegram 不接受空文件。"));
      // grammY writes the name into a header without quotes.
      const file = new InputFile(bytes, name.replace(/[;"\r\n]/g, "_"));
      const upload = (method: "sendPhoto" | "sendDocument"): Promise<unknown> =>
        bot.call<unknown>((api, limit) => api[method](chat, file, {}, limit), { ms: TRANSFER_TIMEOUT_MS });
      if (!PHOTO.test(name) || bytes.length > MAX_PHOTO_BYTES) return void (await upload("sendDocument"));
      // A picture that Telegram cannot show, such as a very long screenshot, still goes as a file.
      await upload("sendPhoto").catch((error) =>
        error instanceof Refused ? upload("sendDocument") : Promise.reject(error),
      );
    },
  };
}

/**
 * Receives updates until `signal` aborts or a poll fails. Asking for an offset confirms all before it. The offset is not
 * stored: Telegram repeats what was not confirmed, and after a quiet week it may number from anywhere.
 */
async function poll(bot: BotApi, port: Port, signal: AbortSignal, onOpen: () => void): Promise<void> {
  const me = await bot.call((api, limit) => api.getMe(limit), { signal });
  // Telegram allows no polling while a webhook is set.
  await bot.call((api, limit) => api.deleteWebhook({}, limit), { signal });
  onOpen();

  let offset: number | undefined;
  function next(timeout: number): Promise<Update[]> {
    const allowed_updates = ["message", "callback_query"] as const;
    return bot.call((api, limit) => api.getUpdates({ offset, timeout, allowed_updates }, limit), { signal });
  }

  while (!signal.aborted) {
    let updates = await next(HOLD_SECONDS);
    for (let seen = 0; updates.length > seen && updates.at(-1)?.message?.media_group_id; updates = await next(0)) {
      seen = updates.length;
      await sleep(ALBUM_MS, undefined, { signal });
    }
    for (const message of parseUpdates(updates, me)) {
      await port.receive(message);
      // This only stops the button's spinner, and Telegram refuses it for a press that has waited long.
      if (message.press) void bot.call((api, limit) => api.answerCallbackQuery(message.id, {}, limit)).catch(() => {});
    }
    const last = updates.at(-1);
    offset = last && last.update_id + 1;
    // A service that answers at once must not be asked without a pause.
    if (!last) await sleep(200);
  }
}

/** Even in plain text, Telegram makes `@name` a mention and `/word` a button that sends it. In code it does neither. */
function asCode(text: string): MessageEntity[] {
  const found = [...text.matchAll(/(?<![\w/])\/\w[\w@/]*|(?<!\w)@\w+/g)];
  if (found.length > MAX_ENTITIES) return [{ type: "pre", offset: 0, length: text.length }];
  return found.map(({ index, 0: word }) => ({ type: "code", offset: index, length: word.length }));
}
