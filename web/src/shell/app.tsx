import { type ReactNode, useEffect, useState } from "react";
import { api, keepToken, LOGGED_OUT, messageOf, Refusal, type Status } from "../api.js";
import { usePlace } from "../place.js";
import { say } from "../say.js";
import { Layout } from "./layout.js";
import { Login } from "./login.js";
import { Setup } from "./setup.js";
import "./shell.css";

type Entry = { status: Status } | { problem?: string };

/** Logs in, has a model set up, and then shows the rest. */
export function App(): ReactNode {
  const [entry, setEntry] = useState<Entry>();
  const { code } = usePlace();
  const [lastCode, setLastCode] = useState(code);
  if (code && code !== lastCode) setLastCode(code);

  useEffect(() => void enter(lastCode).then(setEntry), [lastCode]);
  useEffect(() => {
    const leave = (): void => setEntry((now) => (now && "status" in now ? {} : now));
    addEventListener(LOGGED_OUT, leave);
    return () => removeEventListener(LOGGED_OUT, leave);
  }, []);

  const show = (status: Status): void => setEntry({ status });
  if (!entry) return null;
  if (!("status" in entry)) return <Login problem={entry.problem} onDone={show} />;
  if (entry.status.model === null) return <Setup providers={entry.status.providers} onDone={show} />;
  return <Layout status={entry.status} />;
}

/** A spent link is no trouble to a browser that has the token already. */
async function enter(code: string | undefined): Promise<Entry> {
  let problem: string | undefined;
  if (code) {
    location.replace("#");
    await api("POST /login", { body: { code } }).then(
      ({ token }) => keepToken(token),
      (error) => (problem = error instanceof Refusal && error.status === 401 ? spent() : messageOf(error)),
    );
  }
  try {
    return { status: await api("GET /api/status", {}) };
  } catch (error) {
    return { problem: error instanceof Refusal && error.status === 401 ? problem : messageOf(error) };
  }
}

function spent(): string {
  return say("That link was used already, or is over an hour old.", "这个链接已经用过，或已超过一小时。");
}
