import type { BaseMessage } from "@langchain/core/messages";
import { textOf } from "../../model/prompt.js";
import { planOf } from "../../tools/plan.js";
import { skillIn } from "../../tools/skills/read.js";
import { startsTurn } from "../turns.js";
import { applyCuts, bodyOf, bodyStart, type Cuts, headOf, indexOf, isRequest, snapshotAt } from "./cuts.js";
import { charactersFor, sizeOf } from "./tokens.js";

/** Shares of the room for messages. Each stage frees plenty, so that many steps pass before the next compaction. */
const SHARE = { recent: 0.25, older: 0.3, worthSummary: 0.1, lastReply: 0.5, skills: 0.4, vital: 0.6, clipped: 0.8 };
/** Characters of outdated page snapshots that may pile up before they all go. */
const SNAPSHOT_BATCH = 20_000;
/** What is left of a message that is clipped as far as it can be. */
const LEAST_TOKENS = 100;

type Summarize = (notes: string, messages: BaseMessage[]) => Promise<string>;

/** The cuts that bring the messages well within `room` tokens, the mildest first. */
export async function compact(messages: BaseMessage[], cuts: Cuts, room: number, summarize: Summarize): Promise<Cuts> {
  const start = bodyStart(messages, cuts);
  let recent = start + recentStart(bodyOf(messages, cuts), room * SHARE.recent);
  const made: Cuts = { clipped: {} };
  if (recent - 1 > indexOf(messages, cuts.pointersThrough)) made.pointersThrough = messages[recent - 1]?.id;

  const body = bodyOf(messages, { ...cuts, ...made });
  const over = sizeOf(headOf(messages, { ...cuts, ...made })) + sizeOf(body) > room;
  // Replies are never edited, as providers sign them. One that is too large can only be summarized.
  if (over && leastSize(body.slice(recent - start)) > room * SHARE.lastReply) {
    recent = messages.findLastIndex(({ id }) => id) + 1;
  }
  const through = messages[recent - 1]?.id;
  const kept = idsToKeep(messages, recent, room);
  const older = body.slice(0, recent - start).filter(({ id = "" }) => !kept.includes(id));
  if (through && sizeOf(older) > room * (over ? SHARE.worthSummary : SHARE.older)) {
    const whole = bodyOf(messages, { summary: cuts.summary, withheld: cuts.withheld }).slice(0, recent - start);
    made.summary = { text: await summarize(cuts.summary?.text ?? "", whole), through, kept };
  }
  return { ...made, clipped: clipping(messages, { ...cuts, ...made }, room) };
}

/** Drops all page snapshots but the newest, once enough have piled up to be worth a miss in the provider's cache. */
export function dropSnapshots(messages: BaseMessage[], cuts: Cuts): Cuts | undefined {
  const from = Math.max(
    indexOf(messages, cuts.snapshotsFrom),
    indexOf(messages, cuts.pointersThrough) + 1,
    bodyStart(messages, cuts),
  );
  const pages = messages.slice(from).filter((message) => snapshotAt(message) !== undefined);
  const newest = pages.pop();
  // The model has yet to see the results of its last reply.
  const unseen = messages.slice(messages.findLastIndex(({ type }) => type === "ai"));
  const seen = pages.filter((page) => !unseen.includes(page));
  const size = seen.reduce((sum, page) => sum + textOf(page).length - (snapshotAt(page) ?? 0), 0);
  return size > SNAPSHOT_BATCH ? { snapshotsFrom: (pages[seen.length] ?? newest)?.id } : undefined;
}

/** Where the messages that stay whole begin. They hold the newest request or reply, and no result without its call. */
function recentStart(body: BaseMessage[], budget: number): number {
  let start = body.length;
  let size = 0;
  for (const [index, message] of [...body.entries()].reverse()) {
    size += sizeOf([message]);
    if (size > budget && start < body.length) break;
    if (message.type !== "tool" && message.id && (index === 0 || body[index - 1]?.id)) start = index;
  }
  return start;
}

function leastSize(messages: BaseMessage[]): number {
  return messages.reduce(
    (sum, each) => sum + Math.min(sizeOf([each]), each.type === "ai" ? Infinity : LEAST_TOKENS),
    0,
  );
}

/**
 * The ids of the messages to keep beside a summary that ends before `end`: the skills read most lately, the plan, and the
 * current request with what has steered it.
 */
function idsToKeep(messages: BaseMessage[], end: number, room: number): string[] {
  const skills = new Map<string, BaseMessage>();
  for (const message of messages.toReversed()) {
    const skill = skillIn(message);
    if (!skill || skills.has(skill)) continue;
    if (skills.size === 0 || sizeOf([...skills.values(), message]) <= room * SHARE.skills) skills.set(skill, message);
  }
  const requests = messages.filter(isRequest);
  const wanted = [
    ...skills.values(),
    messages.findLast(planOf),
    ...requests.slice(Math.max(0, requests.findLastIndex(startsTurn))),
  ];
  return wanted.flatMap((message) => (message?.id && indexOf(messages, message.id) < end ? message.id : []));
}

/**
 * The last resort: cuts the middle out of the largest messages. The request and skills are spared where they can be.
 */
function clipping(messages: BaseMessage[], cuts: Cuts, room: number): Record<string, number> {
  const sent = applyCuts(messages, cuts);
  if (sizeOf(sent) <= room) return {};
  const vitalIds = idsToKeep(messages, messages.length, room);
  const vital = sent.filter(({ id = "" }) => vitalIds.includes(id));
  const spared = sizeOf(vital) <= room * SHARE.vital ? vital : [];
  const candidates = sent.filter((message) => message.id && message.type !== "ai" && !spared.includes(message));

  // The smallest come first, and leave what they do not need of an even share to the rest.
  let left = room * SHARE.clipped - (sizeOf(sent) - sizeOf(candidates));
  const clipped: Record<string, number> = {};
  for (const [index, message] of candidates.sort((a, b) => sizeOf([a]) - sizeOf([b])).entries()) {
    const share = Math.max(left / (candidates.length - index), LEAST_TOKENS);
    const size = sizeOf([message]);
    if (size > share) clipped[message.id ?? ""] = charactersFor(textOf(message), share - LEAST_TOKENS / 2);
    left -= Math.min(size, share);
  }
  return clipped;
}

/**
 * What to leave out next, after a content filter refused the request. It never says which part, so the suspects are
 * what it had not seen before. Older history goes only when the user has written again and is still refused.
 */
export function withhold(messages: BaseMessage[], cuts: Cuts): Cuts | undefined {
  const request = messages.findLastIndex(isRequest);
  // A reply that a hook made names no model, and is no sign that the filter passed what came before it.
  const unseen = messages.findLastIndex(({ response_metadata }) => "model_name" in response_metadata) + 1;
  const suspects = (from: number, types: string[]): string[] =>
    messages
      .slice(from)
      .filter((message) => message !== messages[request] && types.includes(message.type))
      .flatMap(({ id }) => (id && !cuts.withheld?.includes(id) ? id : []));

  const fresh = suspects(unseen, ["tool", "human"]);
  if (fresh.length > 0) return { withheld: fresh };
  if (request <= unseen) return undefined;
  const results = suspects(bodyStart(messages, cuts), ["tool"]);
  if (results.length > 0) return { withheld: results };
  const through = messages[request - 1]?.id;
  if (!through || through === cuts.summary?.through) return undefined;
  return { summary: { text: "(Withheld: the model provider's content filter refused it.)", through, kept: [] } };
}
