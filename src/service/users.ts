import { UsageError } from "../base/errors.js";
import { existingFolder, ownerWorkspace } from "../base/files.js";
import { PAIRING_MINUTES, type Sender, type User, type Users } from "../store/users.js";
import type { Access, Caller } from "./access.js";

/** Who is let in. All of it is the operator's. An `owner` is a user's name, or empty for the operator's own chats. */
export interface UserService {
  list(): Promise<User[]>;
  /** Creates or changes a user, and returns their new token. What is left out stays as it was. */
  add(name: string, options: { workspace?: string; agent?: boolean }): Promise<string>;
  /** Shuts the user out, everywhere. Their threads and files stay. */
  remove(name: string): Promise<void>;
  /** Whose token this is. */
  authenticate(token: string): Promise<Caller | undefined>;
  /** The owner's accounts in chat apps, each as `channel:sender`. */
  accounts(owner: string): Promise<string[]>;
  /** A code that pairs whoever sends it to the bot with the owner, once, within `minutes`. */
  pairingCode(owner: string): Promise<{ code: string; minutes: number }>;
  /** Whether the owner had an account in that chat app. */
  unpair(owner: string, channel: string): Promise<boolean>;
}

export function userService(access: Access): UserService {
  const { store, say } = access.runner;

  function users(): Users {
    access.require("operator");
    return store.users;
  }

  const sendersOf = async (owner: string): Promise<Sender[]> =>
    (await users().senders()).filter((sender) => sender.owner === owner);

  return {
    list: async () => users().list(),

    async add(name, { workspace, agent }) {
      const old = await users().named(name);
      const folder = workspace ? await existingFolder(workspace) : (old?.workspace ?? ownerWorkspace(store.home, name));
      return users().issue({ name, workspace: folder, agent: agent ?? old?.agent ?? false });
    },

    async remove(name) {
      for (const sender of await sendersOf(name)) await users().unpair(sender);
      await users().remove(name);
    },

    async authenticate(token) {
      const user = await users().withToken(token);
      return user && { role: user.agent ? "agent" : "user", name: user.name };
    },

    accounts: async (owner) => (await sendersOf(owner)).map(({ channel, sender }) => `${channel}:${sender}`),

    async pairingCode(owner) {
      if ((await users().named(owner))?.agent) {
        throw new UsageError(say("Only a person can be paired.", "只有真人用户才能配对。"));
      }
      return { code: await users().pairingCode(owner), minutes: PAIRING_MINUTES };
    },

    async unpair(owner, channel) {
      const sender = (await sendersOf(owner)).find((each) => each.channel === channel);
      if (sender) await users().unpair(sender);
      return sender !== undefined;
    },
  };
}
