import { mkdir, realpath } from "node:fs/promises";
import { UsageError } from "../base/errors.js";
import { ownerWorkspace } from "../base/files.js";
import { say } from "../base/language.js";
import type { Runner } from "../runs/runner.js";
import { OPERATOR } from "../store/audit.js";
import { newThreadId, type ThreadRow } from "../store/threads.js";

/**
 * Who is asking. The operator runs this home, and may do everything. A user reaches only the threads and schedules that
 * they own. An agent is a program with a user's name: it may send tasks, and nothing else. `name` is the `owner` of
 * their threads: a user's, a group chat's, or empty in the operator's own chats.
 */
export type Caller = { role: "operator" } | { role: "user" | "agent"; name: string };

/** It does not exist, or belongs to someone else. The caller is not told which. */
export class NotFoundError extends UsageError {}

export class ForbiddenError extends UsageError {}

/** The request was overtaken: the name is taken, or the approval was answered already. */
export class ConflictError extends UsageError {}

export class TooLargeError extends UsageError {}

/** What can be chosen when a thread is created. */
export type NewThread = Partial<Pick<ThreadRow, "id" | "metadata" | "channel" | "chat">>;

/** One caller's rights. Every operation of the service begins with one of these checks. */
export class Access {
  /** Whose threads and schedules the caller sees. It is undefined for the operator, who sees everyone's. */
  readonly owner: string | undefined;

  private constructor(
    readonly runner: Runner,
    readonly caller: Caller,
    /** Where the caller's new threads work. */
    readonly workspace: string,
    /** The caller's name, if they are a named user. */
    readonly user?: string,
  ) {
    this.owner = caller.role === "operator" ? undefined : caller.name;
  }

  static async of(runner: Runner, caller: Caller): Promise<Access> {
    if (caller.role === "operator" || !caller.name) return new Access(runner, caller, runner.resources.workspace);
    const { users, home } = runner.store;
    const user = await users.withOwner(caller.name);
    const folder = user?.workspace ?? ownerWorkspace(home, caller.name);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return new Access(runner, caller, await realpath(folder), user?.name);
  }

  /** A `person` is the operator or a user. */
  require(least: "operator" | "person"): void {
    const { role } = this.caller;
    if (least === "operator" && role !== "operator")
      throw new ForbiddenError(say("Only the operator's token may do this.", "只有管理员才能这样做。"));
    if (role === "agent")
      throw new ForbiddenError(say("An agent's token is for A2A alone.", "智能体的令牌只能用于 A2A。"));
  }

  async isRemoved(): Promise<boolean> {
    return !!this.owner && this.runner.store.users.isRemoved(this.owner);
  }

  /** A request may outlast its user, as one does whose body comes slowly. */
  async refuseIfRemoved(): Promise<void> {
    if (await this.isRemoved())
      throw new ForbiddenError(this.runner.say("This user was removed.", "这个用户已被删除。"));
  }

  /** Who the audit names. A group chat's members share its rights, so there it is whoever has the account `via`. */
  async nameInAudit(via: string): Promise<string> {
    if (!this.owner) return OPERATOR;
    if (this.user) return this.user;
    const { users } = this.runner.store;
    const member = (await users.senders()).find(({ channel, sender }) => via === `${channel}:${sender}`);
    if (member?.owner === "") return OPERATOR;
    return (member && (await users.withOwner(member.owner))?.name) ?? this.owner;
  }

  owns({ owner }: ThreadRow): boolean {
    return this.owner === undefined || this.owner === owner;
  }

  async findThread(id: string): Promise<ThreadRow | undefined> {
    this.require("person");
    await this.refuseIfRemoved();
    const row = await this.runner.store.threads.get(id);
    return row && this.owns(row) ? row : undefined;
  }

  async thread(id: string): Promise<ThreadRow> {
    const row = await this.findThread(id);
    if (row) return row;
    throw new NotFoundError(this.runner.say(`There is no thread ${id}.`, `没有 ${id} 这个会话。`));
  }

  /** The caller's thread of that id, which is created if there is none. Agents have threads too, for their tasks. */
  async openThread({ id = newThreadId(), ...fields }: NewThread): Promise<ThreadRow> {
    const { threads } = this.runner.store;
    const { workspace, owner } = this;
    await this.refuseIfRemoved();
    const row = (await threads.get(id)) ?? (await threads.touch({ ...fields, id, title: "", workspace, owner }));
    if (!this.owns(row)) throw new ConflictError(say(`The thread id ${id} is taken.`, `会话 ID ${id} 已被占用。`));
    return row;
  }
}
