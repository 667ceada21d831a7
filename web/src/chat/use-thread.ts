import { useEffect, useReducer, useRef, useState } from "react";
import { type AgentEvent, api, eventsIn, messageOf, Refusal, request, type ThreadView } from "../api.js";
import { threadChanged, useChanges } from "../parts/changes.js";
import { useReturns } from "../parts/use-returns.js";
import { type Entry, type LiveView, withEvent } from "./entries.js";

const RETRY_MS = 1500;
/** How many of a thread's last items are shown at first. */
const FIRST_ITEMS = 100;

interface Followed {
  view?: LiveView;
  problem?: string;
  reload(): void;
  showEarlier(): void;
}

/** A thread, kept up to date through its runs and whatever else changes it. */
export function useThread(thread: string): Followed {
  const [view, setView] = useState<LiveView>();
  const [problem, setProblem] = useState<string>();
  const [round, reload] = useReducer((last: number) => last + 1, 0);
  // Notices are not stored, and would otherwise vanish as their run ends.
  const [notices, setNotices] = useState<Entry[]>([]);
  // The first item on show stays the first as the thread grows, so that nothing is taken from under a reader.
  const from = useRef<number>(undefined);
  const wake = useRef(() => {});

  const stamp = `${useChanges("threads", thread)} ${useReturns()}`;
  // Before the effect below, so that the first load does not count as a change.
  useEffect(() => wake.current(), [stamp]);

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;

    async function watch(start: ThreadView, run: string): Promise<void> {
      let items: Entry[] = start.items;
      setNotices([]);
      const stream = await request("GET /api/threads/:thread/runs/:run/events", { params: { thread, run }, signal });
      for await (const events of eventsIn<AgentEvent>(stream)) {
        items = events.reduce(withEvent, items);
        setView({ ...start, items });
      }
      setNotices(items.filter((entry) => entry.type === "notice" && !entry.transient));
      threadChanged(thread);
    }

    async function follow(): Promise<void> {
      let watched: string | undefined;
      while (!signal.aborted) {
        const changed = new Promise<void>((resolve) => (wake.current = resolve));
        try {
          const query = { last: String(FIRST_ITEMS), from: from.current?.toString() };
          const next = await api("GET /api/threads/:thread", { params: { thread }, query, signal });
          from.current = next.earlier;
          setView(next);
          // A hidden tab leaves the browser's few connections to the others.
          if (!next.run || document.hidden) {
            await changed;
            continue;
          }
          await watch(next, next.run);
          // A stream that keeps ending before its run does is not asked for again at once.
          const again = watched === next.run;
          watched = next.run;
          if (!again) continue;
        } catch (error) {
          if (signal.aborted) return;
          setProblem(messageOf(error));
          if (error instanceof Refusal && error.status < 500) return setView(undefined);
        }
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }

    void follow();
    document.addEventListener("visibilitychange", reload, { signal });
    return () => stop.abort();
  }, [thread, round]);

  function showEarlier(): void {
    // Each step doubles what is shown, which keeps the total cost linear.
    if (view) from.current = Math.max(0, view.earlier - view.items.length);
    reload();
  }

  return {
    view: view && !view.run ? { ...view, items: [...view.items, ...notices] } : view,
    problem,
    reload,
    showEarlier,
  };
}
