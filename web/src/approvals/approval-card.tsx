import "./approvals.css";
import { type MouseEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Decision } from "../../../src/approval/decision.js";
import { describeOffer } from "../../../src/approval/modes.js";
import { api, Refusal } from "../api.js";
import { inline } from "../format.js";
import { threadChanged } from "../parts/changes.js";
import { useAction } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Lines } from "../parts/lines.js";
import { isPhoneSized } from "../parts/phone.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { EditForm, RejectForm } from "./forms.js";
import { Outcome } from "./outcome.js";
import type { Card } from "./use-cards.js";
import { useSteady } from "./use-steady.js";

interface Props {
  card: Card;
  onAnswered?(): void;
  /** Told whether the card must stay on show although its request may be gone. */
  onPin?(pin: boolean): void;
}

export function ApprovalCard({ card: { approval, gone, ofReply }, onAnswered, onPin }: Props): ReactNode {
  const { id, thread, name, args, description, offers, sandbox = [], rejectOnly } = approval;
  const [form, setForm] = useState<"edit" | "reject">();
  const [answered, setAnswered] = useState<{ own?: Decision; late: boolean }>();
  const { busy, problem, run } = useAction();
  const box = useRef<HTMLElement>(null);
  const steady = useSteady(box, JSON.stringify([description, args, offers, sandbox]));
  const isOver = answered !== undefined || (gone && !busy);
  // An answered card keeps its height, so that the cards below it stay where they are.
  const height = useRef<number>(undefined);
  useLayoutEffect(() => {
    if (!isOver) height.current = box.current?.getBoundingClientRect().height;
  });
  const lead = rejectOnly
    ? say("Waiting for the operator: ", "等待管理员批准：")
    : say("Approval needed: ", "需要批准：");
  const rules = rejectOnly ? [] : offers;
  const title = lead + inline(name);
  const back = (): void => openForm(undefined);

  function answer(decision: Decision): void {
    void run(async () => {
      onPin?.(true);
      try {
        await api("POST /api/threads/:thread/decisions", {
          params: { thread },
          body: { decisions: { [id]: decision } },
        });
        setAnswered({ own: decision, late: false });
        onPin?.(false);
      } catch (error) {
        if (!(error instanceof Refusal && error.status === 409)) throw error;
        setAnswered({ late: true });
      }
      threadChanged(thread);
      onAnswered?.();
    });
  }

  /** A reason that was being written counts as an answer that came late. */
  function openForm(next: typeof form): void {
    setForm(next);
    onPin?.(next !== undefined);
  }

  function choice(label: string, decision: Decision, className?: string): ReactNode {
    // The second half of a double click could land on a button that has taken this one's place.
    const onClick = ({ detail }: MouseEvent): unknown => detail > 1 || answer(decision);
    return (
      <button type="button" className={className} onClick={onClick}>
        {label}
      </button>
    );
  }

  if (isOver) {
    return (
      <section className="approval card over" style={{ height: height.current }}>
        <Outcome approval={approval} own={answered?.own} late={answered?.late ?? form !== undefined} />
      </section>
    );
  }
  return (
    <section ref={box} className="approval card" aria-label={title}>
      <h2 className="row">
        <Icon name="shield" />
        {title}
      </h2>
      <Lines text={description} />
      {ofReply > 1 && (
        <small className="faint">
          {say(
            `One of ${ofReply} requests from the same reply. None of its calls runs until all are answered.`,
            `同一条回复共有 ${ofReply} 个请求，全部处理完之后，调用才会开始执行。`,
          )}
        </small>
      )}
      <fieldset disabled={busy || (!steady && !form)}>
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
              <button type="button" className="quiet" onClick={() => openForm("edit")}>
                {say("Edit", "修改")}
              </button>
            )}
            <button type="button" className="quiet" onClick={() => openForm("reject")}>
              {say("Say why not", "拒绝并留言")}
            </button>
          </div>
        )}
        {!form && (rules.length > 0 || sandbox.length > 0) && (
          <FoldedOnPhone>
            {rules.length > 0 && (
              <div className="offers">
                <div className="grow">
                  <span className="faint">{say("To stop asking, add the rule:", "不想再被询问，可添加规则：")}</span>
                  {rules.map((rule) => (
                    <code key={rule}>{inline(rule)}</code>
                  ))}
                </div>
                <div className="actions">
                  {choice(say("Allow for this thread", "本会话内允许"), { type: "approve", remember: "thread" })}
                  {choice(say("Always allow", "始终允许"), { type: "approve", remember: "always" })}
                </div>
              </div>
            )}
            {sandbox.map((use) => (
              <div key={use} className="offers">
                <div className="grow faint">{describeOffer(use, say)}</div>
                <div className="actions">
                  {choice(say("For this thread", "本会话"), { type: "sandbox", use, remember: "thread" })}
                  {choice(say("Always", "始终"), { type: "sandbox", use, remember: "always" })}
                </div>
              </div>
            ))}
          </FoldedOnPhone>
        )}
      </fieldset>
      <Problem text={problem} />
    </section>
  );
}

/** A chat opens at its end. On a phone the offers would push the command out of view, and leave Approve in it. */
function FoldedOnPhone({ children }: { children: ReactNode }): ReactNode {
  if (!isPhoneSized()) return children;
  return (
    <details className="folded-offers">
      <summary className="faint">
        <Icon name="chevron" />
        {say("Ways to stop asking", "不想再被询问")}
      </summary>
      {children}
    </details>
  );
}
