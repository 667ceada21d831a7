import { closeShownRequests, forgetShown } from "../runs/shown-requests.js";
import type { ChatRow, InboxEntry, NewShownRequest, OutboxEntry, ShownRequest } from "../store/chats.js";
import { digest } from "../store/digest.js";
import type { Access } from "./access.js";

/** A conversation in a chat app, with the thread that its messages go to. */
export type Chat = ChatRow;

/** What is stored for one chat app. It is the operator's: a sender's own rights come from `ServerService.as`. */
export interface ChatService {
  /** Waits until no other server has this channel, and keeps it while `work` runs. Its signal aborts if that is lost. */
  exclusively(signal: AbortSignal, work: (held: AbortSignal) => Promise<void>): Promise<void>;
  /** One text for the channel's own use, such as a cursor. */
  state: { get(): Promise<string | undefined>; set(value: string): Promise<void> };
  inbox: {
    /** A message whose id was added before is dropped. */
    add(id: string, body: string): Promise<void>;
    /** Oldest first. */
    unread(): Promise<InboxEntry[]>;
    markRead(entry: InboxEntry): Promise<void>;
    /** Forgets the ids of messages that are too old to be delivered again. */
    prune(): Promise<void>;
    /** The id for the run that a message starts, or undefined if it has started one already, before a crash. */
    newRunId(message: string): Promise<string | undefined>;
  };
  outbox: {
    post(chat: string, text: string): Promise<void>;
    /** The chats that have something to be sent. */
    chats(): Promise<string[]>;
    next(chat: string): Promise<OutboxEntry | undefined>;
    /** Records that one more of the message's parts is sent. */
    advance(entry: OutboxEntry): Promise<void>;
    remove(entry: OutboxEntry): Promise<void>;
  };
  /** Posts to the chat that the operator used last in any other app, if there is one. */
  tellOperator(text: string): Promise<void>;
  get(chat: string): Promise<Chat | undefined>;
  /** Records that a chat was heard from. Without a new handle, it keeps the old one. */
  touch(chat: string, group: boolean, handle?: string): Promise<Chat>;
  /** With `null`, the chat's next message starts a new thread. */
  setThread(chat: Chat, thread: string | null): Promise<void>;
  /** The name of the user that the sender is paired with, which is empty for the operator. */
  userOf(sender: string): Promise<string | undefined>;
  pair(code: string, sender: string): Promise<"paired" | "taken" | "unknown">;
  isWaiting(thread: string, request: string): Promise<boolean>;
  /** Records that a chat was shown a request whole, and so may answer it. */
  markShown(request: Omit<NewShownRequest, "channel">): Promise<void>;
  /** The requests that still wait, and that the chat had been shown by `time`: the owner's or, for the operator, anyone's. */
  shownRequests(chat: Chat, owner: string, time: number): Promise<ShownRequest[]>;
  /** Has the chat answer these requests with `decide`. Unless that throws, it cannot answer them again. */
  answer(requests: ShownRequest[], decide: () => Promise<unknown>): Promise<void>;
}

export function chatService(access: Access, channel: string): ChatService {
  access.require("operator");
  const { runner } = access;
  const { chats, inbox, outbox, locks, users, runs, threads } = runner.store;

  async function isWaiting(thread: string, request: string): Promise<boolean> {
    return (await runner.position(thread)).pending.some(({ id }) => id === request);
  }

  return {
    exclusively: (signal, work) => locks.holding(["channel", channel], signal, work),
    state: { get: () => chats.state(channel), set: (value) => chats.setState(channel, value) },
    inbox: {
      add: (id, body) => inbox.add(channel, id, body),
      unread: () => inbox.unread(channel),
      markRead: ({ place }) => inbox.markRead(place),
      prune: () => inbox.prune(),
      async newRunId(message) {
        const id = `${channel}-${digest(message)}`;
        return (await runs.get(id)) ? undefined : id;
      },
    },
    outbox: {
      post: (chat, text) => outbox.post({ channel, chat }, { type: "text", text }),
      chats: () => outbox.chatsWithMessages(channel),
      next: (chat) => outbox.next(channel, chat),
      advance: ({ place, parts }) => outbox.advance(place, parts + 1),
      remove: ({ place }) => outbox.remove(place),
    },
    async tellOperator(text) {
      const last = (await threads.list("")).find((row) => row.chat && row.channel !== channel);
      if (last) await outbox.post(last, { type: "text", text });
    },
    get: (chat) => chats.get(channel, chat),
    touch: (chat, group, handle) => chats.touch(channel, chat, group, handle),
    setThread: (chat, thread) => chats.setThread(chat, thread),
    userOf: (sender) => users.ownerOf(channel, sender),
    pair: (code, sender) => users.pair(code, channel, sender),
    isWaiting,

    async markShown(request) {
      await chats.show({ ...request, channel });
      // It may have been answered while it was being sent.
      await closeShownRequests(runner, request.thread);
    },

    async answer(requests, decide) {
      // Marked first, as the run may store the decisions before `decide` has returned.
      for (const shown of requests) await chats.setAnsweredHere(shown, true);
      try {
        await decide();
      } catch (error) {
        for (const shown of requests) await chats.setAnsweredHere(shown, false);
        throw error;
      }
      for (const shown of requests) await forgetShown(runner.store, shown);
    },

    async shownRequests(chat, owner, time) {
      const open: ShownRequest[] = [];
      for (const shown of await chats.shown(chat)) {
        if (!(await isWaiting(shown.thread, shown.request))) await closeShownRequests(runner, shown.thread);
        else if (shown.shown_at <= time && [(await runner.rowOf(shown.thread)).owner, ""].includes(owner))
          open.push(shown);
      }
      return open;
    },
  };
}
