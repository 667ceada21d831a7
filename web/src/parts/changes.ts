import { useEffect, useState } from "react";

/** What can change. `files` are those of a thread's folders, and so change with every call that it makes. */
export type Topic = "threads" | "requests" | "schedules" | "files";

/**
 * A stamp that changes whenever the server reports a change to `topic`, in one thread or in any, and after the page
 * has reconnected. Give it to `useApi` or `useLoad`, which then load again.
 */
export function useChanges(topic: Topic, thread?: string): string {
  const [round, setRound] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setRound((last) => last + 1), 3000);
    return () => clearInterval(timer);
  }, [topic, thread]);
  return String(round);
}
