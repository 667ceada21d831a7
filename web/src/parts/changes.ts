import { useEffect, useState } from "react";
import type { Change } from "../api.js";

/** The window's event for a list of changes. An empty list means that anything may have changed. */
const CHANGED = "changed";

/**
 * A stamp that changes whenever the server reports a change to `topic`, in one thread or in any, and after the page
 * has reconnected. Give it to `useApi` or `useLoad`, which then load again. `files` are those of a thread's folders,
 * and so change with every step that it takes.
 */
export function useChanges(topic: Change["topic"], thread?: string): string {
  const [round, setRound] = useState(0);
  useEffect(() => {
    const concerns = (change: Change): boolean =>
      change.topic === topic && (!thread || !change.thread || change.thread === thread);
    function look(event: Event): void {
      const { detail } = event as CustomEvent<Change[]>;
      if (detail.length === 0 || detail.some(concerns)) setRound((last) => last + 1);
    }
    addEventListener(CHANGED, look);
    return () => removeEventListener(CHANGED, look);
  }, [topic, thread]);
  return String(round);
}

export function tellChanges(changes: Change[]): void {
  dispatchEvent(new CustomEvent(CHANGED, { detail: changes }));
}

/** For what this page did itself, which should show before the server reports it. */
export function threadChanged(thread: string): void {
  tellChanges((["threads", "requests", "files"] as const).map((topic) => ({ topic, thread })));
}
