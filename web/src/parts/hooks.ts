import { useEffect, useEffectEvent, useReducer, useRef, useState } from "react";
import { type Answer, api, type Input, type JsonRoute, messageOf } from "../api.js";

interface Loaded<T> {
  value?: T;
  problem?: string;
  reload(): void;
}

/**
 * Loads whenever `key` or `stamp` changes. A value stays on show while it is loaded again, but never for another key.
 * A new stamp waits for the load in progress, or a stream of changes would let no load finish.
 */
export function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>, stamp = ""): Loaded<T> {
  const [state, setState] = useState<{ key: string; value?: T; problem?: string }>();
  const [round, reload] = useReducer((last: number) => last + 1, 0);
  const loadLatest = useEffectEvent(load);
  const wake = useRef(() => {});
  useEffect(() => wake.current(), [stamp]);
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    async function follow(): Promise<void> {
      while (!signal.aborted) {
        const changed = new Promise<void>((resolve) => (wake.current = resolve));
        const next = await loadLatest(signal).then(
          (value) => ({ key, value }),
          (error) => ({ key, problem: messageOf(error) }),
        );
        if (!signal.aborted) setState(next);
        await changed;
      }
    }
    void follow();
    return () => stop.abort();
  }, [key, round]);
  return { ...(state?.key === key && state), reload };
}

/** Loads a route's answer. */
export function useApi<At extends JsonRoute>(at: At, input: Input<At>, stamp?: string): Loaded<Answer<At>> {
  return useLoad(JSON.stringify([at, input]), (signal) => api(at, { ...input, signal }), stamp);
}

const TYPING_MS = 200;

/** A search and how many of its results to load. It follows `typed` once the typing pauses, from `firstPage` again. */
export function useSearch(
  typed: string,
  firstPage: number,
): { words: string; limit: number; setLimit(limit: number): void } {
  const [{ words, limit }, setQuery] = useState({ words: "", limit: firstPage });
  useEffect(() => {
    if (typed.trim() === words) return;
    const timer = setTimeout(setQuery, TYPING_MS, { words: typed.trim(), limit: firstPage });
    return () => clearTimeout(timer);
  }, [typed, words, firstPage]);
  return { words, limit, setLimit: (limit) => setQuery({ words, limit }) };
}

interface Action {
  busy: boolean;
  problem?: string;
  /** Does nothing while earlier work is under way. It never rejects: a failure becomes `problem`. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; problem?: string }>({ busy: false });
  const working = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (working.current) return;
    working.current = true;
    setState({ busy: true });
    const problem = await work().then(() => undefined, messageOf);
    working.current = false;
    setState({ busy: false, problem });
  }
  return { ...state, run };
}
