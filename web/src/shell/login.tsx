import { type ReactNode, useState } from "react";
import { api, keepToken, Refusal, type Status } from "../api.js";
import { Problem } from "../parts/problem.js";
import { useAction } from "../parts/use-action.js";
import { say } from "../say.js";
import { Door } from "./door.js";

export function Login({ problem, onDone }: { problem?: string; onDone(status: Status): void }): ReactNode {
  const [token, setToken] = useState("");
  const action = useAction();

  async function logIn(): Promise<void> {
    const wrong = new Error(say("That is not the token.", "令牌不正确。"));
    // A header can hold nothing else.
    if (!/^[ -~]+$/.test(token.trim())) throw wrong;
    keepToken(token.trim());
    await api("GET /api/status", {}).then(onDone, (error) => {
      throw error instanceof Refusal && error.status === 401 ? wrong : error;
    });
  }

  return (
    <Door title={say("Log in to Clawgraph", "登录 Clawgraph")} onSubmit={() => action.run(logIn)}>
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
    </Door>
  );
}
