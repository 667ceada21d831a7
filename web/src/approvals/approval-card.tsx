import "./approvals.css";
import { type MouseEvent, type ReactNode, useState } from "react";
import type { Decision } from "../../../src/approval/decision.js";
import { describeOffer } from "../../../src/approval/modes.js";
import { type Approval, api } from "../api.js";
import { inline } from "../format.js";
import { useAction } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { EditForm, RejectForm } from "./forms.js";

export function ApprovalCard({ approval, onAnswered }: { approval: Approval; onAnswered(): void }): ReactNode {
  const { id, thread, name, args, description, offers, sandbox = [], rejectOnly } = approval;
  const [form, setForm] = useState<"edit" | "reject">();
  const { busy, problem, run } = useAction();
  const lead = rejectOnly
    ? say("Waiting for the operator: ", "等待管理员批准：")
    : say("Approval needed: ", "需要批准：");
  const title = lead + inline(name);
  const back = (): void => setForm(undefined);

  function answer(decision: Decision): void {
    const body = { decisions: { [id]: decision } };
    void run(() => api("POST /api/threads/:thread/decisions", { params: { thread }, body }).then(onAnswered));
  }

  function choice(label: string, decision: Decision, className?: string): ReactNode {
    // The second half of a double click could land on the next request, which has moved up into this place.
    const onClick = ({ detail }: MouseEvent): unknown => detail > 1 || answer(decision);
    return (
      <button type="button" className={className} onClick={onClick}>
        {label}
      </button>
    );
  }

  return (
    <section className="approval card" aria-label={title}>
      <h2 className="row">
        <Icon name="shield" />
        {title}
      </h2>
      <Lines text={description} />
      <fieldset disabled={busy}>
        {form === "edit" && (
          <EditForm
            args={args}
            onBack={back}
            onDone={(args) => answer({ type: "edit", editedAction: { name, args } })}
          />
        )}
        {form === "reject" && <RejectForm onBack={back} onDone={(message) => answer({ type: "reject", message })} />}
        {!form && (
          <div className="actions">
            {!rejectOnly && choice(say("Approve", "批准"), { type: "approve" }, "primary")}
            {choice(say("Reject", "拒绝"), { type: "reject" })}
            {!rejectOnly && (
              <button type="button" className="quiet" onClick={() => setForm("edit")}>
                {say("Edit", "修改")}
              </button>
            )}
            <button type="button" className="quiet" onClick={() => setForm("reject")}>
              {say("Say why not", "拒绝并留言")}
            </button>
          </div>
        )}
        {!form && !rejectOnly && offers.length > 0 && (
          <div className="offers">
            <div className="grow">
              <span className="faint">{say("To stop asking, add the rule:", "不想再被询问，可添加规则：")}</span>
              {offers.map((rule) => (
                <code key={rule}>{inline(rule)}</code>
              ))}
            </div>
            <div className="actions">
              {choice(say("Allow for this thread", "本会话内允许"), { type: "approve", remember: "thread" })}
              {choice(say("Always allow", "始终允许"), { type: "approve", remember: "always" })}
            </div>
          </div>
        )}
        {!form &&
          sandbox.map((use) => (
            <div key={use} className="offers">
              <div className="grow faint">{describeOffer(use, say)}</div>
              <div className="actions">
                {choice(say("For this thread", "本会话"), { type: "sandbox", use, remember: "thread" })}
                {choice(say("Always", "始终"), { type: "sandbox", use, remember: "always" })}
              </div>
            </div>
          ))}
      </fieldset>
      <Problem text={problem} />
    </section>
  );
}
