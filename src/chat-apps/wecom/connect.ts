import { randomUUID } from "node:crypto";
import { type SendMsgBody, type TemplateCard, WSClient, type WsFrame } from "@wecom/aibot-node-sdk";
import { z } from "zod";
import type { Say } from "../../base/text.js";
import { type Address, type Channel, LoggedOut, type Port, Refused } from "../contract.js";
import { literal } from "../literal.js";
import { parseIncoming } from "./incoming.js";
import { download, uploadType } from "./media.js";

export type WecomSettings = {
  botId: string;
  secret: string;
  baseURL: string;
};

/** WeCom's smart robot, over its long connection. */
export async function openWecom(settings: WecomSettings, port: Port): Promise<Channel> {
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
    // WeCom takes 20,480 bytes, and escaping makes a text at most 2.5 times as long.
    size: 8000,
    // 30 messages a minute.
    gapMs: 2000,
    listen: (signal, onOpen) =>
      longConnection(settings, port, signal, (client) => {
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
      // WeCom lets a card be changed only in answer to a press, within five seconds.
      return undefined;
    },
    async sendFile(to, file) {
      const type = uploadType(file, say);
      const { media_id } = await call((client) => client.uploadMedia(file.bytes, { type, filename: file.name }));
      await send(to, { msgtype: type, [type]: { media_id } });
    },
    download: (attachment, maxBytes) => download(attachment, maxBytes, port),
  };
}

const LOGIN_MS = 15_000;
const ignore = (): void => {};

/** One connection, from its login to its end. The SDK sends the heartbeats, and hangs up when two go unanswered. */
async function longConnection(
  { botId, secret, baseURL }: WecomSettings,
  { say, network, receive }: Port,
  signal: AbortSignal,
  onOpen: (client: WSClient) => void,
): Promise<void> {
  if (signal.aborted) return;
  const client = new WSClient({
    botId,
    secret,
    wsUrl: baseURL,
    wsOptions: { agent: network.agentFor(baseURL) },
    // Whoever calls `listen` reconnects.
    maxReconnectAttempts: 0,
    maxAuthFailureAttempts: 0,
    // The SDK would print every message.
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
  });

  let stored = Promise.resolve();
  let end: (error?: unknown) => void = ignore;
  const ended = new Promise<void>((resolve, reject) => {
    end = (error) => (error ? reject(error) : resolve());
  });
  const stop = (): void => end();
  const late = setTimeout(() => end(new Error(say("WeCom does not answer.", "企业微信没有响应。"))), LOGIN_MS);

  // One after another, so that a message does not overtake the file before it.
  function onEvent({ body }: WsFrame): void {
    const message = parseIncoming(body, network);
    stored = stored.then(async () => {
      const incoming = await message;
      if (incoming) await receive(incoming).catch(end);
    });
  }

  client.on("message", onEvent).on("event.template_card_event", onEvent).on("disconnected", stop);
  client.on("error", (error) => end(connectionError(error, say)));
  client.on("event.disconnected_event", () => {
    const english = "Another program connected as this WeCom bot, which allows one connection.";
    end(new Error(say(english, "另一个程序连上了这个企业微信机器人，而它只允许一个连接。")));
  });
  client.on("authenticated", () => {
    clearTimeout(late);
    onOpen(client);
  });
  signal.addEventListener("abort", stop);
  client.connect();
  try {
    await ended;
  } finally {
    clearTimeout(late);
    signal.removeEventListener("abort", stop);
    client.disconnect();
    await stored;
  }
}

/** A card with only the buttons, since WeCom cuts a card's text off after about 100 characters. */
function cardFor(request: string, say: Say): TemplateCard {
  return {
    card_type: "button_interaction",
    main_title: { title: say("Approve the request above?", "是否批准上面的请求？") },
    button_list: [
      { text: say("Approve", "批准"), style: 1, key: `approve:${request}` },
      { text: say("Reject", "拒绝"), style: 2, key: `reject:${request}` },
    ],
    // WeCom refuses an id that the bot has ever used.
    task_id: randomUUID(),
  };
}

const WRONG_CREDENTIALS = [853000, 93019, 40001];
/** A wrong or oversized parameter, a refused card, a chat that is gone. */
const NEVER_ACCEPTED = /^(4[0-4]\d{3}|4500[12]|930\d{2})$/;

const answerSchema = z.object({ errcode: z.number(), errmsg: z.string().default("") });

/** The SDK gives the code of a failed login only in its error's message. A rate limit fails a login too. */
function connectionError(error: Error, say: Say): Error {
  const code = Number(/^Authentication failed.*\(code: (\d+)\)$/s.exec(error.message)?.[1]);
  if (!WRONG_CREDENTIALS.includes(code)) return error;
  return new LoggedOut(
    say(
      `WeCom refused the Bot ID or the Secret (${code}). To enter them again: clawgraph setup wecom`,
      `企业微信拒绝了 Bot ID 或 Secret（${code}）。重新填写：clawgraph setup wecom`,
    ),
  );
}

/** The SDK rejects a send with WeCom's answer itself, which is no Error. */
function sendError(thrown: unknown): unknown {
  const answer = answerSchema.safeParse(thrown).data;
  if (!answer) return thrown;
  const message = `WeCom: ${answer.errmsg.replace(/, hint:.*/s, "")} (${answer.errcode})`;
  return NEVER_ACCEPTED.test(String(answer.errcode)) ? new Refused(message) : new Error(message);
}
