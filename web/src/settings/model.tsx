import { type ReactNode, useState } from "react";
import { type Answer, api, type Status } from "../api.js";
import { Form } from "../parts/form.js";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { KeyField, SaveAndTest, Section, SetBy, saved, useReported } from "./section.js";

type Stored = NonNullable<Answer<"GET /api/settings/model">["model"]>;

interface Props extends Pick<Status, "providers"> {
  onSaved(): void;
}

export function Model({ providers, onSaved }: Props): ReactNode {
  const { value, problem, reload } = useApi("GET /api/settings/model", {});
  function changed(): void {
    reload();
    onSaved();
  }
  return (
    <Section
      title={say("Model", "模型")}
      about={say(
        "A key is kept on the server's computer, and is never shown again.",
        "密钥保存在服务器所在的电脑上，之后不会再显示。",
      )}
    >
      <Problem text={problem} />
      {value?.model === null && <p>{say("This server's model is fixed.", "这个服务器的模型是固定的。")}</p>}
      {value?.model && <ModelForm stored={value.model} providers={providers} onSaved={changed} />}
    </Section>
  );
}

function ModelForm({ stored, providers, onSaved }: Props & { stored: Stored }): ReactNode {
  const { setBy } = stored;
  const initial = {
    provider: stored.provider ?? "",
    name: stored.name ?? "",
    baseURL: stored.baseURL ?? "",
    apiKey: "",
  };
  const [fields, setFields] = useState(initial);
  const { busy, outcome, run, clear } = useReported();
  const provider = providers.find(({ id }) => id === fields.provider);
  const isLocal = fields.provider === "local";
  const body = {
    provider: fields.provider || undefined,
    name: fields.name,
    baseURL: isLocal || fields.baseURL === provider?.baseURL ? undefined : fields.baseURL,
    apiKey: fields.apiKey || undefined,
  };

  function change(changes: Partial<typeof fields>): void {
    clear();
    setFields({ ...fields, ...changes });
  }

  function choose(id: string): void {
    const { defaultModel = "", baseURL = "" } = providers.find((each) => each.id === id) ?? {};
    change(
      id === initial.provider
        ? initial
        : { provider: id, name: setBy.name ? fields.name : defaultModel, baseURL, apiKey: "" },
    );
  }

  async function save(): Promise<string> {
    await api("POST /api/settings/model", { body });
    setFields((now) => ({ ...now, apiKey: "" }));
    onSaved();
    return saved();
  }

  async function test(): Promise<string> {
    if ((await api("POST /api/settings/model/test", { body })).callsTools)
      return say("The model answered, and can call tools.", "模型有回应，并且能调用工具。");
    throw new Error(
      say(
        "The model answered, but did not call the test's tool. It may not be able to do tasks.",
        "模型有回应，但没有调用测试工具，可能无法完成任务。",
      ),
    );
  }

  return (
    <Form className="stack" onSubmit={() => run(save)}>
      <label>
        {say("Provider", "服务商")}
        <select value={fields.provider} disabled={!!setBy.address} onChange={({ target }) => choose(target.value)}>
          {providers.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
          {stored.provider === "local" && <option value="local">{say("A model on this computer", "本机模型")}</option>}
          <option value="">{say("Another OpenAI-compatible server", "其他兼容 OpenAI 的服务")}</option>
        </select>
      </label>
      {!isLocal && (
        <label>
          {say("Base URL", "接口地址")}
          <input
            type="url"
            required
            placeholder="https://…/v1"
            disabled={!!setBy.address}
            value={fields.baseURL}
            onChange={({ target }) => change({ baseURL: target.value })}
          />
          <SetBy name={setBy.address} />
        </label>
      )}
      <label>
        {say("Model name", "模型名称")}
        <input
          required
          disabled={!!setBy.name}
          value={fields.name}
          onChange={({ target }) => change({ name: target.value })}
        />
        <SetBy name={setBy.name} />
      </label>
      {!isLocal && provider?.needsKey !== false && (
        <>
          <KeyField
            value={fields.apiKey}
            stored={stored.hasKey && fields.baseURL === stored.baseURL}
            onChange={(apiKey) => change({ apiKey })}
          />
          {fields.provider === initial.provider && <SetBy name={setBy.key} />}
          {provider && (
            <a href={provider.keyPage} target="_blank" rel="noreferrer">
              {say("Get a key", "获取密钥")}
            </a>
          )}
        </>
      )}
      <SaveAndTest busy={busy} onTest={() => run(test)} />
      {outcome}
    </Form>
  );
}
