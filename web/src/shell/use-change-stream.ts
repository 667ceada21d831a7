// A browser allows six connections to a host, so its tabs share one stream: the tab that was shown last holds it and
// passes on what it hears. Web Locks would choose that tab, but a page that is served over plain HTTP has none.
import { useEffect, useState } from "react";
import { type Change, eventsIn, request } from "../api.js";
import { tellChanges } from "../parts/changes.js";

type News = { changes?: Change[]; lost?: boolean };
/** A tab takes the stream over, gives it up, or passes on news. */
type Message = { claim: number } | { left: true } | News;

const RETRY_MS = 1500;
/** The server sends a heartbeat every 15 seconds. Without any, the connection or the tab that holds it is dead. */
const SILENCE_MS = 40_000;

/** Feeds `useChanges`, and gives whether the connection is lost at the moment. */
export function useChangeStream(): boolean {
  const [lost, setLost] = useState(false);
  useEffect(() => {
    const tabs = new BroadcastChannel("changes");
    const unmounted = new AbortController();
    const { signal } = unmounted;
    let held: { claim: number; stop: AbortController } | undefined;
    let watchdog: number | undefined;

    function hear({ changes, lost = false }: News): void {
      clearTimeout(watchdog);
      watchdog = window.setTimeout(take, SILENCE_MS);
      setLost(lost);
      if (changes) tellChanges(changes);
    }

    function take(): void {
      held?.stop.abort();
      // Of two tabs that claim it in one millisecond, the fraction picks one.
      held = { claim: Date.now() + Math.random(), stop: new AbortController() };
      tabs.postMessage({ claim: held.claim });
      clearTimeout(watchdog);
      watchdog = window.setTimeout(take, SILENCE_MS);
      void listen(held.stop.signal, (news) => {
        tabs.postMessage(news);
        hear(news);
      });
    }

    function drop(): void {
      held?.stop.abort();
      held = undefined;
    }

    function leave(): void {
      if (held) tabs.postMessage({ left: true });
      drop();
    }

    tabs.onmessage = ({ data }: MessageEvent<Message>) => {
      if ("left" in data) take();
      else if (!("claim" in data)) hear(data);
      else if (held && data.claim > held.claim) drop();
    };
    const takeIfShown = (): unknown => document.hidden || held || take();
    document.addEventListener("visibilitychange", takeIfShown, { signal });
    addEventListener("pageshow", takeIfShown, { signal });
    addEventListener("pagehide", leave, { signal });
    take();
    return () => {
      unmounted.abort();
      clearTimeout(watchdog);
      leave();
      tabs.close();
    };
  }, []);
  return lost;
}

async function listen(signal: AbortSignal, tell: (news: News) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      for await (const lists of eventsIn<Change[]>(await request("GET /api/changes", { signal }))) {
        if (lists.length === 0) tell({});
        for (const changes of lists) tell({ changes });
      }
    } catch {
      if (!signal.aborted) tell({ lost: true });
    }
    await new Promise((wake) => setTimeout(wake, RETRY_MS));
  }
}
