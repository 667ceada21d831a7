import { type Context, Hono } from "hono";
import type { Sent } from "./platform.js";

export const APP = { appId: "cli_0123456789abcdef", appSecret: "feishu-app-secret" };
export const BOT = "ou_bot";

interface Node {
  tag: string;
  text?: string;
  user_id?: string;
}

export interface Card {
  chat: string;
  shared?: boolean;
  buttons: { type: string; value: unknown }[];
}

const mentionsIn = (markup: string) => [...markup.matchAll(/<at\s+\w+="?([^">\s]+)/g)].map((match) => match[1] ?? "");
const fail = (c: Context, code: number, msg: string) => c.json({ code, msg }, 400);

/** Feishu's HTTP API, as far as a bot uses it. */
export function feishuApi() {
  const app = new Hono();
  const sent: Sent[] = [];
  /** Chats that the bot is in, with the name that `Sent.to` has for each. */
  const chats = new Map<string, string>();
  const tokens = new Set<string>();
  const resources = new Map<string, Buffer>();
  /** Error codes for the next sends. */
  const failures: number[] = [];
  const uploads = new Map<string, { name: string; bytes: Buffer }>();
  const uuids = new Set<string>();

  app.post("/open-apis/auth/v3/tenant_access_token/internal", async (c) => {
    const { app_id, app_secret } = await c.req.json();
    if (app_id !== APP.appId || app_secret !== APP.appSecret) return c.json({ code: 10014, msg: "app secret invalid" });
    const token = `t-${crypto.randomUUID()}`;
    tokens.add(token);
    return c.json({ code: 0, msg: "ok", tenant_access_token: token, expire: 7200 });
  });
  app.use("/open-apis/*", async (c, next) =>
    tokens.has(c.req.header("authorization")?.replace("Bearer ", "") ?? "")
      ? next()
      : fail(c, 99991663, "Invalid access token"),
  );
  app.get("/open-apis/bot/v3/info", (c) => c.json({ code: 0, msg: "ok", bot: { open_id: BOT, app_name: "Butler" } }));
  app.get("/open-apis/im/v1/messages/:message/resources/:key", (c) => {
    const bytes = resources.get(`${c.req.param("message")} ${c.req.query("type")} ${c.req.param("key")}`);
    return bytes ? c.body(new Uint8Array(bytes)) : fail(c, 234003, "File not in message.");
  });

  for (const [kind, megabytes] of [
    ["image", 10],
    ["file", 30],
  ] as const) {
    app.post(`/open-apis/im/v1/${kind}s`, async (c) => {
      const form = await c.req.formData();
      const file = form.get(kind);
      if (!(file instanceof File) || !form.has(`${kind}_type`)) return fail(c, 234001, "Invalid request param.");
      if (file.size === 0) return fail(c, 234010, "File's size can't be 0.");
      if (file.size > megabytes * 1024 * 1024) return fail(c, 234006, "The file size exceed the max value.");
      const bytes = Buffer.from(await file.arrayBuffer());
      const isImage = /^(89504e47|ffd8|474946)/.test(bytes.toString("hex", 0, 4));
      if (kind === "image" && !isImage) return fail(c, 234011, "Can't recognize the image format.");
      const key = `${kind}_${uploads.size}`;
      uploads.set(key, { name: String(form.get("file_name") ?? "image"), bytes });
      return c.json({ code: 0, data: { [`${kind}_key`]: key } });
    });
  }

  /** What a person would see. */
  function render(chat: string, type: string, json: string): Omit<Sent, "to"> | undefined {
    const content = JSON.parse(json);
    if (type === "text") return { text: content.text, mentions: mentionsIn(content.text) };
    if (type === "post") {
      const lines: Node[][] = content.zh_cn.content;
      const notified = ({ tag, text = "", user_id = "" }: Node) => ({ at: [user_id], md: mentionsIn(text) })[tag] ?? [];
      const text = lines.map((nodes) => nodes.map((node) => node.text).join("")).join("\n");
      return text ? { text, mentions: lines.flat().flatMap(notified) } : undefined;
    }
    if (type === "interactive") {
      const elements: { text?: { tag: string; content: string }; actions?: Card["buttons"] }[] = content.elements;
      const texts = elements.flatMap((element) => element.text ?? []);
      const mentions = texts.flatMap(({ tag, content }) => (tag === "plain_text" ? [] : mentionsIn(content)));
      const card: Card = {
        chat,
        shared: content.config?.update_multi,
        buttons: elements.flatMap((element) => element.actions ?? []),
      };
      return { text: texts.map((text) => text.content).join("\n"), mentions, card };
    }
    const file = uploads.get(content[`${type}_key`]);
    return file && { text: "", mentions: [], file };
  }

  app.post("/open-apis/im/v1/messages", async (c) => {
    const { receive_id, msg_type, content, uuid } = await c.req.json();
    const failure = failures.shift();
    if (failure) return fail(c, failure, "A failure that the test asked for.");
    if (c.req.query("receive_id_type") !== "chat_id" || uuid?.length > 50) return fail(c, 230001, "Invalid parameter.");
    const to = chats.get(receive_id);
    if (!to) return fail(c, 230002, "The bot can not be outside the group.");
    if (Buffer.byteLength(await c.req.text()) > (msg_type === "text" ? 150_000 : 30_000)) {
      return fail(c, 230025, "The length of the message content reaches its limit.");
    }
    const shown = render(receive_id, msg_type, content);
    if (!shown) return fail(c, 230001, "Invalid message content.");
    if (!uuids.has(uuid)) sent.push({ to, ...shown });
    if (uuid) uuids.add(uuid);
    return c.json({ code: 0, msg: "success", data: { message_id: `om_sent_${sent.length}` } });
  });

  app.patch("/open-apis/im/v1/messages/:id", async (c) => {
    const before = sent[Number(c.req.param("id").replace("om_sent_", "")) - 1];
    const after = render("", "interactive", (await c.req.json()).content);
    const cards = [before?.card, after.card] as Card[];
    if (!cards.every((card) => card?.shared)) return fail(c, 230001, "Only a shared card can be updated.");
    Object.assign(before, { text: after.text, buttonsRemoved: cards[1].buttons.length === 0 });
    return c.json({ code: 0, msg: "success" });
  });

  return { app, sent, chats, tokens, resources, failures };
}
