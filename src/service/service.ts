// The service is all that a front end knows of the agent. It checks the caller's rights, and hides the store and the runner.
import { type AgentOptions, createAgent } from "../agent.js";
import type { Rules } from "../approval/rulebook.js";
import type { Say } from "../base/text.js";
import { runnerOf } from "../runs/agent.js";
import type { PendingRequest, ThreadDetails } from "../runs/types.js";
import type { AuditEntry } from "../store/ledger.js";
import { Access, type Caller, NotFoundError } from "./access.js";
import type { Explanation } from "./explain.js";
import type { Schedule } from "./schedules.js";
import { type ThreadService, threadService } from "./threads.js";
import { type UserService, userService } from "./users.js";

/** A request that waits for a person, with what a list of them shows. */
export interface Approval extends PendingRequest {
  thread: string;
  /** The thread's title. */
  title: string;
  /** The rules that `remember` would add. */
  offers: string[];
}

/** What one caller can do. A process that stays up offers more: see `ServerService`. */
export interface Service {
  caller: Caller;
  /** Where the caller's new threads work. */
  workspace: string;
  say: Say;
  /** Throws `ForbiddenError` unless the caller is at least this, for what a front end does without the service. */
  require(least: "operator" | "person"): void;
  threads: ThreadService;
  approvals: {
    /** The requests that wait, on all of the caller's threads. */
    list(): Promise<Approval[]>;
  };
  schedules: {
    /** The soonest first. */
    list(): Promise<Schedule[]>;
    remove(id: string): Promise<void>;
  };
  /** The home's approval rules, with a thread's own where one is named. They are the operator's. */
  rules: {
    list(thread?: string): Promise<{ rules: Rules; file: string }>;
    /** Whether there was such a rule. */
    remove(rule: string, thread?: string): Promise<boolean>;
    explain(command: string, thread?: string): Promise<Explanation>;
  };
  /** The calls that had effects, oldest first: one thread's or, for the operator, all. */
  audit(thread?: string): Promise<AuditEntry[]>;
  users: UserService;
  /** Throws if the database is damaged or cannot be written. It is the operator's. */
  checkStorage(): Promise<void>;
}

/** Opens an agent, and gives the operator's service on it. */
export async function openService(options: AgentOptions): Promise<{ service: Service; close(): Promise<void> }> {
  const agent = await createAgent(options);
  return { service: createService(await Access.of(runnerOf(agent), { role: "operator" })), close: agent.close };
}

export function createService(access: Access): Service {
  const { runner, caller, workspace } = access;
  const threads = threadService(access);
  return {
    caller,
    workspace,
    say: runner.say,
    require: (least) => access.require(least),
    threads,
    approvals: {
      async list() {
        const waiting = (await threads.list()).filter(({ status }) => status === "waiting");
        return (await Promise.all(waiting.map(({ thread }) => threads.get(thread)))).flatMap(approvalsOf);
      },
    },
    schedules: scheduleService(access),
    rules: ruleService(access),
    async audit(thread) {
      if (thread) await access.thread(thread);
      else access.require("operator");
      return runner.store.ledger.audit(thread);
    },
    users: userService(access),
    async checkStorage() {
      access.require("operator");
      const { db } = runner.store;
      await db.verify?.();
      await db.durably(db.sql.updateTable("format").set(({ ref }) => ({ version: ref("version") })));
    },
  };
}

export function approvalsOf({ thread, title, pending, offers }: ThreadDetails): Approval[] {
  return pending.map((request) => ({ ...request, thread, title, offers: offers[request.id] ?? [] }));
}

function scheduleService(access: Access): Service["schedules"] {
  const { store, say } = access.runner;
  return {
    async list() {
      access.require("person");
      return (await import("./schedules.js")).listSchedules({ store, say }, access.owner);
    },
    async remove(id) {
      access.require("person");
      if (await store.schedules.remove(id, access.owner)) return;
      throw new NotFoundError(say(`There is no schedule ${id}.`, `没有 ${id} 这个定时任务。`));
    },
  };
}

function ruleService(access: Access): Service["rules"] {
  const { resources } = access.runner;
  const { rulebook } = resources;
  return {
    async list(thread) {
      access.require("operator");
      return { rules: await rulebook.rules(thread), file: rulebook.file };
    },
    async remove(rule, thread) {
      access.require("operator");
      return rulebook.remove(rule, thread);
    },
    async explain(command, thread) {
      access.require("operator");
      return (await import("./explain.js")).explainCommand(resources, command, thread);
    },
  };
}
