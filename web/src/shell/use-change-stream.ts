// A browser allows six connections to a host, so its tabs share one stream: the tab that was shown last holds it and
// passes on what it hears. Web Locks would choose that tab, but a page that is served over plain HTTP has none.
import { useEffect, useState } from "react";
import { type Change, eventsIn, request } from "../api.js";
import { tellChanges } from "../parts/changes.js";

type News = { changes?: Change[]; lost?: boolean };
/** A tab takes the stream over, gives it up, asks whether its holder is still there, or passes on news. */
type Message = { claim: number } | "left" | "ping" | "pong" | News;

const RETRY_MS = 1500;
/** A tab that is closed, frozen or killed may not get to say so. */
const PING_MS = 2000;
/** The server sends a heartbeat every 15 seconds. Without any, the connection is dead. */
const SILENCE_MS = 40_000;

/** Feeds `useChanges`, and gives whether the connection is lost at the moment. */
export function useChangeStream(): boolean {
  const [lost, setLost] = useState(false);
  useEffect(() => {
    const tabs = new BroadcastChannel("changes");
    const unmounted = new AbortController();
    const { signal } = unmounted;
    let held: { claim: number; stop: AbortController } | undefined;
    let heardAt = 0;
    let answered = true;

    function hear({ changes, lost = false }: News): void {
      heardAt = Date.now();
      setLost(lost);
      if (changes) tellChanges(changes);
    }

    function take(): void {
      held?.stop.abort();
      // Of two tabs that claim it in one millisecond, the fraction picks one.
      held = { claim: Date.now() + Math.random(), stop: new AbortController() };
      tabs.postMessage({ claim: held.claim });
      heardAt = Date.now();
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
      if (held) tabs.postMessage("left");
      drop();
    }

    tabs.onmessage = ({ data }: MessageEvent<Message>) => {
      if (data !== "ping") answered = true;
      if (data === "left") take();
      else if (data === "ping" && held) tabs.postMessage("pong");
      else if (typeof data === "string") return;
      else if (!("claim" in data)) hear(data);
      else if (held && data.claim > held.claim) drop();
    };
    const watchdog = setInterval(() => {
      if (held ? Date.now() - heardAt > SILENCE_MS : !answered) take();
      if (held) return;
      answered = false;
      tabs.postMessage("ping");
    }, PING_MS);
    const takeIfShown = (): unknown => document.hidden || held || take();
    document.addEventListener("visibilitychange", takeIfShown, { signal });
    addEventListener("pageshow", takeIfShown, { signal });
    addEventListener("pagehide", leave, { signal });
    take();
    return () => {
      unmounted.abort();
      clearInterval(watchdog);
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
