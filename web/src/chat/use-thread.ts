import { useEffect, useEffectEvent, useReducer, useState } from "react";
import { type AgentEvent, api, messageOf, Refusal, request, type ThreadView } from "../api.js";
import { type Entry, type LiveView, withEvent } from "./entries.js";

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
          const next = await api("GET /api/threads/:thread", { params: { thread }, query: {}, signal });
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

/** A run's events from its start, in the batches that they arrive in. `EventSource` cannot send the token. */
async function* eventsOf(thread: string, run: string, signal: AbortSignal): AsyncGenerator<AgentEvent[]> {
  const { body } = await request("GET /api/threads/:thread/runs/:run/events", { params: { thread, run }, signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader?.read(); piece?.done === false; piece = await reader?.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    // The data is JSON, and so always one line.
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}
