import "./shell.css";
import { type ReactNode, useEffect, useState } from "react";
import { api, keepToken, LOGGED_OUT, messageOf, Refusal, type Status } from "../api.js";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { usePlace } from "../place.js";
import { say } from "../say.js";
import { FormPage } from "./form-page.js";
import { Layout } from "./layout.js";
import { Setup } from "./setup.js";

type Entry = { status: Status } | { problem?: string };

/** Logs in, has a model set up, and then shows the rest. */
export function App(): ReactNode {
  const [entry, setEntry] = useState<Entry>();
  const { code } = usePlace();
  const [lastCode, setLastCode] = useState(code);
  if (code && code !== lastCode) setLastCode(code);

  useEffect(() => void enter(lastCode).then(setEntry), [lastCode]);
  useEffect(() => {
    const listening = new AbortController();
    function leave(): void {
      // It holds drafts, which are not for whoever logs in next.
      sessionStorage.clear();
      setEntry((now) => (now && "status" in now ? {} : now));
    }
    // Tabs share the token, so logging in or out in one does so in all.
    const follow = ({ key }: StorageEvent): unknown => key === "token" && location.reload();
    addEventListener(LOGGED_OUT, leave, { signal: listening.signal });
    addEventListener("storage", follow, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const show = (status: Status): void => setEntry({ status });
  if (!entry) return null;
  if (!("status" in entry)) return <Login problem={entry.problem} onDone={show} />;
  if (entry.status.model === null) return <Setup providers={entry.status.providers} onDone={show} />;
  return <Layout key={entry.status.user} status={entry.status} />;
}

/** A link that was used already is no error in a browser that has the token. */
async function enter(code: string | undefined): Promise<Entry> {
  let problem: string | undefined;
  if (code) {
    location.replace("#");
    await api("POST /login", { body: { code } }).then(
      ({ token }) => keepToken(token),
      (error) => (problem = messageOf(error)),
    );
  }
  try {
    return { status: await api("GET /api/status", {}) };
  } catch (error) {
    return { problem: error instanceof Refusal && error.status === 401 ? problem : messageOf(error) };
  }
}

function Login({ problem, onDone }: { problem?: string; onDone(status: Status): void }): ReactNode {
  const [token, setToken] = useState("");
  const action = useAction();

  async function logIn(): Promise<void> {
    const wrong = new Error(say("That is not the token.", "令牌不正确。"));
    // An HTTP header can hold no other characters.
    if (!/^[ -~]+$/.test(token.trim())) throw wrong;
    keepToken(token.trim());
    await api("GET /api/status", {}).then(onDone, (error) => {
      throw error instanceof Refusal && error.status === 401 ? wrong : error;
    });
  }

  return (
    <FormPage title={say("Log in to Clawgraph", "登录 Clawgraph")} onSubmit={() => action.run(logIn)}>
      <p className="faint">
        {say(
          "Open the link that the server printed, or paste your token. It is CLAWGRAPH_TOKEN, in the .env file in Clawgraph's home.",
          "请打开服务器启动时给出的链接，或粘贴令牌。令牌是 Clawgraph 主目录下 .env 文件中的 CLAWGRAPH_TOKEN。",
        )}
      </p>
      <label>
        {say("Token", "令牌")}
        <input autoFocus type="password" required value={token} onChange={({ target }) => setToken(target.value)} />
      </label>
      <Problem text={action.problem ?? problem} />
      <button type="submit" className="primary" disabled={action.busy}>
        {say("Log in", "登录")}
      </button>
    </FormPage>
  );
}
