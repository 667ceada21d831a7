// What the last turn, or one call, did to files, for a person to review.

import { UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { grantsIn, openCalls } from "../graph/conversation.js";
import type { AgentGraph } from "../graph/graph.js";
import { turnOf } from "../hooks/charges.js";
import { startsTurn } from "../hooks/turns.js";
import type { FileDiff } from "../store/snapshots/types.js";
import type { Store } from "../store/store.js";
import { configFor, type Position } from "./position.js";

/** A turn is known by the id of the message that began it. */
export function lastTurnId({ messages }: Pick<Position, "messages">): string {
  return messages.findLast(startsTurn)?.id ?? "";
}

/** Refuses if a turn is named and is not the last. */
export function requireLastTurn(turn: string | undefined, position: Pick<Position, "messages">, say: Say): void {
  if (turn === undefined || turn === lastTurnId(position)) return;
  const english = "That turn is no longer the thread's last, so nothing was done.";
  throw new UsageError(say(english, "那一轮已不是会话的最后一轮，因此未作改动。"));
}

/** The grants of the last turn's calls. Those of a step that waits, failed or was cancelled are in no message yet. */
export async function grantsOfTurn(
  { graph, store, isWorkflow }: { graph: AgentGraph; store: Store; isWorkflow: boolean },
  thread: string,
  position: Position,
): Promise<string[]> {
  const { ledger } = store;
  const turn = turnOf(position.messages);
  const grants = grantsIn(turn);
  if (position.pending.length === 0 && position.resumeWith === undefined) return grants;
  const open = isWorkflow ? (await graph.getState(configFor(thread))).tasks : openCalls(turn);
  for (const { id } of open) {
    const entries = [...(await ledger.entries(thread, id)), ...(await ledger.within(thread, id))];
    for (const { key, task, rewound } of entries) if (task && !rewound) grants.push(key);
  }
  return grants;
}

export async function callDiff({ ledger, snapshots }: Store, thread: string, call: string): Promise<FileDiff[]> {
  const last = (await ledger.entries(thread, call)).findLast(({ task, rewound }) => task && !rewound);
  return snapshots.diff(thread, { grants: last ? [last.key] : [] });
}
