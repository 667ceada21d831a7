// The service is all that a front end knows of the agent. It checks the caller's rights, and hides the store and the runner.
import { type AgentOptions, createAgent } from "../agent.js";
import type { Mode } from "../approval/modes.js";
import type { Rules } from "../approval/rulebook.js";
import { allowedUses } from "../approval/sandbox.js";
import type { Say } from "../base/text.js";
import { runnerOf } from "../runs/agent.js";
import type { PendingRequest, ThreadDetails } from "../runs/types.js";
import type { AuditEntry } from "../store/audit.js";
import { Access, type Caller } from "./access.js";
import type { Explanation } from "./explain.js";
import type { ScheduleService } from "./schedules.js";
import { type ThreadService, threadService } from "./threads.js";
import { type UserService, userService } from "./users.js";

/** A request that waits for a person, with what a list of them shows. */
export interface Approval extends PendingRequest {
  thread: string;
  /** The thread's title. */
  title: string;
  /** The rules that `remember` would add. */
  offers: string[];
  /** The caller may not approve it, as only the operator can. */
  rejectOnly?: boolean;
}

/** What one caller can do. A process that stays up offers more: see `ServerService`. */
export interface Service {
  caller: Caller;
  /** The caller's name, if they are a named user. */
  user?: string;
  /** Whether the caller has been removed since they were let in. */
  isRemoved(): Promise<boolean>;
  /** Where the caller's new threads work. */
  workspace: string;
  say: Say;
  /** Throws `ForbiddenError` unless the caller is at least this, for what a front end does without the service. */
  require(least: "operator" | "person"): void;
  threads: ThreadService;
  approvals: {
    /** The requests that wait, on all of the caller's threads. */
    list(): Promise<Approval[]>;
    /** What runs without asking in one of the caller's threads, or in a new one. */
    mode(thread?: string): Promise<Mode>;
  };
  /** Loaded on first use. */
  schedules(): Promise<ScheduleService>;
  /** The home's approval rules, with a thread's own where one is named. They are the operator's. */
  rules: {
    list(thread?: string): Promise<{ rules: Rules; file: string; warnings: string[] }>;
    /** Whether there was such a rule. */
    remove(rule: string, thread?: string): Promise<boolean>;
    explain(command: string, thread?: string): Promise<Explanation>;
  };
  /** The calls that had effects, oldest first: one thread's or, for the operator, all, with deleted threads'. */
  audit(thread?: string): Promise<AuditEntry[]>;
  /** Erases the audit that was kept of a deleted thread, and returns how many calls it held. It is the operator's. */
  eraseAudit(thread: string): Promise<number>;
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
    user: access.user,
    isRemoved: () => access.isRemoved(),
    workspace,
    say: runner.say,
    require: (least) => access.require(least),
    threads,
    approvals: {
      async list() {
        const waiting = (await threads.list()).filter(({ status }) => status === "waiting");
        return (await Promise.all(waiting.map(({ thread }) => threads.get(thread)))).flatMap((details) =>
          approvalsOf(details, caller),
        );
      },
      async mode(thread) {
        const { approval, rulebook } = runner.resources;
        const row = thread === undefined ? undefined : await access.findThread(thread);
        const rules = await rulebook.of(row?.owner ?? access.owner ?? "").rules(row?.id);
        return { auto: approval === "auto", sandbox: allowedUses(approval, rules) };
      },
    },
    schedules: async () => (await import("./schedules.js")).scheduleService(access),
    rules: ruleService(access),
    audit: (thread) => auditOf(access, thread),
    async eraseAudit(thread) {
      access.require("operator");
      return runner.store.audit.erase(thread);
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

export function approvalsOf(
  { thread, title, pending, offers }: Pick<ThreadDetails, "thread" | "title" | "pending" | "offers">,
  caller: Caller,
): Approval[] {
  return pending.map((request) => ({
    ...request,
    thread,
    title,
    offers: offers[request.id] ?? [],
    ...(request.operatorOnly && caller.role !== "operator" && { rejectOnly: true }),
  }));
}

async function auditOf(access: Access, thread?: string): Promise<AuditEntry[]> {
  const { audit } = access.runner.store;
  if (!thread) access.require("operator");
  // Anyone may take a deleted thread's id, so what was kept under it is for the operator alone.
  const kept = access.caller.role === "operator" ? await audit.ofDeletedThreads(thread) : [];
  if (thread && kept.length === 0) await access.thread(thread);
  return [...kept, ...(await audit.ofThreads(thread))].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
}

function ruleService(access: Access): Service["rules"] {
  const { resources } = access.runner;
  const { rulebook } = resources;
  return {
    async list(thread) {
      access.require("operator");
      const rules = await rulebook.rules(thread);
      return { rules, file: rulebook.file, warnings: resources.checkRules(rules) };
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
