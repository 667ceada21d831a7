import { z } from "zod";
import { deadline } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { LoggedOut, type Network, Refused } from "../contract.js";

const REQUEST_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 300_000;
/** Feishu hands out a new token only in the last 30 minutes of the old one. */
const RENEW_EARLY_S = 300;
const WRONG_CREDENTIALS = [514, 10003, 10014, 10015, 1000040345];
const STALE_TOKEN = [99991661, 99991663, 99991664];
/** Errors worth a retry: busy, too many connections, too fast, or still being sent. */
const TRANSIENT = [1, 1000040343, 1000040350, 99991400, 230020, 230049];

const outcomeSchema = z.looseObject({ code: z.number(), msg: z.string().default("") });
const tokenSchema = z.object({ tenant_access_token: z.string(), expire: z.number() });
const botSchema = z.object({ bot: z.object({ open_id: z.string() }) });

export type FeishuSettings = {
  appId: string;
  appSecret: string;
  baseURL: string;
  /** When set, events arrive by webhook instead of over the long connection. */
  webhook?: { verificationToken: string; encryptKey: string };
};

class StaleToken extends Error {}

/** Feishu's HTTP API, called as the app. */
export class Api {
  private token?: { value: string; until: number };
  private bot?: Promise<string>;

  constructor(
    private readonly settings: FeishuSettings,
    private readonly say: Say,
    private readonly network: Network,
  ) {}

  /** The bot's own id, which tells a mention of it from a mention of anyone else. */
  botId(signal?: AbortSignal): Promise<string> {
    const ask = async (headers: Record<string, string>): Promise<unknown> =>
      this.read(await this.fetch("/open-apis/bot/v3/info", { headers, signal }));
    this.bot ??= this.withToken(ask, signal)
      .then((answer) => botSchema.parse(answer).bot.open_id)
      .catch((error) => {
        this.bot = undefined;
        throw error;
      });
    return this.bot;
  }

  post(path: string, body: object): Promise<unknown> {
    return this.withToken((headers) => this.exchange(path, body, { headers }));
  }

  patch(path: string, body: object): Promise<unknown> {
    return this.withToken((headers) => this.exchange(path, body, { headers, method: "PATCH" }));
  }

  /** Starts a download. The response's body is the file, still unread. */
  file(path: string): Promise<Response> {
    return this.withToken(async (headers) => {
      const response = await this.fetch(path, { headers }, TRANSFER_TIMEOUT_MS);
      if (!response.ok) await this.read(response);
      return response;
    });
  }

  /** Posts JSON or a form without adding the access token. Returns the answer, or throws if it reports a failure. */
  async exchange(
    path: string,
    body: object,
    { method = "POST", headers, signal }: RequestOptions = {},
  ): Promise<unknown> {
    if (body instanceof FormData) {
      return this.read(await this.fetch(path, { method, headers, body, signal }, TRANSFER_TIMEOUT_MS));
    }
    const json = { ...headers, "content-type": "application/json; charset=utf-8" };
    return this.read(await this.fetch(path, { method, headers: json, body: JSON.stringify(body), signal }));
  }

  private async withToken<T>(call: (headers: Record<string, string>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const attempt = async (): Promise<T> => call({ authorization: `Bearer ${await this.accessToken(signal)}` });
    return attempt().catch((error) => {
      if (!(error instanceof StaleToken)) throw error;
      this.token = undefined;
      return attempt();
    });
  }

  private async accessToken(signal?: AbortSignal): Promise<string> {
    if (this.token && Date.now() < this.token.until) return this.token.value;
    const credentials = { app_id: this.settings.appId, app_secret: this.settings.appSecret };
    const answer = await this.exchange("/open-apis/auth/v3/tenant_access_token/internal", credentials, { signal });
    const { tenant_access_token: value, expire } = tokenSchema.parse(answer);
    this.token = { value, until: Date.now() + (expire - RENEW_EARLY_S) * 1000 };
    return value;
  }

  private async fetch(path: string, init: RequestInit, ms = REQUEST_TIMEOUT_MS): Promise<Response> {
    const url = new URL(path, this.settings.baseURL);
    return this.network.fetch(url, { ...init, signal: deadline(ms, init.signal) }).catch((error) => {
      const why = messageOf(error.cause ?? error);
      throw new Error(this.say(`Cannot reach ${url.host} (${why}).`, `无法连接 ${url.host}（${why}）。`));
    });
  }

  private async read(response: Response): Promise<unknown> {
    const { data: outcome } = outcomeSchema.safeParse(await response.json().catch(() => undefined));
    if (response.ok && outcome?.code === 0) return outcome;
    // An error may quote the token that it is about.
    const said = this.token ? outcome?.msg.replaceAll(this.token.value, "…") : outcome?.msg;
    const why = outcome ? `${outcome.code} ${said}` : `HTTP ${response.status}`;
    const message = this.say(`Feishu answered: ${why}`, `飞书返回：${why}`);
    if (!outcome || response.status === 429 || response.status >= 500) throw new Error(message);
    if (TRANSIENT.includes(outcome.code)) throw new Error(message);
    if (STALE_TOKEN.includes(outcome.code)) throw new StaleToken(message);
    if (!WRONG_CREDENTIALS.includes(outcome.code)) throw new Refused(message);
    throw new LoggedOut(
      this.say(
        `Feishu refused the App ID or App Secret (${outcome.code}). Run \`clawgraph setup feishu\` to enter them again.`,
        `飞书不接受这组 App ID 和 App Secret（${outcome.code}），请运行 \`clawgraph setup feishu\` 重新填写。`,
      ),
    );
  }
}

interface RequestOptions {
  method?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}
