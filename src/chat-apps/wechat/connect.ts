import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Address, type Channel, type Incoming, type Port, Refused } from "../contract.js";
import { literal } from "../literal.js";
import { type Api, apiFor, type WechatSettings } from "./api.js";
import { attachmentOf, download, mediaItemSchema, upload } from "./media.js";

/** Personal WeChat, over Tencent's iLink protocol. Experimental. */
export async function openWechat(settings: WechatSettings, port: Port): Promise<Channel> {
  const api = apiFor(settings, port);
  /** For each chat, a file that is uploaded but whose message is not yet sent, so that a retry does not upload it again. */
  const uploaded = new Map<string, { key: string; item: object }>();

  async function send({ chat, handle, key }: Address, item: object): Promise<void> {
    const finishedByBot = { from_user_id: "", message_type: 2, message_state: 2 };
    const address = { to_user_id: chat, client_id: `clawgraph-${key}`, context_token: handle };
    await api("sendmessage", { msg: { ...finishedByBot, ...address, item_list: [item] } });
  }

  return {
    // WeChat takes 4,000 characters, and escaping makes a text at most a quarter longer.
    size: 3100,
    gapMs: 1000,
    listen: (signal, onOpen) => poll(api, settings.token, port, signal, onOpen),
    sendText: (to, text) => send(to, { type: 1, text_item: { text: literal(text) } }),
    async sendFile(to, file) {
      const earlier = uploaded.get(to.chat);
      const item = earlier?.key === to.key ? earlier.item : await upload(api, to.chat, file, port);
      uploaded.set(to.chat, { key: to.key, item });
      await send(to, item);
      uploaded.delete(to.chat);
    },
    download: (attachment, maxBytes) => download(attachment, maxBytes, port),
  };
}

const updatesSchema = z.object({
  msgs: z.array(z.unknown()).nullish(),
  get_updates_buf: z.string().optional(),
  longpolling_timeout_ms: z.number().int().min(100).max(240_000).optional().catch(undefined),
});

/** Receives messages until `signal` aborts or a poll fails. Sending a cursor back acknowledges all before it. */
async function poll(api: Api, token: string, port: Port, signal: AbortSignal, onOpen: () => void): Promise<void> {
  // A cursor belongs to the login that got it.
  const login = `${createHash("sha256").update(token).digest("hex").slice(0, 8)}:`;
  const stored = await port.state.get();
  let cursor = stored?.startsWith(login) ? stored.slice(login.length) : "";
  let holdMs = 35_000;

  // This shows at once that we are connected, where a first poll may take half a minute. Only a stale login is fatal.
  let open = await withTimeout(10_000, signal, (limit) => api("msg/notifystart", {}, limit)).catch((error) => {
    if (error instanceof Refused) throw error;
  });
  if (open) onOpen();

  while (!signal.aborted) {
    // A poll that outlasts the service's hold is on a dead connection, and is made again on a new one.
    const answer = await withTimeout(holdMs * 1.25, signal, (limit) =>
      api("getupdates", { get_updates_buf: cursor }, limit),
    );
    if (!answer) continue;
    const { msgs, get_updates_buf: next, longpolling_timeout_ms } = updatesSchema.parse(answer);
    if (!open) onOpen();
    open = true;
    for (const message of (msgs ?? []).map(parseIncoming)) if (message) await port.receive(message);
    if (next && next !== cursor) await port.state.set(login + next);
    cursor = next || cursor;
    holdMs = longpolling_timeout_ms ?? holdMs;
    // A service that answers at once must not be asked without a pause.
    if (!msgs?.length) await sleep(200);
  }
}

/** The result of `work`, or undefined if the time ran out or `signal` aborted. */
async function withTimeout(
  ms: number,
  signal: AbortSignal,
  work: (limit: AbortSignal) => Promise<unknown>,
): Promise<unknown> {
  const timeout = AbortSignal.timeout(Math.ceil(ms));
  try {
    return await work(AbortSignal.any([signal, timeout]));
  } catch (error) {
    if (signal.aborted || timeout.aborted) return undefined;
    throw error;
  }
}

const words = z.object({ text: z.string().optional() }).optional();
const media = mediaItemSchema.optional();

const messageSchema = z.object({
  message_id: z.string().min(1),
  from_user_id: z.string().min(1),
  /** 2 is the bot's own. */
  message_type: z.literal(1).optional(),
  /** Only direct chats are served. */
  group_id: z.literal("").optional(),
  context_token: z.string().optional(),
  item_list: z.array(
    z.object({ text_item: words, voice_item: words, image_item: media, file_item: media, video_item: media }),
  ),
});

/** A person's message, if that is what an update holds. A voice message counts as its transcript. */
function parseIncoming(data: unknown): Incoming | undefined {
  const message = messageSchema.safeParse(data).data;
  if (!message) return undefined;
  const { message_id: id, from_user_id: sender, item_list: items } = message;
  const text = items.flatMap((item) => item.text_item?.text || item.voice_item?.text || []).join("\n");
  const attachments = items.flatMap((item) => [
    ...attachmentOf(item.image_item, "image.jpg"),
    ...attachmentOf(item.file_item, "file"),
    ...attachmentOf(item.video_item, "video.mp4"),
  ]);
  if (!text && !attachments.length) return undefined;
  return { id, chat: sender, group: false, sender, text, attachments, handle: message.context_token || undefined };
}
