// grammY's web build, because it uses the `fetch` that it is given as it is. The Node build expects node-fetch.
import { Api, GrammyError, HttpError } from "grammy/web";
import { deadline } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { LoggedOut, type Port, Refused, readAtMost, Throttled } from "../contract.js";

const REQUEST_TIMEOUT_MS = 60_000;
export const TRANSFER_TIMEOUT_MS = 300_000;

export type TelegramSettings = {
  token: string;
  baseURL: string;
};

/** grammY declares the signal of a polyfill, and takes Node's own. */
type Signal = Parameters<Api["getMe"]>[0];

/** The Bot API. Every address holds the token, so no error leaves here before the token is taken out of it. */
export class BotApi {
  private readonly api: Api;
  private readonly root: string;

  constructor(
    private readonly settings: TelegramSettings,
    private readonly port: Pick<Port, "say" | "network">,
  ) {
    this.root = settings.baseURL.replace(/\/+$/, "");
    this.api = new Api(settings.token, { apiRoot: this.root, fetch: port.network.fetch as typeof fetch });
  }

  async call<Result>(
    work: (api: Api, limit: Signal) => Promise<Result>,
    { signal, ms = REQUEST_TIMEOUT_MS }: { signal?: AbortSignal; ms?: number } = {},
  ): Promise<Result> {
    try {
      return await work(this.api, deadline(ms, signal) as unknown as Signal);
    } catch (error) {
      throw error instanceof GrammyError ? this.refusal(error) : this.outage(error);
    }
  }

  async download(id: string, maxBytes: number): Promise<Buffer> {
    const { file_path } = await this.call((api, limit) => api.getFile(id, limit));
    const url = `${this.root}/file/bot${this.settings.token}/${file_path}`;
    const response = await this.call(() => this.port.network.fetch(url, { signal: deadline(TRANSFER_TIMEOUT_MS) }));
    if (response.ok) return readAtMost(response, maxBytes);
    await response.body?.cancel();
    const status = `HTTP ${response.status}`;
    throw new Error(
      this.port.say(`Telegram did not give the file (${status}).`, `Telegram 没有返回文件（${status}）。`),
    );
  }

  private refusal({ error_code: code, description, parameters }: GrammyError): Error {
    const { say } = this.port;
    const why = this.withoutToken(`${code} ${description}`);
    const message = say(`Telegram answered: ${why}`, `Telegram 返回：${why}`);
    if (code === 429) return new Throttled(message, (parameters.retry_after ?? 1) * 1000);
    if (code === 401) {
      return new LoggedOut(
        say(
          "Telegram refused the bot's token. Run `clawgraph setup telegram` to enter it again, and restart `clawgraph serve`.",
          "Telegram 不接受这个令牌。请运行 `clawgraph setup telegram` 重新填写，然后重启 `clawgraph serve`。",
        ),
      );
    }
    if (code === 409) {
      return new Error(
        say(
          "Another program is reading this Telegram bot's messages. Stop it, or give each its own bot.",
          "另一个程序正在接收这个 Telegram 机器人的消息。请停止它，或为每个程序各建一个机器人。",
        ),
      );
    }
    if (/file is too big/.test(description)) {
      return new Refused(say("Telegram gives bots no file over 20 MB.", "Telegram 机器人无法接收超过 20 MB 的文件。"));
    }
    return code >= 400 && code < 500 ? new Refused(message) : new Error(message);
  }

  private outage(thrown: unknown): Error {
    const error = thrown instanceof HttpError ? thrown.error : thrown;
    const { say } = this.port;
    const { host } = new URL(this.root);
    // The parser's message would quote the start of the page, which may be a part of the address.
    const why =
      error instanceof SyntaxError
        ? say("the answer is not Telegram's", "响应并非来自 Telegram")
        : this.withoutToken(messageOf((error as Error).cause ?? error));
    return new Error(
      say(
        `Cannot reach ${host} (${why}). If it needs a proxy, set HTTPS_PROXY.`,
        `无法连接 ${host}（${why}）。如需代理，请设置 HTTPS_PROXY。`,
      ),
    );
  }

  /** Only the part after the colon is secret, and it is the same in an address that was escaped. */
  private withoutToken(text: string): string {
    return text.replaceAll(this.settings.token.replace(/^\d+:/, ""), "…");
  }
}
