import { randomInt } from "node:crypto";
import { z } from "zod";
import type { Say } from "../../base/text.js";
import { LoggedOut, type Port } from "../contract.js";

/** 3.0.1 is the version of Tencent's own client whose protocol we follow. The service reads it. */
const BASE_INFO = { channel_version: "3.0.1/clawgraph", bot_agent: "Clawgraph/1" };
const APP_HEADERS = { "iLink-App-Id": "bot", "iLink-App-ClientVersion": String(0x030001) };
const STALE_LOGIN = -14;
const NO_REPLIES_LEFT = -2;

const outcomeSchema = z.object({
  ret: z.number().optional(),
  errcode: z.number().optional(),
  errmsg: z.string().optional(),
});

export type WechatSettings = {
  token: string;
  baseURL: string;
};

/** What a request needs, whether `serve` or `setup` makes it. */
export type Client = Pick<Port, "say" | "network">;

export const webAddress = z.url({ protocol: /^https?$/ });

/** Calls one of the bot's endpoints, under `/ilink/bot/`. */
export type Api = (path: string, body: object, signal?: AbortSignal) => Promise<unknown>;

export function apiFor({ baseURL, token }: WechatSettings, client: Client): Api {
  return (path, body, signal) =>
    request(baseURL, path, { body: { ...body, base_info: BASE_INFO }, token, signal }, client);
}

/** A POST of `body`, or a GET without one. It throws when the service reports a failure. */
export async function request(
  baseURL: string,
  path: string,
  { body, token, signal }: { body?: object; token?: string; signal?: AbortSignal },
  { say, network }: Client,
): Promise<unknown> {
  const response = await network.fetch(`${baseURL.replace(/\/+$/, "")}/ilink/bot/${path}`, {
    method: body ? "POST" : "GET",
    headers: { ...APP_HEADERS, ...(body && postHeaders(token)) },
    body: body && JSON.stringify(body),
    signal: signal ?? AbortSignal.timeout(15_000),
  });
  const text = await response.text();
  if (token && response.status === 401) throw failure(STALE_LOGIN, "", say);
  if (!response.ok) throw new Error(`WeChat: HTTP ${response.status}`);
  const data = parseExactly(text);
  const outcome = outcomeSchema.safeParse(data).data;
  if (!outcome) throw new Error(say("WeChat's answer cannot be read.", "无法解析微信的响应。"));
  const code = outcome.errcode === STALE_LOGIN ? STALE_LOGIN : outcome.ret || outcome.errcode;
  if (code) throw failure(code, outcome.errmsg ?? "", say, path);
  return data;
}

function postHeaders(token?: string): Record<string, string> {
  return {
    "Content-Type": "application/json",
    AuthorizationType: "ilink_bot_token",
    "X-WECHAT-UIN": btoa(String(randomInt(2 ** 32))),
    ...(token && { Authorization: `Bearer ${token}` }),
  };
}

/** Reads `message_id` as a string, since a uint64 would be rounded. Text in a string never matches: its quotes are escaped. */
function parseExactly(text: string): unknown {
  try {
    return JSON.parse(text.replace(/("message_id"\s*:\s*)(\d+)/g, '$1"$2"') || "{}");
  } catch {
    return undefined;
  }
}

function failure(code: number, detail: string, say: Say, path?: string): Error {
  if (code === STALE_LOGIN) {
    return new LoggedOut(
      say(
        "WeChat refused the login: it has expired or is wrong. Run `clawgraph setup wechat`, scan the code, and restart `clawgraph serve`.",
        "微信登录已失效或有误。请运行 `clawgraph setup wechat` 重新扫码，然后重启 `clawgraph serve`。",
      ),
    );
  }
  if (code === NO_REPLIES_LEFT && path === "sendmessage") {
    return new Error(
      say("WeChat takes no more replies until the person writes again.", "对方再发消息之前，微信不再接受回复。"),
    );
  }
  return new Error(`WeChat: ${detail || "error"} (${code})`);
}
