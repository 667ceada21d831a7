import { type ReactNode, useState } from "react";
import { type Answer, api } from "../api.js";
import { Form } from "../parts/form.js";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { Choice, KeyField, SaveAndTest, Section, SetBy, saved, useReported } from "./section.js";

type Stored = Answer<"GET /api/settings/notify">;

export function Notifications(): ReactNode {
  const { value, problem, reload } = useApi("GET /api/settings/notify", {});
  const about = say("Where the results and requests of scheduled tasks go.", "定时任务的结果和请求发到哪里。");
  return (
    <Section title={say("Notifications", "通知")} about={about}>
      {value ? <Places stored={value} onSaved={reload} /> : <Problem text={problem} />}
    </Section>
  );
}

function Places({ stored, onSaved }: { stored: Stored; onSaved(): void }): ReactNode {
  const [fields, setFields] = useState({
    desktop: stored.desktop,
    chat: stored.chat ?? "",
    webhook: stored.webhook,
    address: "",
  });
  const { busy, outcome, run, clear } = useReported();
  const body = { ...fields, chat: fields.chat || undefined, address: fields.address.trim() || undefined };

  function change(changes: Partial<typeof fields>): void {
    clear();
    setFields({ ...fields, ...changes });
  }

  async function save(): Promise<string> {
    await api("POST /api/settings/notify", { body });
    setFields((now) => ({ ...now, address: "" }));
    onSaved();
    return saved();
  }

  async function test(): Promise<string> {
    await api("POST /api/settings/notify/test", { body });
    return say("A test was sent.", "测试通知已发出。");
  }

  return (
    <Form className="stack" onSubmit={() => run(save)}>
      <Choice checked={fields.desktop} onChange={(desktop) => change({ desktop })}>
        {say("The desktop of the server's computer", "服务器所在电脑的桌面")}
      </Choice>
      {stored.apps.map((app) => (
        <Choice key={app} checked={fields.chat === app} onChange={(on) => change({ chat: on ? app : "" })}>
          {say(`My chat in ${app}`, `我在 ${app} 中的私聊`)}
        </Choice>
      ))}
      <Choice checked={fields.webhook} onChange={(webhook) => change({ webhook })}>
        {say("A webhook", "Webhook")}
      </Choice>
      {fields.webhook && (
        <>
          <KeyField
            label={say("The webhook's address", "Webhook 地址")}
            value={fields.address}
            stored={stored.webhook}
            onChange={(address) => change({ address })}
          />
          <SetBy name={stored.addressSetBy} />
        </>
      )}
      <SaveAndTest busy={busy} onTest={fields.desktop || fields.chat || fields.webhook ? () => run(test) : undefined} />
      {outcome}
    </Form>
  );
}
