import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { type Context, Hono } from "hono";
import type { Platform, Said, Sent } from "./platform.js";

const TOKEN = "4200:telegram-secret_of-the-stand-in";
export const BOT = { id: 4200, is_bot: true, first_name: "Butler", username: "butler_bot" };

const refusal = (error_code: number, description: string, parameters?: object) =>
  Object.assign(new Error(description), { answer: { ok: false, error_code, description, parameters } });
const bad = (why: string) => refusal(400, `Bad Request: ${why}`);

/** Telegram's Bot API. An update is repeated until a poll asks for an offset past it, and a second poll ends the first. */
export async function startTelegram() {
  const events = new EventEmitter().setMaxListeners(0);
  const sent: Sent[] = [];
  /** People and groups by name. The bot may write only to those that have written to it. */
  const ids = new Map<string, number>();
  const files = new Map<string, Buffer>();
  const unansweredPresses = new Set<string>();
  let updates = [];
  let nextUpdate = 700;
  let polling: object | undefined;
  /** For tests to set. `next` holds, by method, what its next call gets in place of its answer. */
  const faults = { token: TOKEN, webhook: false, floodUntil: 0, tooEarly: 0, next: {} as Record<string, Response> };

  async function until(holds: () => boolean) {
    while (!holds()) await once(events, "change");
  }

  function idOf(name: string, sign = 1) {
    if (!ids.has(name)) ids.set(name, sign * (5_000_000_000 + ids.size));
    return ids.get(name);
  }

  function accept(chat: unknown, content: Partial<Sent>) {
    const [to] = [...ids].find(([, id]) => id === Number(chat)) ?? [];
    if (!to) throw bad("chat not found");
    const retry_after = Math.ceil((faults.floodUntil - Date.now()) / 1000);
    if (retry_after > 0) {
      faults.tooEarly++;
      throw refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
    }
    return { message_id: sent.push({ to, text: "", mentions: [], ...content }) };
  }

  const methods = {
    getMe: () => BOT,
    deleteWebhook({ drop_pending_updates }) {
      if (drop_pending_updates) updates = [];
      faults.webhook = false;
      return true;
    },
    async getUpdates({ offset = 0, timeout = 0 }, c: Context) {
      if (faults.webhook) throw refusal(409, "Conflict: can't use getUpdates method while webhook is active");
      updates = updates.filter(({ update_id }) => update_id >= offset);
      polling = c;
      c.req.raw.signal.addEventListener("abort", () => {
        if (polling === c) polling = undefined;
        events.emit("change");
      });
      events.emit("change");
      await until(() => polling !== c || updates.length > 0 || timeout === 0);
      if (polling !== c) throw refusal(409, "Conflict: terminated by other getUpdates request");
      polling = undefined;
      return updates.slice(0, 100);
    },
    sendMessage({ chat_id, text, entities = [], parse_mode, link_preview_options, reply_markup }) {
      if (!text?.trim()) throw bad("message text is empty");
      if (text.length > 4096) throw bad("message is too long");
      if (parse_mode) throw bad("can't parse entities");
      if (entities.some(({ offset, length }) => offset + length > text.length)) throw bad("entity ends after the text");
      const buttons = reply_markup?.inline_keyboard.flat();
      if (buttons?.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64)) throw bad("BUTTON_DATA_INVALID");
      const isCode = (at: number) =>
        entities.slice(0, 100).some(({ offset, length }) => at >= offset && at < offset + length);
      const mentions = [...text.matchAll(/(?<!\w)@\w{3,}/g)]
        .filter(({ index }) => !isCode(index))
        .map(([name]) => name);
      // Telegram's servers would fetch the address, which reaches out as a mention does.
      if (!link_preview_options?.is_disabled) mentions.push(...(text.match(/https?:\S+/) ?? []));
      return accept(chat_id, { text, mentions, card: buttons && { buttons } });
    },
    editMessageReplyMarkup({ chat_id, message_id, reply_markup }) {
      const message = sent[message_id - 1];
      if (!message || ids.get(message.to) !== Number(chat_id)) throw bad("message to edit not found");
      if (!message.card || message.buttonsRemoved) throw bad("message is not modified");
      message.buttonsRemoved = !reply_markup;
      return { message_id };
    },
    answerCallbackQuery({ callback_query_id }) {
      if (!unansweredPresses.delete(callback_query_id)) throw bad("query is too old or query ID is invalid");
      return true;
    },
    sendDocument({ chat_id, document }) {
      if (!document.bytes.length) throw bad("file must be non-empty");
      if (document.bytes.length > 50e6) throw refusal(413, "Request Entity Too Large");
      return accept(chat_id, { file: document });
    },
    sendPhoto({ chat_id, photo: { bytes } }) {
      if (bytes.length > 10e6 || !/^(89504e47|ffd8)/.test(bytes.toString("hex", 0, 4)))
        throw bad("IMAGE_PROCESS_FAILED");
      return accept(chat_id, { file: { name: "(photo)", bytes } });
    },
    getFile({ file_id }) {
      if (!files.has(file_id)) throw bad("invalid file_id");
      if (files.get(file_id).length > 20 * 1024 * 1024) throw bad("file is too big");
      return { file_id, file_path: `documents/${file_id}` };
    },
  };

  const app = new Hono();
  app.get("/file/:bot/documents/:id", (c) =>
    c.req.param("bot") === `bot${faults.token}` ? c.body(new Uint8Array(files.get(c.req.param("id")))) : c.notFound(),
  );
  app.post("/:bot/:method", async (c) => {
    const { bot, method } = c.req.param();
    const fault = faults.next[method];
    delete faults.next[method];
    try {
      if (bot !== `bot${faults.token}`) throw refusal(401, "Unauthorized");
      if (!methods[method]) throw refusal(404, "Not Found");
      return fault ?? c.json({ ok: true, result: await methods[method](await argumentsOf(c), c) });
    } catch (error) {
      const { answer } = error.answer ? error : bad(error.message);
      return c.json(answer, answer.error_code);
    }
  });
  const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false }) as Server;
  await once(server, "listening");

  /** Queues an update, and resolves when it is confirmed. */
  function push(content: object) {
    const update = { update_id: nextUpdate++, ...content };
    updates.push(update);
    events.emit("change");
    return until(() => !updates.includes(update));
  }

  function messageOf({ id, sender, text, group, file }: Said) {
    const from = { id: idOf(sender), is_bot: false, first_name: sender };
    const chat = group ? { id: idOf(group.id, -1), type: "supergroup" } : { id: from.id, type: "private" };
    const words = group?.mention ? `@${BOT.username} ${text ?? ""}` : text;
    const message = { message_id: Number(id), date: 1, from, chat };
    if (!file) return { ...message, text: words };
    const file_id = randomUUID();
    files.set(file_id, file.bytes);
    const attached = file.name.endsWith(".jpg")
      ? { photo: [{ file_id: "thumbnail" }, { file_id }] }
      : { document: { file_id, file_name: file.name } };
    return { ...message, ...attached, caption: words };
  }

  function drop() {
    server.closeAllConnections();
    polling = undefined;
    events.emit("change");
  }

  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const platform: Platform = {
    settings: { token: TOKEN, baseURL },
    wrongSettings: { token: "4200:a-wrong-telegram-token", baseURL },
    can: { groups: true, buttons: true, sendFiles: true },
    sent,
    drop,
    connected: () => until(() => polling !== undefined),
    say: (said) => push({ message: messageOf(said) }),
    press({ to, card }, { sender, approve }) {
      const id = randomUUID();
      unansweredPresses.add(id);
      const chat = { id: ids.get(to), type: ids.get(to) < 0 ? "supergroup" : "private" };
      const data = (card as { buttons: { callback_data: string }[] }).buttons[approve ? 0 : 1].callback_data;
      return push({ callback_query: { id, from: { id: idOf(sender), is_bot: false }, message: { chat }, data } });
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      drop();
      await closed;
    },
  };
  return { ...platform, faults, push, messageOf, unansweredPresses };
}

/** JSON, or a form in which `attach://NAME` stands for a file. Unlike Node, Telegram takes a file name without quotes. */
async function argumentsOf(c: Context) {
  const [, boundary] = /boundary=(.+)/.exec(c.req.header("content-type")) ?? [];
  if (!boundary) return c.req.json();
  const fields = {};
  const form = Buffer.from(await c.req.arrayBuffer()).toString("latin1");
  for (const part of form.split(`--${boundary}`).slice(1, -1)) {
    const end = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, end), "latin1").toString();
    const bytes = Buffer.from(part.slice(end + 4, -2), "latin1");
    const [, name] = /filename=([^;\r]+)/.exec(head) ?? [];
    fields[/name="(.+?)"/.exec(head)[1]] = name ? { name, bytes } : String(bytes);
  }
  const attached = (value) => (value.startsWith?.("attach://") ? fields[value.slice(9)] : value);
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, attached(value)]));
}
