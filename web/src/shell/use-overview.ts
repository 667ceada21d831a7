import { useCallback, useEffect, useRef, useState } from "react";
import { type Approval, api, messageOf, type ThreadSummary } from "../api.js";

const POLL_MS = 3000;

export interface Overview {
  threads: ThreadSummary[];
  /** Absent until they are known. */
  approvals?: Approval[];
  problem?: string;
  refresh(): Promise<void>;
}

/** All threads and their requests. The terminal and chat apps change them too, so a page in view keeps asking. */
export function useOverview(): Overview {
  const [state, setState] = useState<Omit<Overview, "refresh">>({ threads: [] });
  const latest = useRef(0);

  const refresh = useCallback(async (): Promise<void> => {
    const mine = ++latest.current;
    const next = await load().catch((error) => ({ problem: messageOf(error) }));
    if (mine === latest.current) setState((old) => ({ ...old, problem: undefined, ...next }));
  }, []);

  useEffect(() => {
    let stopped = false;
    const look = async (): Promise<unknown> => document.hidden || refresh();
    async function poll(): Promise<void> {
      for (await refresh(); !stopped; await look()) await new Promise((wake) => setTimeout(wake, POLL_MS));
    }
    void poll();
    document.addEventListener("visibilitychange", look);
    return () => {
      stopped = true;
      document.removeEventListener("visibilitychange", look);
    };
  }, [refresh]);

  return { ...state, refresh };
}

async function load(): Promise<Pick<Overview, "threads" | "approvals">> {
  const threads = await api("GET /api/threads", {});
  const waiting = threads.some(({ status }) => status === "waiting");
  return { threads, approvals: waiting ? await api("GET /api/approvals", {}) : [] };
}
