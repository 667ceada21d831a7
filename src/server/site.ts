import { type AgentOptions, assembleAgent } from "../agent.js";
import type { Channel } from "../chat-apps/contract.js";
import { postgresOf } from "../config/cluster.js";
import type { Settings } from "../config/settings.js";
import { footingOf } from "../runs/agent.js";
import { LocalQueue } from "../runs/queue/local.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Workbench } from "../runs/queue/work.js";
import { keepSchedules } from "../runs/schedules/clock.js";
import { publisher } from "./langgraph/wire.js";
import type { Site } from "./route.js";

export interface OpenSite extends Site {
  /** Takes up what a crash left, and starts the schedules and the chat channels. */
  start(): Promise<void>;
  channel(name: string): Channel | undefined;
  close(): Promise<void>;
}

/** The agent, with all that works on it in the background. */
export async function openSite(
  settings: Settings,
  options: AgentOptions,
  report: (problem: unknown) => void,
): Promise<OpenSite> {
  const agent = await assembleAgent(options, { metrics: true });
  const base = { ...footingOf(agent), threads: agent.threads };
  const queue = await openQueue({ ...base, publisher }, settings).catch(async (error) => {
    await agent.close();
    throw error;
  });
  const stop = new AbortController();
  const running: Promise<unknown>[] = [];
  let channels = new Map<string, Channel>();
  return {
    ...base,
    queue,
    settings,
    channel: (name) => channels.get(name),
    async start() {
      await queue.recover();
      running.push(keepSchedules(base.runner, queue, stop.signal, report));
      if (Object.keys(settings.config.channels).length === 0) return;
      const { startChannels } = await import("../channels/index.js");
      const { open, stopped } = await startChannels({ ...base, queue, report }, settings.config.channels, stop.signal);
      channels = open;
      running.push(stopped);
    },
    async close() {
      stop.abort();
      await Promise.all(running);
      await queue.close();
      await agent.close();
    },
  };
}

async function openQueue(bench: Workbench, { env, config }: Settings): Promise<Queue> {
  const postgres = postgresOf(env, config.cluster);
  if (!postgres) return new LocalQueue(bench);
  const { ClusterQueue } = await import("../runs/cluster/queue.js");
  return new ClusterQueue(bench.runner, await (await import("../runs/cluster/bell.js")).openBell(postgres));
}
