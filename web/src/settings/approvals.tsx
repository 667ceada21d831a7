import { type ReactNode, useState } from "react";
import { describeOffer } from "../../../src/approval/modes.js";
import { type Answer, api } from "../api.js";
import { inline } from "../format.js";
import { Form } from "../parts/form.js";
import { RemoveButton } from "../parts/remove-button.js";
import { say } from "../say.js";
import { Choice, Section, SetBy, saved, useReported } from "./section.js";

type List = "allow" | "ask" | "deny";

const ALL_IN_SANDBOX = "sandbox(*)";

function setRule(list: List, rule: string, present: boolean): Promise<unknown> {
  return api("POST /api/rules", { body: { list, rule, present } });
}

interface ApprovalProps {
  approval: Answer<"GET /api/settings">["approval"];
  /** The allow rules. Some of them switch the sandbox on. */
  allowed: string[];
  onChanged(): void;
}

export function Approvals({ approval: { mode, setBy }, allowed, onChanged }: ApprovalProps): ReactNode {
  const { outcome, run } = useReported();
  const spellingsOf = (rule: string): string[] =>
    allowed.filter((text) => text.normalize("NFKC").replace(/\s/g, "").toLowerCase() === rule);
  const sandboxed = mode === "sandboxed" || (mode === "ask" && spellingsOf(ALL_IN_SANDBOX).length > 0);
  const change = (work: () => Promise<unknown>): Promise<void> => run(() => work().finally(onChanged).then(saved));

  async function disallow(rule: string): Promise<void> {
    for (const text of spellingsOf(rule)) await setRule("allow", text, false);
  }

  async function choose(mode: "ask" | "sandboxed"): Promise<void> {
    await api("POST /api/settings/approval", { body: { mode } });
    if (mode === "ask") await disallow(ALL_IN_SANDBOX);
  }

  return (
    <Section title={say("Approval mode", "批准方式")}>
      <Choice
        group="mode"
        checked={mode === "ask" && !sandboxed}
        disabled={!!setBy}
        onChange={() => change(() => choose("ask"))}
      >
        {say("Ask before running code", "运行代码前先询问")}
      </Choice>
      {mode === "ask" && !sandboxed && (
        <div className="stack exceptions">
          {(["read-only", "python"] as const).map((use) => {
            const rule = `sandbox(${use})`;
            return (
              <Choice
                key={use}
                checked={spellingsOf(rule).length > 0}
                onChange={(on) => change(() => (on ? setRule("allow", rule, true) : disallow(rule)))}
              >
                {describeOffer(use, say)}
              </Choice>
            );
          })}
        </div>
      )}
      <Choice group="mode" checked={sandboxed} disabled={!!setBy} onChange={() => change(() => choose("sandboxed"))}>
        {describeOffer("all", say)}
      </Choice>
      {mode === "auto" && <p className="warning">{say("This server never asks.", "这个服务器从不询问。")}</p>}
      <SetBy name={setBy} />
      {outcome}
    </Section>
  );
}

interface RuleProps {
  rules: Answer<"GET /api/rules">;
  /** Those that this person may change. */
  lists: List[];
  onChanged(): void;
}

export function Rules({ rules, lists, onChanged }: RuleProps): ReactNode {
  const [list, setList] = useState<List>("allow");
  const [rule, setText] = useState("");
  const { busy, outcome, run } = useReported();
  const names = { allow: say("Allow", "允许"), ask: say("Ask", "询问"), deny: say("Deny", "禁止") };
  const tags = { allow: "created", ask: "changed", deny: "deleted" };
  const about = lists.includes("deny")
    ? say(
        "Deny wins over ask, and ask over allow. For example: shell(git status *), write_file(~/Desktop/**), web_fetch(example.com).",
        "“禁止”优先于“询问”，“询问”优先于“允许”。例如：shell(git status *)、write_file(~/Desktop/**)、web_fetch(example.com)。",
      )
    : say(
        "Commands that run without asking, in the sandbox. For example: shell(git status *).",
        "不经询问就在沙箱中运行的命令。例如：shell(git status *)。",
      );

  async function add(): Promise<string> {
    await setRule(list, rule, true);
    setText("");
    onChanged();
    return saved();
  }

  return (
    <Section title={say("Rules", "规则")} about={about}>
      <ul className="items">
        {lists.flatMap((each) =>
          rules[each].map((text, index) => (
            <li key={`${each} ${text} ${index}`} className="row">
              <span className={`tag ${tags[each]}`}>{names[each]}</span>
              <code className="grow">{inline(text)}</code>
              <RemoveButton
                label={say(`Remove ${inline(text)}`, `删除 ${inline(text)}`)}
                warning={say(
                  `This “${names[each]}” rule no longer holds, from the next call.`,
                  `从下一次调用起，这条“${names[each]}”规则不再生效。`,
                )}
                remove={() => setRule(each, text, false).then(onChanged)}
              />
            </li>
          )),
        )}
      </ul>
      {rules.warnings.map((warning) => (
        <p key={warning} className="warning">
          {warning}
        </p>
      ))}
      <Form className="row" onSubmit={() => run(add)}>
        {lists.length > 1 && (
          <select
            aria-label={say("Kind of rule", "规则类型")}
            value={list}
            onChange={({ target }) => setList(target.value as List)}
          >
            {lists.map((each) => (
              <option key={each} value={each}>
                {names[each]}
              </option>
            ))}
          </select>
        )}
        <input
          className="grow"
          required
          aria-label={say("New rule", "新规则")}
          placeholder="shell(git status *)"
          autoCapitalize="off"
          spellCheck={false}
          value={rule}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" disabled={busy}>
          {say("Add", "添加")}
        </button>
      </Form>
      {outcome}
    </Section>
  );
}
