import { readdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../base/errors.js";
import { existingFolder, ownerFolder, ownerWorkspace } from "../base/files.js";
import { inputOf } from "../runs/queue/queue.js";
import type { Runner } from "../runs/runner.js";
import type { Store } from "../store/store.js";
import { PAIRING_MINUTES, type Sender, type User, type Users } from "../store/users.js";
import { type Access, type Caller, NotFoundError } from "./access.js";

/** Longer than a tool gets to stop. */
const STOP_WAIT_MS = 10_000;
const POLL_MS = 50;

/** Where a user's files are. */
export interface UserFolders {
  workspace: string;
  /** Holds their memory, rules and browser profile. */
  folder: string;
}

/** What a removed user leaves. */
export interface Removal extends UserFolders {
  /** Their ids, the latest first. */
  threads: string[];
  /** The threads whose runs were told to stop, and have not yet. */
  stillRunning: string[];
}

/** Who is let in. All of it is the operator's. Where a `name` may be empty, that stands for the operator's own chats. */
export interface UserService {
  list(): Promise<User[]>;
  /**
   * Creates or changes a user, and returns their new token. What is left out stays as it was. A new user whose name was
   * used before starts afresh, and `moved` says where.
   */
  add(name: string, options: { workspace?: string; agent?: boolean }): Promise<{ token: string; moved?: UserFolders }>;
  /** Shuts the user out and stops their runs, in every process. Their threads and files stay, for the operator alone. */
  remove(name: string): Promise<Removal>;
  /** Whose token this is. */
  authenticate(token: string): Promise<Caller | undefined>;
  /** The user's accounts in chat apps, each as `channel:sender`. */
  accounts(name: string): Promise<string[]>;
  /** A code that pairs whoever sends it to the bot with the user, once, within `minutes`. */
  pairingCode(name: string): Promise<{ code: string; minutes: number }>;
  /** Whether the user had an account in that chat app. */
  unpair(name: string, channel: string): Promise<boolean>;
}

export function userService(access: Access): UserService {
  const { store, say } = access.runner;

  function users(): Users {
    access.require("operator");
    return store.users;
  }

  async function named(name: string): Promise<User> {
    const user = await users().named(name);
    if (user) return user;
    throw new NotFoundError(say(`There is no user ${name}.`, `没有用户 ${name}。`));
  }

  async function sendersOf(name: string): Promise<Sender[]> {
    const owner = name && (await named(name)).owner;
    return (await users().senders()).filter((sender) => sender.owner === owner);
  }

  return {
    list: async () => users().list(),

    async add(name, { workspace: given, agent }) {
      const old = await users().named(name);
      const owner = old?.owner ?? (await unusedOwner(store, name));
      const workspace = given ? await existingFolder(given) : (old?.workspace ?? ownerWorkspace(store.home, owner));
      const token = await users().issue({ name, owner, workspace, agent: agent ?? old?.agent ?? false });
      return {
        token,
        moved: old || owner === name ? undefined : { workspace, folder: ownerFolder(store.home, owner) },
      };
    },

    async remove(name) {
      const user = await named(name);
      for (const sender of await sendersOf(name)) await users().unpair(sender);
      await users().remove(user);
      const threads = (await store.threads.list(user.owner)).map(({ id }) => id);
      const stillRunning = await stopRuns(access.runner, name, new Set(threads));
      return { workspace: user.workspace, folder: ownerFolder(store.home, user.owner), threads, stillRunning };
    },

    async authenticate(token) {
      const user = await users().withToken(token);
      return user && { role: user.agent ? "agent" : "user", name: user.owner };
    },

    accounts: async (name) => (await sendersOf(name)).map(({ channel, sender }) => `${channel}:${sender}`),

    async pairingCode(name) {
      const user = name ? await named(name) : undefined;
      if (user?.agent) throw new UsageError(say("Only a person can be paired.", "只有真人用户才能配对。"));
      return { code: await users().pairingCode(user?.owner ?? ""), minutes: PAIRING_MINUTES };
    },

    async unpair(name, channel) {
      const sender = (await sendersOf(name)).find((each) => each.channel === channel);
      if (sender) await users().unpair(sender);
      return sender !== undefined;
    },
  };
}

/**
 * The first of `name`, `name-2` and so on under which nothing is kept. Nothing of an earlier user's is moved, so their
 * threads go on pointing at their own files.
 */
async function unusedOwner({ users, threads, home }: Store, name: string): Promise<string> {
  const holdsFiles = async (folder: string): Promise<boolean> => (await readdir(folder).catch(() => [])).length > 0;
  for (let count = 1; ; count++) {
    const owner = count === 1 ? name : `${name}-${count}`;
    const isUsed =
      (await users.withOwner(owner)) ||
      (await users.isRemoved(owner)) ||
      // Version 0.1.0 kept no record of a removal, so only what the user left tells of it.
      (await threads.list(owner)).length > 0 ||
      (await holdsFiles(ownerFolder(home, owner))) ||
      (await holdsFiles(ownerWorkspace(home, owner)));
    if (!isUsed) return owner;
  }
}

/** Withdraws the runs on a user's threads, and those that they began in group chats. Returns the threads still running. */
async function stopRuns(runner: Runner, name: string, threads: Set<string>): Promise<string[]> {
  const { runs } = runner.store;
  const theirs = (await runs.unfinished()).filter((run) => threads.has(run.thread) || inputOf(run).user === name);
  await runs.withdraw(theirs.map(({ id }) => id));
  const deadline = Date.now() + STOP_WAIT_MS;
  for (;;) {
    const withdrawn = new Set(await runs.withdrawn());
    const running: string[] = [];
    // A run whose process has died stays withdrawn, and holds no lock.
    for (const { id, thread } of theirs)
      if (withdrawn.has(id) && (await runner.isRunning(thread))) running.push(thread);
    if (running.length === 0 || Date.now() > deadline) return running;
    await sleep(POLL_MS);
  }
}
