import { type ReactNode, useEffect, useState } from "react";
import type { Approval } from "../api.js";
import { ApprovalCard } from "./approval-card.js";
import { useCards } from "./use-cards.js";

/** The cards at the end of a conversation. They go together once all are answered, except where an answer came late. */
export function ThreadRequests({ approvals, onAnswered }: { approvals: Approval[]; onAnswered(): void }): ReactNode {
  const { cards, forget } = useCards(approvals);
  // An answer that is on its way may yet turn out to be late.
  const [pinned, setPinned] = useState<string[]>([]);
  useEffect(() => {
    const open = new Set(cards.filter(({ gone }) => !gone).map(({ reply }) => reply));
    forget(({ key, reply }) => !pinned.includes(key) && !open.has(reply));
  });
  return cards.map((card) => (
    <ApprovalCard
      key={card.key}
      card={card}
      onAnswered={onAnswered}
      onPin={(pin) => setPinned((keys) => (pin ? [...keys, card.key] : keys.filter((key) => key !== card.key)))}
    />
  ));
}
