import { type ReactNode, useEffect, useState } from "react";
import { api } from "../api.js";
import { Form } from "../parts/form.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { useReported } from "./section.js";

/** A log-in that waits for the person. It is a link, as a browser blocks a tab that opens after a request. */
export function McpLogin({ name, url, onDone }: { name: string; url: string; onDone(): void }): ReactNode {
  const [address, setAddress] = useState("");
  const [problem, setProblem] = useState<string>();
  const { busy, outcome, run } = useReported();

  useEffect(() => {
    let shown = true;
    api("POST /api/mcp/:name/login/finish", { params: { name }, body: {} }).then(
      () => shown && onDone(),
      (error: Error) => shown && setProblem(error.message),
    );
    return () => {
      shown = false;
    };
  }, [name]);

  async function paste(): Promise<undefined> {
    await api("POST /api/mcp/:name/login/finish", { params: { name }, body: { address } });
    onDone();
  }

  if (problem) return <Problem text={problem} />;
  const { host } = new URL(url);
  return (
    <Form className="stack" onSubmit={() => run(paste)}>
      <a href={url} target="_blank" rel="noreferrer">
        {say(`Continue at ${host}`, `前往 ${host} 登录`)}
      </a>
      <label>
        {say("If that ends at a page that does not load, paste its address", "如果最后的页面打不开，请粘贴它的地址")}
        <input required autoComplete="off" value={address} onChange={({ target }) => setAddress(target.value)} />
      </label>
      <div className="actions">
        <button type="submit" disabled={busy}>
          {say("Finish", "完成登录")}
        </button>
      </div>
      {outcome}
    </Form>
  );
}
