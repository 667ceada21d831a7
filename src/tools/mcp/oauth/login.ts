import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { abortable, deadline } from "../../../base/deadline.js";
import { messageOf, UsageError } from "../../../base/errors.js";
import { takesLogin } from "../../../config/mcp.js";
import { oneLine } from "../../clip.js";
import { filledEntry, type ServerOptions } from "../transports.js";
import { type Grant, requestGrant } from "./grant.js";

const LOGIN_MINUTES = 10;

/** A log-in that waits for the person's browser to come back. */
export interface PendingLogin {
  /** Where the person logs in. */
  url: string;
  /** Takes the address that a browser on another computer ended at. A wrong one throws, and the wait goes on. */
  paste(address: string): void;
  /** Resolves once the tokens are saved. */
  done: Promise<void>;
}

/** Listens on loopback for the issuer's answer, until it comes, `signal` aborts or the time is up. */
export async function startLogin(options: ServerOptions, signal?: AbortSignal): Promise<PendingLogin> {
  const { name, say, mask } = options;
  const entry = filledEntry(options);
  if (!takesLogin(entry)) {
    throw new UsageError(
      say(
        `${name} takes no log-in: that is for a server with a url and no Authorization header.`,
        `${name} 无需登录：只有配置了 url 且没有 Authorization 请求头的服务器才需要。`,
      ),
    );
  }
  const listener = createServer();
  function fail(error: unknown): never {
    listener.close();
    const why = oneLine(mask(messageOf(error)), 500);
    const advice = /regist/i.test(why)
      ? say(
          " If its makers gave you a client id, set oauth.clientId.",
          "如果对方提供了客户端 ID，请设置 oauth.clientId。",
        )
      : "";
    throw new Error(say(`Could not log in to ${name}. `, `无法登录 ${name}。`) + why + advice);
  }

  await once(listener.listen(entry.oauth?.callbackPort ?? 0, "127.0.0.1"), "listening").catch(fail);
  const redirectUri = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
  const grant = await requestGrant(entry, redirectUri, options).catch(fail);

  let answered: (answer: URLSearchParams) => void;
  const answer = new Promise<URLSearchParams>((resolve) => {
    answered = resolve;
  });
  const done = abortable(answer, deadline(LOGIN_MINUTES * 60_000, signal))
    .catch(() => Promise.reject(say("It was not finished in time.", "没有及时完成登录。")))
    .then((params) => (params.has("code") ? grant.redeem(params) : Promise.reject(refusalIn(params, options))))
    .then(() => void listener.close(), fail);
  const outcome = done.then(
    () => say("You are logged in. You can close this tab.", "已登录，可以关闭此页面。"),
    messageOf,
  );

  const paste = (address: string): void => answered(answerIn(address, grant, options));
  listener.on("request", async ({ url = "" }, response) => {
    response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("connection", "close");
    try {
      paste(url);
      response.end(await outcome);
    } catch (error) {
      response.writeHead(400).end(messageOf(error));
    }
  });
  // Neither a log-in that was left open nor a browser's spare connections may keep the process from ending.
  listener.unref().on("connection", (socket) => socket.unref());
  return { url: grant.url.href, paste, done };
}

/** Any page can send a browser to our port, with a code for someone else's account. Only ours knows the `state`. */
function answerIn(address: string, { state }: Grant, { say }: ServerOptions): URLSearchParams {
  const params = new URLSearchParams(/\?([^#\s]*)/.exec(address)?.[1]);
  if (params.get("state") === state && (params.has("code") || params.has("error"))) return params;
  throw new UsageError(
    say(
      "That address does not answer this log-in: it has no code, or another state.",
      "这个地址不是本次登录的结果：其中没有 code，或者 state 不符。",
    ),
  );
}

function refusalIn(params: URLSearchParams, { say }: ServerOptions): string {
  return say("It was refused: ", "登录被拒绝：") + (params.get("error_description") ?? params.get("error"));
}
