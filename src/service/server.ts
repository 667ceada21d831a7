import { inLanguage } from "../base/language.js";
import { postgresOf } from "../config/cluster.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { LocalQueue } from "../runs/queue/local.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import { Access, type Caller } from "./access.js";
import { queueFor } from "./caller-queue.js";
import { type ChatService, chatService } from "./chats.js";
import { type FileService, fileService } from "./files.js";
import { type GraphService, graphService } from "./graph.js";
import { deliverNotifications } from "./notifications.js";
import { type OverviewService, overviewService } from "./overview.js";
import { type PersonalService, personalService } from "./personal.js";
import { openReloadingAgent, type ServerAgentOptions } from "./reloading.js";
import { type RunService, runService } from "./runs.js";
import { runScheduler } from "./scheduler.js";
import { createService, type Service } from "./service.js";
import { type TaskService, taskService } from "./tasks.js";
import { Watcher } from "./watcher.js";

export { registerServer } from "../store/own-servers.js";

/** The service in a process that stays up, where runs are queued. The terminal does not load these parts. */
export interface ServerService extends Service {
  settings: Settings;
  runs: RunService;
  overview: OverviewService;
  tasks: TaskService;
  files: FileService;
  graph: GraphService;
  personal: PersonalService;
  /** Runs `change`, which writes the home's settings, one at a time. New runs then follow them. It is the operator's. */
  changeSettings(change: () => Promise<void>): Promise<void>;
  chats(channel: string): ChatService;
  /** In the text format of Prometheus. */
  metrics(): Promise<string>;
  /** The service with another caller's rights. Only the operator's can hand them out. */
  as(caller: Caller): Promise<ServerService>;
}

export interface OpenServerService {
  /** The operator's. */
  service: ServerService;
  /** Recovers the runs that a crash left, and starts to fire schedules and to send notifications. */
  start(onError: (error: unknown) => void): Promise<void>;
  /** Runs that this cuts short go on at the next start. */
  close(): Promise<void>;
}

export async function openServerService(settings: Settings, options: ServerAgentOptions): Promise<OpenServerService> {
  const agent = await openReloadingAgent(settings, options);
  const { runner } = agent;
  const queue = await openQueue(runner, settings).catch(async (error) => {
    await agent.close();
    throw error;
  });

  const stop = new AbortController();
  const watcher = new Watcher(runner, stop.signal);

  async function serviceFor(caller: Caller): Promise<ServerService> {
    const access = await Access.of(runner, caller);
    const service = createService(access);
    const own = queueFor(access, queue);
    return {
      ...service,
      settings,
      runs: runService(access, own, service.threads),
      overview: overviewService(access, watcher),
      tasks: taskService(access, own),
      // The keys change with the settings.
      get files() {
        return fileService(access, secretsOf(settings));
      },
      graph: graphService(access),
      personal: personalService(access),
      async changeSettings(change) {
        access.require("operator");
        const release = await runner.store.locks.lock([["config"]], "");
        await change().then(agent.reload).then(restartBackground).finally(release);
      },
      chats: (channel) => chatService(access, channel),
      async metrics() {
        access.require("operator");
        return (await runner.resources.metrics?.()) ?? "";
      },
      async as(other) {
        access.require("operator");
        return serviceFor(other);
      },
    };
  }

  let background: { stop: AbortController; stopped: Promise<unknown>; onError(error: unknown): void } | undefined;

  function startBackground(onError: (error: unknown) => void): void {
    const own = new AbortController();
    const signal = AbortSignal.any([own.signal, stop.signal]);
    const stopped = Promise.all([
      runScheduler(runner, queue, settings.config, signal, onError),
      deliverNotifications(runner.store, settings, signal, onError),
    ]);
    background = { stop: own, stopped, onError };
  }

  /** Both read the settings when they start, and go on from what is stored. */
  async function restartBackground(): Promise<void> {
    if (!background) return;
    const { stop, stopped, onError } = background;
    stop.abort();
    await stopped;
    inLanguage(undefined, () => startBackground(onError));
  }

  return {
    service: await serviceFor({ role: "operator" }),
    async start(onError) {
      await queue.recover();
      startBackground(onError);
    },
    async close() {
      stop.abort();
      await background?.stopped;
      await queue.close();
      await agent.close();
    },
  };
}

async function openQueue(runner: Runner, { env, config }: Settings): Promise<Queue> {
  const postgres = postgresOf(env, config.cluster);
  if (!postgres) return new LocalQueue(runner);
  const { ClusterQueue, openDispatcher } = await import("../runs/queue/cluster.js");
  return new ClusterQueue(runner, await openDispatcher(postgres));
}
