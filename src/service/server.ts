import { type AgentOptions, assembleAgent } from "../agent.js";
import { postgresOf } from "../config/cluster.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { runnerOf } from "../runs/agent.js";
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

export async function openServerService(settings: Settings, options: AgentOptions): Promise<OpenServerService> {
  const agent = await assembleAgent(options, { metrics: true });
  const runner = runnerOf(agent);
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
      files: fileService(access, secretsOf(settings)),
      graph: graphService(access),
      chats: (channel) => chatService(access, channel),
      async metrics() {
        access.require("operator");
        return (await agent.metrics?.()) ?? "";
      },
      async as(other) {
        access.require("operator");
        return serviceFor(other);
      },
    };
  }

  let background: Promise<unknown> | undefined;
  return {
    service: await serviceFor({ role: "operator" }),
    async start(onError) {
      await queue.recover();
      background = Promise.all([
        runScheduler(runner, queue, settings.config, stop.signal, onError),
        deliverNotifications(runner.store, settings, stop.signal, onError),
      ]);
    },
    async close() {
      stop.abort();
      await background;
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
