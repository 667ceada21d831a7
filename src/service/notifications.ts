// Sends the outbox's notifications to the desktop and the webhook.
import { codeOf, messageOf, UsageError } from "../base/errors.js";
import { isWebAddress, webhookOf } from "../config/notify.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { fetchFor } from "../model/fetch.js";
import { showOnDesktop } from "../platform/desktop.js";
import { pause, repeat } from "../platform/repeat.js";
import { DESTINATIONS, type Destination, type Notification, newNotification } from "../store/notifications.js";
import type { Store } from "../store/store.js";

const POLL_MS = 1000;
const WEBHOOK_TIMEOUT_MS = 10_000;
const GIVE_UP_MS = 24 * 3_600_000;

/** Rejects with a `UsageError` where another try would end the same way. */
type Send = (notification: Notification) => Promise<void>;

const SENDERS: Record<Destination, (settings: Settings) => Send> = { desktop: desktopSender, webhook: webhookSender };

/** Runs until `signal` aborts. One server at a time sends to each destination, so one that is down holds up no other. */
export function deliverNotifications(
  { locks, notifications }: Store,
  settings: Settings,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<unknown> {
  const { say } = settings;

  async function sendNext(destination: Destination, send: Send, held: AbortSignal): Promise<void> {
    const notification = await notifications.next(destination);
    if (!notification) return pause(POLL_MS, held);
    await send(notification).catch((error) => {
      if (!(error instanceof UsageError) && Date.now() - Date.parse(notification.time) < GIVE_UP_MS) throw error;
      onError(say("A notification was not delivered. ", "有一条通知未能送达。") + messageOf(error));
    });
    await notifications.remove(destination, notification);
  }

  function deliver(destination: Destination): Promise<void> {
    const send = SENDERS[destination](settings);
    return repeat(signal, onError, () =>
      locks.holding(["notify", destination], signal, (held) =>
        repeat(held, onError, () => sendNext(destination, send, held)),
      ),
    );
  }

  return Promise.all(DESTINATIONS.filter((destination) => settings.config.notify[destination]).map(deliver));
}

/** Sends a notification at once, and only once. */
export function sendTest(destination: Destination, settings: Settings, text: string): Promise<void> {
  return SENDERS[destination](settings)(newNotification({ event: "test", title: settings.say("Test", "测试"), text }));
}

function desktopSender(settings: Settings): Send {
  const { say } = settings;
  return ({ title, text }) =>
    showOnDesktop(`Clawgraph · ${title}`, text, secretsOf(settings)).catch((error) => {
      if (codeOf(error) !== "ENOENT")
        throw new Error(say("The desktop refused: ", "桌面通知失败：") + messageOf(error));
      const english = "The program that shows notifications is missing. On Linux it is notify-send, from libnotify.";
      throw new UsageError(say(english, "缺少显示通知的程序。在 Linux 上需要 libnotify 中的 notify-send。"));
    });
}

/** No error quotes the address, which often holds a secret. */
function webhookSender({ config, env, say }: Settings): Send {
  const fetch = fetchFor(env);
  return async (notification) => {
    const address = webhookOf(config.notify, env) ?? "";
    if (!isWebAddress(address)) {
      const english = "notify.webhook is not an address. If it names a variable, set that in the home's .env.";
      throw new UsageError(say(english, "notify.webhook 不是有效的地址。如果它引用了变量，请在主目录的 .env 中设置。"));
    }
    const { origin, pathname, search, username, password } = new URL(address);
    const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
    const { ok, status, body } = await fetch(origin + pathname + search, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        ...((username || password) && { authorization: `Basic ${login}` }),
      },
      body: JSON.stringify(notification),
      redirect: "manual",
      signal: AbortSignal.timeout(WEBHOOK_TIMEOUT_MS),
    }).catch((error) => {
      if (error instanceof UsageError) throw error;
      const why = codeOf(error.cause) ?? error.name;
      throw new Error(say(`The webhook could not be reached (${why}).`, `无法连接 webhook（${why}）。`));
    });
    await body?.cancel();
    if (ok) return;
    const answered = say(`The webhook answered ${status}.`, `webhook 返回了 ${status}。`);
    if (status >= 500 || status === 408 || status === 429) throw new Error(answered);
    throw new UsageError(answered + (status < 400 ? say(" Redirects are not followed.", "不会跟随重定向。") : ""));
  };
}
