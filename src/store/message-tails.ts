import type { BaseMessage } from "@langchain/core/messages";
import { sql as raw } from "kysely";
import type { Database } from "./database.js";
import { decode } from "./messages.js";

const BATCH_LINKS = 100;

/** A chain's last link, or null for an empty list. */
type Head = string | null;
type Link = { key: string; parent: Head; id: string | null; body: string };

/** Gives what is left of two lists of messages without the beginning that they share. */
export type TailReader = (first: Head, second: Head) => Promise<[BaseMessage[], BaseMessage[]]>;

/** It reads chains from their ends, so its cost depends on how much two lists differ, and not on their length. */
export function tailReader(db: Database, thread: string): TailReader {
  const links = new Map<string, Link>();

  async function linkAt(key: string): Promise<Link> {
    if (!links.has(key)) for (const link of await lastLinks(db, thread, key)) links.set(link.key, link);
    const link = links.get(key);
    if (!link) throw new Error(`The database is damaged: a message of thread ${thread} is missing.`);
    return link;
  }

  return async (first, second) => {
    // The two walks take turns, until one comes to a link that the other has passed. At the latest that is null.
    const walks = [first, second].map((at) => ({ at, passed: [] as Link[] }));
    const reached = new Set([first]);
    let met = reached.has(second) ? second : undefined;
    reached.add(second);
    while (met === undefined) {
      for (const walk of walks) {
        if (walk.at === null || met !== undefined) continue;
        const link = await linkAt(walk.at);
        walk.passed.push(link);
        walk.at = link.parent;
        if (reached.has(walk.at)) met = walk.at;
        reached.add(walk.at);
      }
    }
    const [before = [], after = []] = walks.map(({ passed }) => {
      const shared = passed.findIndex(({ key }) => key === met);
      return (shared < 0 ? passed : passed.slice(0, shared)).reverse().map(({ body, id }) => decode(body, id));
    });
    return [before, after];
  };
}

function lastLinks({ sql }: Database, thread: string, head: string): Promise<Link[]> {
  return sql
    .withRecursive("chain(key, parent, message, id, depth)", (sql) => {
      const links = sql.selectFrom("links").select(["links.key", "links.parent", "links.message", "links.id"]);
      const ofThread = links.where("links.thread", "=", thread);
      const earlier = ofThread
        .innerJoin("chain", "chain.parent", "links.key")
        .select(raw<number>`chain.depth + 1`.as("depth"))
        .where(raw<boolean>`chain.depth < ${raw.lit(BATCH_LINKS)}`);
      return ofThread.select(raw<number>`1`.as("depth")).where("links.key", "=", head).unionAll(earlier);
    })
    .selectFrom("chain")
    .crossJoin("messages")
    .where("messages.thread", "=", thread)
    .whereRef("messages.key", "=", "chain.message")
    .select(["chain.key", "chain.parent", "chain.id", "messages.body"])
    .execute();
}
