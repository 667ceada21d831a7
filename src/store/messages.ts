import {
  AIMessage,
  BaseMessage,
  BaseMessageChunk,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { type Compilable, type OnConflictBuilder, type OnConflictDoNothingBuilder, type RawBuilder, sql } from "kysely";
import type { Database } from "./database.js";
import { digest } from "./digest.js";
import type { Tables } from "./schema.js";

type Link = Tables["links"];

/** Returns the list of messages whose last link is `head`. */
export type ChainReader = (head: string) => Promise<BaseMessage[]>;

interface Found {
  thread: string;
  title: string;
  updatedAt: number;
  message: BaseMessage;
}

/**
 * Stores each message once. A list of messages is a chain of links, identified by its last link (its head), so lists
 * with the same beginning share those links.
 */
export class MessageStore {
  /** The link that each message object was last stored or read under, so that a step encodes only what it added. */
  private readonly known = new WeakMap<BaseMessage, Link>();

  constructor(private readonly db: Database) {}

  /**
   * Stores a non-empty list and returns its head. With `unchanged`, the caller vouches that no message object was
   * modified since it was last stored or read.
   */
  async put(thread: string, messages: BaseMessage[], unchanged = false): Promise<string> {
    const { sql } = this.db;
    const queries: Compilable[] = [];
    const added = new Map<BaseMessage, Link>();
    let head: string | null = null;
    for (const message of messages) {
      let link = unchanged ? this.known.get(message) : undefined;
      if (link?.thread !== thread || link.parent !== head) {
        const body = encode(message);
        const key = digest(body);
        const id = message.id ?? null;
        const isStored = link?.thread === thread && link.message === key;
        link = { thread, key: digest(`${head} ${key} ${id}`), parent: head, message: key, id };
        added.set(message, link);
        if (!isStored) queries.push(sql.insertInto("messages").values({ thread, key, body }).onConflict(ignore));
        queries.push(sql.insertInto("links").values(link).onConflict(ignore));
      }
      head = link.key;
    }
    if (head === null) throw new Error("An empty list of messages has no head.");
    if (queries.length > 0) await this.db.atomically(queries);
    for (const [message, link] of added) this.known.set(message, link);
    return head;
  }

  /**
   * One reader decodes each message once, however many lists hold it. Readers share nothing with each other, because
   * LangGraph users edit the messages that they read.
   */
  reader(thread: string): ChainReader {
    const decoded = new Map<string, BaseMessage>();
    const prefixes = new Map<string, { list: BaseMessage[]; length: number }>();
    return async (head) => {
      const prefix = prefixes.get(head);
      if (prefix) return prefix.list.slice(0, prefix.length);
      const list: BaseMessage[] = [];
      for (const { body, ...link } of await this.chain(thread, head)) {
        const name = `${link.message} ${link.id ?? link.key}`;
        let message = decoded.get(name);
        if (!message) {
          message = decode(body, link.id);
          decoded.set(name, message);
          this.known.set(message, { thread, ...link });
        }
        prefixes.set(link.key, { list, length: list.push(message) });
      }
      return [...list];
    };
  }

  /**
   * Finds messages of the person or the model that hold all the words, in an owner's other threads, the latest thread
   * first.
   */
  async search(owner: string, except: string, words: string[], limit: number): Promise<Found[]> {
    const query = this.db.sql
      .selectFrom("threads")
      .innerJoin("messages", "messages.thread", "threads.id")
      .where("threads.owner", "=", owner)
      .where("threads.id", "!=", except)
      .where(maySay(words));
    const rows = query.select(["threads.id", "title", "updated_at", "body"]).orderBy("updated_at", "desc").limit(limit);
    return (await rows.execute()).map(({ id, title, updated_at, body }) => {
      return { thread: id, title, updatedAt: updated_at, message: decode(body, null) };
    });
  }

  /** By thread, the text of a message of the person or the model that says all the words, which are in lower case. */
  async saying(threads: string[], words: string[]): Promise<Map<string, string>> {
    // SQLite knows the capitals of ASCII alone, so a word with others is looked for only below.
    const plain = words.filter((word) => [...word].every((char) => char <= "z" || char === char.toUpperCase()));
    const rows = this.db.sql.selectFrom("messages").select(["thread", "body"]).where("thread", "in", threads);
    const found = new Map<string, string>();
    for (const { thread, body } of await rows.where(maySay(plain)).execute()) {
      if (found.has(thread)) continue;
      const { text } = decode(body, null);
      if (holdsAll(text, words)) found.set(thread, text);
    }
    return found;
  }

  private async chain(thread: string, head: string): Promise<(Omit<Link, "thread"> & { body: string })[]> {
    const rows = await this.db.sql
      .withRecursive("chain(key, parent, message, id)", (sql) => {
        const links = sql.selectFrom("links").select(["links.key", "links.parent", "links.message", "links.id"]);
        const ofThread = links.where("links.thread", "=", thread);
        return ofThread
          .where("links.key", "=", head)
          .unionAll(ofThread.innerJoin("chain", "chain.parent", "links.key"));
      })
      .selectFrom("chain")
      .crossJoin("messages")
      .where("messages.thread", "=", thread)
      .whereRef("messages.key", "=", "chain.message")
      .select(["chain.key", "chain.parent", "chain.message", "chain.id", "messages.body"])
      .execute();
    const byKey = new Map(rows.map((row) => [row.key, row]));
    const chain = [];
    for (let key: string | null = head; key !== null; ) {
      const row = byKey.get(key);
      if (!row) throw new Error(`The database is damaged: a message of thread ${thread} is missing.`);
      chain.push(row);
      key = row.parent;
    }
    return chain.reverse();
  }
}

export function holdsAll(text: string, words: string[]): boolean {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}

/**
 * The messages of the person or the model whose JSON holds the words. It is a scan, not an index of words: Chinese has
 * no spaces, and a trigram index misses words of two characters.
 */
function maySay(words: string[]): RawBuilder<boolean> {
  const holds = words.map((word) => {
    const pattern = `%${JSON.stringify(word).slice(1, -1).replace(/[!%_]/g, "!$&")}%`;
    return sql`lower(messages.body) like lower(${pattern}) escape '!'`;
  });
  const isSpoken = sql`(messages.body like '{"type":"human"%' or messages.body like '{"type":"ai"%')`;
  return sql`${sql.join([isSpoken, ...holds], sql` and `)}`;
}

function ignore<Table extends keyof Tables>(
  conflict: OnConflictBuilder<Tables, Table>,
): OnConflictDoNothingBuilder<Tables, Table> {
  return conflict.doNothing();
}

const CLASSES = { human: HumanMessage, ai: AIMessage, tool: ToolMessage, system: SystemMessage };
const PLAIN = new Set<unknown>(Object.values(CLASSES));

const OPTIONAL_FIELDS = [
  "name",
  "tool_calls",
  "invalid_tool_calls",
  "tool_call_id",
  "status",
  "artifact",
  "metadata",
  "additional_kwargs",
  "response_metadata",
  "usage_metadata",
];

/** Whether `encode` covers the value. Rarer kinds of message are left to LangGraph's own serializer. */
export function isStorable(value: unknown): value is BaseMessage {
  // This runs for every message at every step, so the usual case comes first.
  if (PLAIN.has(value?.constructor)) return true;
  return BaseMessage.isInstance(value) && value.type in CLASSES && !BaseMessageChunk.isInstance(value);
}

/** Input as the graph's reducer will read it: one message or many, as objects, pairs or strings. */
export function asMessages(input: unknown): unknown {
  try {
    return [input as BaseMessageLike[]].flat().map(coerceMessageLikeToMessage);
  } catch {
    return input; // It is for the reducer to say what is wrong with it.
  }
}

/** A message as JSON, without its id. The same message always gives the same text, also after `decode`. */
export function encode(message: BaseMessage): string {
  const fields: Record<string, unknown> = { type: message.type, content: message.content };
  for (const name of OPTIONAL_FIELDS) {
    const value = Reflect.get(message, name);
    if (value != null && (typeof value !== "object" || Object.keys(value).length > 0)) fields[name] = value;
  }
  return JSON.stringify(fields);
}

export function decode(body: string, id: string | null): BaseMessage {
  const { type, ...fields } = JSON.parse(body);
  return new CLASSES[type as keyof typeof CLASSES]({ ...fields, id: id ?? undefined });
}
