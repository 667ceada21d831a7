import { type ReactNode, useState } from "react";
import { type Answer, api } from "../api.js";
import { Form } from "../parts/form.js";
import { say } from "../say.js";
import { KeyField, SaveAndTest, Section, SetBy, saved, useReported } from "./section.js";

type Stored = Answer<"GET /api/settings">["search"];

export function Search({ stored, onSaved }: { stored: Stored; onSaved(): void }): ReactNode {
  const initial = { provider: stored.provider, baseURL: stored.baseURL ?? "", apiKey: "" };
  const [fields, setFields] = useState(initial);
  const { busy, outcome, run, clear } = useReported();
  const provider = stored.providers.find(({ id }) => id === fields.provider);
  const body = { provider: fields.provider, baseURL: fields.baseURL || undefined, apiKey: fields.apiKey || undefined };
  const isStored = fields.provider === initial.provider && fields.baseURL === initial.baseURL;

  function change(changes: Partial<typeof fields>): void {
    clear();
    setFields({ ...fields, ...changes });
  }

  function choose(value: string): void {
    const id = (value || undefined) as Stored["provider"];
    change(id === initial.provider ? initial : { provider: id, baseURL: "", apiKey: "" });
  }

  async function save(): Promise<string> {
    await api("POST /api/settings/search", { body });
    setFields((now) => ({ ...now, apiKey: "" }));
    onSaved();
    return saved();
  }

  async function test(): Promise<string> {
    const { results } = await api("POST /api/settings/search/test", { body });
    return say(`The search worked (results: ${results}).`, `搜索正常（${results} 条结果）。`);
  }

  const about = stored.inUse
    ? say(`Searches go to ${stored.inUse}.`, `目前使用 ${stored.inUse} 搜索。`)
    : say("Clawgraph cannot search the web at the moment.", "Clawgraph 目前不能联网搜索。");
  return (
    <Section title={say("Web search", "联网搜索")} about={about}>
      <Form className="stack" onSubmit={() => run(save)}>
        <label>
          {say("Provider", "服务商")}
          <select value={fields.provider ?? ""} onChange={({ target }) => choose(target.value)}>
            <option value="">{say("The model's provider, if it can", "自动：模型服务商有搜索就用它")}</option>
            {stored.providers.map(({ id, label }) => (
              <option key={id} value={id}>
                {label}
              </option>
            ))}
            <option value="off">{say("None", "不使用")}</option>
          </select>
        </label>
        {provider && (
          <label>
            {say("Address", "服务地址")}
            <input
              type="url"
              required={!provider.needsKey}
              placeholder={provider.needsKey ? say("The usual one", "默认地址") : "http://localhost:8080"}
              value={fields.baseURL}
              onChange={({ target }) => change({ baseURL: target.value })}
            />
          </label>
        )}
        {provider?.needsKey && (
          <>
            <KeyField
              value={fields.apiKey}
              stored={isStored && stored.hasKey}
              onChange={(apiKey) => change({ apiKey })}
            />
            <SetBy name={stored.keySetBy} />
            <a href={provider.keyPage} target="_blank" rel="noreferrer">
              {say("Get a key", "获取密钥")}
            </a>
          </>
        )}
        <SaveAndTest busy={busy} onTest={fields.provider === "off" ? undefined : () => run(test)} />
        {outcome}
      </Form>
    </Section>
  );
}
