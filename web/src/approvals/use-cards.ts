import { useState } from "react";
import type { Approval } from "../api.js";

export interface Card {
  key: string;
  approval: Approval;
  /** It no longer waits. */
  gone: boolean;
  /** The same for all the requests of one reply. */
  reply: string;
  /** How many requests its reply made, as far as this page has seen. */
  ofReply: number;
}

const keyOf = ({ thread, id }: Approval): string => `${thread} ${id}`;
const replyOf = (approval: Approval): string => keyOf(approval).replace(/-\d+$/, "");

/** Cards that keep their places: a new request goes last, and one that is gone stays until `forget` removes it. */
export function useCards(waiting: Approval[]): { cards: Card[]; forget(which: (card: Card) => boolean): void } {
  const [known, setKnown] = useState<Approval[]>([]);
  const live = new Map(waiting.map((approval) => [keyOf(approval), approval]));
  const all = new Map([...known.map((approval) => [keyOf(approval), approval] as const), ...live]);
  if (all.size > known.length) setKnown([...all.values()]);

  const replies = Map.groupBy(all.values(), replyOf);
  const cards = [...all].map(([key, approval]) => {
    const reply = replyOf(approval);
    return { key, approval, gone: !live.has(key), reply, ofReply: replies.get(reply)?.length ?? 1 };
  });
  function forget(which: (card: Card) => boolean): void {
    const kept = cards.filter((card) => !card.gone || !which(card));
    if (kept.length < cards.length) setKnown(kept.map(({ approval }) => approval));
  }
  return { cards, forget };
}
