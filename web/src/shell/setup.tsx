import { type ChangeEvent, type ReactNode, useState } from "react";
import { api, Refusal, type Status } from "../api.js";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { FormPage } from "./form-page.js";

type Provider = Status["providers"][number];
type Fields = Record<"name" | "baseURL" | "apiKey", string>;

function fieldsOf(provider?: Provider): Fields {
  return { name: provider?.defaultModel ?? "", baseURL: provider?.baseURL ?? "", apiKey: "" };
}

export function Setup({ providers, onDone }: { providers: Provider[]; onDone(status: Status): void }): ReactNode {
  const [provider, setProvider] = useState(providers[0]);
  const [fields, setFields] = useState(fieldsOf(provider));
  const { busy, problem, run } = useAction();
  /** The fields that could not be tried, or failed for another cause than the key. */
  const [untried, setUntried] = useState<Fields>();

  const field = (name: keyof Fields): { value: string; onChange(event: ChangeEvent<HTMLInputElement>): void } => ({
    value: fields[name],
    onChange: ({ target }) => setFields({ ...fields, [name]: target.value }),
  });

  function choose(id: string): void {
    const chosen = providers.find((each) => each.id === id);
    setProvider(chosen);
    setFields(fieldsOf(chosen));
  }

  async function save(check: boolean): Promise<void> {
    const baseURL = fields.baseURL === provider?.baseURL ? undefined : fields.baseURL;
    const choice = { provider: provider?.id, name: fields.name, baseURL, apiKey: fields.apiKey || undefined };
    // With no key there is none to try, and Ollama may take minutes to load a model.
    const body = { ...choice, check: check && provider?.needsKey !== false };
    try {
      onDone(await api("POST /api/setup", { body }));
    } catch (error) {
      setUntried(error instanceof Refusal && error.status === 502 ? fields : undefined);
      throw error;
    }
  }

  return (
    <FormPage title={say("Choose a model", "选择模型")} onSubmit={() => run(() => save(true))}>
      <p className="faint">
        {say(
          "Clawgraph needs a model that can call tools. The key is saved on the computer that runs Clawgraph.",
          "Clawgraph 需要一个支持工具调用的模型。密钥保存在运行 Clawgraph 的电脑上。",
        )}
      </p>
      <label>
        {say("Provider", "服务商")}
        <select value={provider?.id ?? ""} onChange={({ target }) => choose(target.value)}>
          {providers.map(({ id, label }) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
          <option value="">{say("Another OpenAI-compatible server", "其他兼容 OpenAI 的服务")}</option>
        </select>
      </label>
      <label>
        {say("Base URL", "接口地址")}
        <input type="url" required placeholder="https://…/v1" {...field("baseURL")} />
      </label>
      <label>
        {say("Model name", "模型名称")}
        <input required {...field("name")} />
      </label>
      {provider?.needsKey !== false && (
        <label>
          {say("API key", "API 密钥")}
          <input type="password" autoComplete="off" {...field("apiKey")} />
        </label>
      )}
      {provider && (
        <a href={provider.keyPage} target="_blank" rel="noreferrer">
          {provider.needsKey ? say("Get a key", "获取密钥") : say(`Get ${provider.label}`, `下载 ${provider.label}`)}
        </a>
      )}
      <Problem text={problem} />
      <button type="submit" className="primary" disabled={busy}>
        {say("Save and start", "保存并开始")}
      </button>
      {untried === fields && (
        <button type="button" disabled={busy} onClick={() => run(() => save(false))}>
          {say("Save anyway", "仍然保存")}
        </button>
      )}
    </FormPage>
  );
}
