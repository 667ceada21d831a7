import { z } from "zod";
import { deadline } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { LoggedOut, type Network, Refused } from "../contract.js";

const REQUEST_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 300_000;
const RENEW_EARLY_S = 300;
// Error codes. The numeric ones come from DingTalk's older API.
const WRONG_CREDENTIALS = /^(authFailed|invalidClientIdOrSecret)$/;
const STALE_TOKEN = /^(InvalidAuthentication|invalidParameter\.token\.invalid|token\.notExisted|40014|42001)$/;
/** Errors worth a retry. The status does not tell: DingTalk reports most rate limits with 400 or 403. */
const TRANSIENT = /too\.?fast|^too\.many\.|QpsLimit|^Throttling|^(-1|90002|90018)$/i;

const text = z.coerce.string().optional();
const outcomeSchema = z.looseObject({ code: text, message: text, errcode: text, errmsg: text });
const tokenSchema = z.object({ accessToken: z.string(), expireIn: z.number() });
const uploadedSchema = z.object({ media_id: z.string() });

export type DingtalkSettings = {
  clientId: string;
  clientSecret: string;
  baseURL: string;
};

class StaleToken extends Error {}

/** DingTalk's HTTP API, called as the app. The token goes only to hosts that come from the settings. */
export class Api {
  private token?: { value: string; until: number };

  constructor(
    private readonly settings: DingtalkSettings,
    private readonly say: Say,
    private readonly network: Network,
  ) {}

  post(path: string, body: object): Promise<unknown> {
    return this.withToken((token) => this.exchange(path, body, { headers: { "x-acs-dingtalk-access-token": token } }));
  }

  /** Returns the media id. Only the older API, on the host `oapi`, takes uploads. */
  async upload(type: "image" | "file", name: string, bytes: Buffer): Promise<string> {
    const body = new FormData();
    body.set("type", type);
    body.set("media", new Blob([new Uint8Array(bytes)]), name);
    const url = new URL("/media/upload", this.settings.baseURL.replace("//api.", "//oapi."));
    const answer = await this.withToken(async (token) => {
      url.search = new URLSearchParams({ access_token: token, type }).toString();
      return this.read(await this.fetch(url, { method: "POST", body, redirect: "error" }, TRANSFER_TIMEOUT_MS));
    });
    return uploadedSchema.parse(answer).media_id;
  }

  /** Starts a download. The address is signed, so it needs no token. The response's body is still unread. */
  async file(address: string): Promise<Response> {
    const response = await this.fetch(new URL(address), {}, TRANSFER_TIMEOUT_MS);
    if (!response.ok) await this.read(response);
    return response;
  }

  /** Posts JSON without adding the access token. Returns the answer, or throws if it reports a failure. */
  async exchange(path: string, body: object, init: { headers?: object; signal?: AbortSignal } = {}): Promise<unknown> {
    const headers = { ...init.headers, "content-type": "application/json", accept: "application/json" };
    // A redirect would take the token's header along to any host.
    const request: RequestInit = { ...init, method: "POST", headers, body: JSON.stringify(body), redirect: "error" };
    return this.read(await this.fetch(new URL(path, this.settings.baseURL), request, REQUEST_TIMEOUT_MS));
  }

  private async withToken<T>(call: (token: string) => Promise<T>): Promise<T> {
    return call(await this.accessToken()).catch(async (error) => {
      if (!(error instanceof StaleToken)) throw error;
      this.token = undefined;
      return call(await this.accessToken());
    });
  }

  private async accessToken(): Promise<string> {
    if (this.token && Date.now() < this.token.until) return this.token.value;
    const credentials = { appKey: this.settings.clientId, appSecret: this.settings.clientSecret };
    const { accessToken, expireIn } = tokenSchema.parse(await this.exchange("/v1.0/oauth2/accessToken", credentials));
    this.token = { value: accessToken, until: Date.now() + (expireIn - RENEW_EARLY_S) * 1000 };
    return accessToken;
  }

  private async fetch(url: URL, init: RequestInit, ms: number): Promise<Response> {
    return this.network.fetch(url, { ...init, signal: deadline(ms, init.signal) }).catch((error) => {
      const why = messageOf(error.cause ?? error);
      throw new Error(this.say(`Cannot reach ${url.host} (${why}).`, `无法连接 ${url.host}（${why}）。`));
    });
  }

  private async read(response: Response): Promise<unknown> {
    const { data: outcome } = outcomeSchema.safeParse(await response.json().catch(() => undefined));
    const code = outcome?.code ?? outcome?.errcode;
    if (response.ok && outcome && (code ?? "0") === "0") return outcome;
    const said = code ? `${code} ${outcome?.message ?? outcome?.errmsg ?? ""}` : `HTTP ${response.status}`;
    // An error may quote the token that it is about.
    const why = this.token ? said.replaceAll(this.token.value, "…") : said;
    const message = this.say(`DingTalk answered: ${why}`, `钉钉返回：${why}`);
    if (!code || response.status === 429 || response.status >= 500 || TRANSIENT.test(code)) throw new Error(message);
    if (STALE_TOKEN.test(code)) throw new StaleToken(message);
    if (!WRONG_CREDENTIALS.test(code) && response.status !== 401) throw new Refused(message);
    throw new LoggedOut(
      this.say(
        "DingTalk refused the Client ID or Client Secret. Run `clawgraph setup dingtalk` to enter them again.",
        "钉钉不接受这组 Client ID 和 Client Secret，请运行 `clawgraph setup dingtalk` 重新填写。",
      ),
    );
  }
}
