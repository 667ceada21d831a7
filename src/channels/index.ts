import { messageOf } from "../base/errors.js";
import { type Channel, LoggedOut, type Port, Refused, Throttled } from "../chat-apps/contract.js";
import { CHAT_APPS } from "../chat-apps/index.js";
import { pause, repeat } from "../platform/repeat.js";
import type { ServerService } from "../service/types.js";
import type { ChannelContext } from "./context.js";
import { processInbox } from "./inbox.js";
import { networkFor } from "./network.js";
import { OutboxSender } from "./outbox.js";

const PRUNE_MS = 3_600_000;

export interface Channels {
  /** Those that could be opened, by name. */
  open: Map<string, Channel>;
  /** Resolves when all have stopped. */
  stopped: Promise<unknown>;
}

/** Runs the channels that are set until `signal` aborts. One's failure is reported, and leaves the others running. */
export async function startChannels(
  service: ServerService,
  onNews: (news: unknown) => void,
  signal: AbortSignal,
): Promise<Channels> {
  const { home, say, config, env } = service.settings;
  const open = new Map<string, Channel>();
  const running: Promise<void>[] = [];
  for (const [name, app] of CHAT_APPS) {
    if (!config.channels[name]) continue;
    const report = (problem: unknown): void => onNews(`${name}: ${messageOf(problem)}`);
    const chats = service.chats(name);
    const port: Port = {
      home,
      say,
      network: networkFor(env),
      receive: (message) => chats.inbox.add(message.id, JSON.stringify(message)),
      state: chats.state,
    };
    try {
      const channel = await app.connect(config.channels[name], port);
      open.set(name, channel);
      running.push(serve({ name, channel, chats, say, report }, service, signal));
    } catch (error) {
      report(error);
    }
  }
  return { open, stopped: Promise.all(running) };
}

/** Of all the servers on one database, the one with the lock has the connection. The others wait to take over. */
function serve(context: ChannelContext, service: ServerService, signal: AbortSignal): Promise<void> {
  const { name, chats, report } = context;
  const refused = new AbortController();
  const until = AbortSignal.any([signal, refused.signal]);

  /** Stops the channel until the next start, and says why once. A service's log is seldom read, so a chat hears too. */
  async function stop(error: Refused): Promise<void> {
    if (refused.signal.aborted) return;
    refused.abort();
    report(error);
    if (error instanceof LoggedOut) await chats.tellOperator(`${name}: ${error.message}`).catch(report);
  }

  return repeat(until, report, () =>
    chats.exclusively(until, async (held) => {
      const sender = new OutboxSender(context, stop);
      const stayConnected = (): Promise<void> =>
        connect(context, sender, held).catch((error) => {
          if (error instanceof Throttled) return pause(error.ms, held);
          return error instanceof Refused ? stop(error) : Promise.reject(error);
        });
      const prune = (): Promise<void> => chats.inbox.prune().then(() => pause(PRUNE_MS, held));
      await Promise.all([
        processInbox(context, service, sender, held),
        repeat(held, report, stayConnected),
        repeat(held, report, prune),
      ]);
    }),
  );
}

/** One connection. Messages go out only while it is open, so that none is refused for want of it. */
async function connect(
  { channel, say, report }: ChannelContext,
  sender: OutboxSender,
  held: AbortSignal,
): Promise<void> {
  const closed = new AbortController();
  let sending: Promise<void> | undefined;
  // A message that is being sent waits for the platform's confirmation first, or it would be sent again at the next start.
  const disconnect = (): void => void Promise.allSettled([sending]).then(() => closed.abort());
  held.addEventListener("abort", disconnect);
  try {
    await channel.listen(closed.signal, () => {
      if (!sending) report(say("connected", "已连接"));
      sending ??= sender.run(AbortSignal.any([held, closed.signal]));
    });
  } finally {
    held.removeEventListener("abort", disconnect);
    closed.abort();
    await sending;
  }
  throw new Error(say("The connection ended. Connecting again.", "连接已断开，正在重新连接。"));
}
