import { type ReactNode, useState } from "react";
import { type Answer, api } from "../api.js";
import { inline } from "../format.js";
import { Form } from "../parts/form.js";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { say } from "../say.js";
import { McpLogin } from "./mcp-login.js";
import { Choice, Section, saved, useReported } from "./section.js";

type Entries = Record<string, Record<string, unknown>>;

export function McpServers({ onChanged }: { onChanged(): void }): ReactNode {
  const { value: servers, problem, reload } = useApi("GET /api/mcp", {});
  const about = say(
    "They bring more tools. A command runs on the server's computer with your rights, so add only what you trust.",
    "它们提供更多工具。命令会以你的权限在服务器所在的电脑上运行，请只添加可信的。",
  );
  function changed(): void {
    reload();
    onChanged();
  }
  return (
    <Section title={say("MCP servers", "MCP 服务器")} about={about}>
      <Problem text={problem} />
      <ul className="items">
        {servers?.map((server) => (
          <McpServer key={server.name} server={server} onChanged={changed} />
        ))}
      </ul>
      <AddServer onAdded={changed} />
    </Section>
  );
}

function McpServer({ server, onChanged }: { server: Answer<"GET /api/mcp">[number]; onChanged(): void }): ReactNode {
  const { busy, outcome, run } = useReported();
  const [params, name] = [{ name: server.name }, inline(server.name)];
  const turn = (on: boolean): Promise<void> =>
    run(() =>
      api("POST /api/mcp/:name", { params, body: { disabled: !on } })
        .then(onChanged)
        .then(saved),
    );

  const [loginUrl, setLoginUrl] = useState<string>();
  async function logInOrOut(): Promise<undefined> {
    setLoginUrl(undefined);
    if (server.loggedIn) await api("DELETE /api/mcp/:name/login", { params }).then(onChanged);
    else setLoginUrl((await api("POST /api/mcp/:name/login", { params })).url);
  }
  function loggedIn(): void {
    setLoginUrl(undefined);
    onChanged();
    void run(test);
  }

  async function test(): Promise<string> {
    const { tools } = await api("POST /api/mcp/:name/test", { params });
    const names = inline(tools.slice(0, 12).join(", ")) + (tools.length > 12 ? ", …" : "");
    return say(`It works. Tools (${tools.length}): ${names}`, `连接正常，有 ${tools.length} 个工具：${names}`);
  }

  return (
    <li aria-label={name}>
      <div className="row">
        <div className="grow">
          <Choice checked={!server.disabled} onChange={turn}>
            <strong className="cut">{name}</strong>
          </Choice>
          <small className="cut faint">{inline(server.place)}</small>
        </div>
        {server.loggedIn !== undefined && (
          <button
            type="button"
            aria-label={
              server.loggedIn ? say(`Log out of ${name}`, `退出登录 ${name}`) : say(`Log in to ${name}`, `登录 ${name}`)
            }
            disabled={busy || server.disabled}
            onClick={() => run(logInOrOut)}
          >
            {server.loggedIn ? say("Log out", "退出登录") : say("Log in", "登录")}
          </button>
        )}
        <button type="button" disabled={busy || server.disabled} onClick={() => run(test)}>
          {say("Test", "测试")}
        </button>
        <RemoveButton
          label={say(`Remove ${name}`, `删除 ${name}`)}
          warning={say(
            "Its entry is deleted from config.yaml, with any key in it.",
            "它在 config.yaml 中的条目会被删除，包括其中的密钥。",
          )}
          remove={() => api("DELETE /api/mcp/:name", { params }).then(onChanged)}
        />
      </div>
      {loginUrl && <McpLogin key={loginUrl} name={server.name} url={loginUrl} onDone={loggedIn} />}
      {outcome}
    </li>
  );
}

function AddServer({ onAdded }: { onAdded(): void }): ReactNode {
  const [name, setName] = useState("");
  const [text, setText] = useState("");
  const { busy, outcome, run } = useReported();

  async function add(): Promise<string> {
    await api("POST /api/mcp", { body: { servers: entriesIn(name.trim(), text.trim()) } });
    setName("");
    setText("");
    onAdded();
    return saved();
  }

  return (
    <Form className="stack" onSubmit={() => run(add)}>
      <label>
        {say("Command, address, or the JSON from its instructions", "命令、网址，或其说明中的 JSON")}
        <textarea
          required
          autoCapitalize="off"
          spellCheck={false}
          placeholder="https://example.com/mcp"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </label>
      <div className="row">
        <input
          className="grow"
          aria-label={say("Name", "名称")}
          placeholder={say("Name, unless the JSON has one", "名称（JSON 中已有则不用填）")}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <button type="submit" disabled={busy}>
          {say("Add", "添加")}
        </button>
      </div>
      {outcome}
    </Form>
  );
}

/** Instructions give a whole file, the servers by name, or one server. */
function entriesIn(name: string, text: string): Entries {
  const given = /^(\{|"[^"]*"\s*:)/.test(text) ? jsonIn(text) : entryIn(text);
  if (!["command", "url", "baseUrl", "serverUrl", "httpUrl"].some((key) => key in given))
    return (given.mcpServers ?? given.servers ?? given) as Entries;
  if (!name) throw new Error(say("Give the server a name.", "请给这个服务器起个名称。"));
  return { [name]: given };
}

function jsonIn(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text.startsWith("{") ? text : `{${text}}`);
  } catch {
    throw new Error(
      say(
        "That is not valid JSON. Check its brackets, quotes and commas.",
        "这不是有效的 JSON，请检查括号、引号和逗号。",
      ),
    );
  }
}

/** Quotes keep words together. A backslash is left alone, as in a Windows path. */
function entryIn(text: string): Record<string, unknown> {
  if (/^https?:\/\//i.test(text)) return { url: text };
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const [command, ...args] = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  return { command, args };
}
