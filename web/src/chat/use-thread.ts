import { useEffect, useEffectEvent, useReducer, useState } from "react";
import { api, messageOf, Refusal, type ThreadView } from "../api.js";
import { type Entry, type LiveView, withEvent } from "./entries.js";
import { eventsOf } from "./events.js";

const RETRY_MS = 1500;

interface Followed {
  view?: LiveView;
  problem?: string;
  reload(): void;
}

/** A thread, kept up to date through its runs. A new `stamp` tells that someone else has changed it. */
export function useThread(thread: string, stamp: string, onRunEnd: () => void): Followed {
  const [view, setView] = useState<LiveView>();
  const [problem, setProblem] = useState<string>();
  const [round, reload] = useReducer((last: number) => last + 1, 0);
  // Notices are not stored, and would otherwise vanish as their run ends.
  const [notices, setNotices] = useState<Entry[]>([]);
  const ended = useEffectEvent(onRunEnd);
  const lookAgain = useEffectEvent(() => view?.run || reload());

  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;

    async function watch(start: ThreadView, run: string): Promise<void> {
      let items: Entry[] = start.items;
      setNotices([]);
      for await (const events of eventsOf(thread, run, signal)) {
        items = events.reduce(withEvent, items);
        setView({ ...start, items });
      }
      setNotices(items.filter(({ type }) => type === "notice"));
      ended();
    }

    async function follow(): Promise<void> {
      let watched: string | undefined;
      while (!signal.aborted) {
        try {
          const next = await api("GET /api/threads/:thread", { params: { thread }, signal });
          setView(next);
          if (next.status !== "running") return;
          if (next.run) {
            await watch(next, next.run);
            // A stream that keeps ending before its run does is not asked for again at once.
            const again = watched === next.run;
            watched = next.run;
            if (!again) continue;
          }
        } catch (error) {
          if (signal.aborted) return;
          setProblem(messageOf(error));
          if (error instanceof Refusal && error.status < 500) return setView(undefined);
        }
        await new Promise((wake) => setTimeout(wake, RETRY_MS));
      }
    }

    void follow();
    return () => stop.abort();
  }, [thread, round]);

  useEffect(() => {
    const look = (): void => void lookAgain();
    look();
    addEventListener("focus", look);
    return () => removeEventListener("focus", look);
  }, [stamp]);

  return { view: view && !view.run ? { ...view, items: [...view.items, ...notices] } : view, problem, reload };
}
