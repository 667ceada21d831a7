import { type Channel, type Port, Refused } from "../chat-apps/contract.js";
import { CHAT_APPS } from "../chat-apps/index.js";
import { messageOf } from "../config/errors.js";
import type { Config } from "../config/settings.js";
import { pause, repeat } from "../runs/repeat.js";
import { Courier } from "./courier.js";
import type { Desk } from "./desk.js";
import { receive } from "./reception.js";

const PRUNE_MS = 3_600_000;

export interface Channels {
  /** Those that could be opened, by name. */
  open: Map<string, Channel>;
  /** Resolves when all have stopped. */
  stopped: Promise<unknown>;
}

/** Runs the channels that are set until `signal` aborts. One's failure is reported, and leaves the others running. */
export async function startChannels(
  base: Omit<Desk, "name" | "channel">,
  settings: Config["channels"],
  signal: AbortSignal,
): Promise<Channels> {
  const { inbox, chats, home } = base.store;
  const open = new Map<string, Channel>();
  const running: Promise<void>[] = [];
  for (const [name, app] of CHAT_APPS) {
    if (!settings[name]) continue;
    const report = (problem: unknown): void => base.report(`${name}: ${messageOf(problem)}`);
    const port: Port = {
      home,
      say: base.say,
      receive: (message) => inbox.add(name, message.id, JSON.stringify(message)),
      state: { get: () => chats.state(name), set: (value) => chats.setState(name, value) },
    };
    try {
      const channel = await app.connect(settings[name], port);
      open.set(name, channel);
      running.push(serve({ ...base, name, channel, report }, signal));
    } catch (error) {
      report(error);
    }
  }
  return { open, stopped: Promise.all(running) };
}

/** Of all the servers on one database, the one with the lock has the connection. The others wait to take over. */
function serve(desk: Desk, signal: AbortSignal): Promise<void> {
  const { store, name, report } = desk;
  const refused = new AbortController();
  const until = AbortSignal.any([signal, refused.signal]);
  return repeat(until, report, () =>
    store.locks.holding(["channel", name], until, async (held) => {
      const courier = new Courier(desk);
      const stay = (): Promise<void> =>
        connect(desk, courier, held).catch((error) => {
          if (!(error instanceof Refused)) throw error;
          report(error);
          refused.abort();
        });
      const prune = (): Promise<void> => store.inbox.prune().then(() => pause(PRUNE_MS, held));
      await Promise.all([receive(desk, courier, held), repeat(held, report, stay), repeat(held, report, prune)]);
    }),
  );
}

/** One connection. Letters go out only while it is open, so that none is refused for want of it. */
async function connect({ channel, say, report }: Desk, courier: Courier, held: AbortSignal): Promise<void> {
  const closed = new AbortController();
  let sending: Promise<void> | undefined;
  // A letter that is on its way gets its receipt first, or it would be sent again at the next start.
  const hangUp = (): void => void Promise.allSettled([sending]).then(() => closed.abort());
  held.addEventListener("abort", hangUp);
  try {
    await channel.listen(closed.signal, () => {
      if (!sending) report(say("connected", "已连接"));
      sending ??= courier.run(AbortSignal.any([held, closed.signal]));
    });
  } finally {
    held.removeEventListener("abort", hangUp);
    closed.abort();
    await sending;
  }
  throw new Error(say("The connection ended. Connecting again.", "连接已断开，正在重新连接。"));
}
