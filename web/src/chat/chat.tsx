import type { ReactNode } from "react";
import { api, type Usage } from "../api.js";
import { ApprovalCard } from "../approvals/approval-card.js";
import { count } from "../format.js";
import { Problem } from "../parts/problem.js";
import { useAction } from "../parts/use-action.js";
import { say } from "../say.js";
import { Composer } from "./composer.js";
import type { LiveView } from "./entries.js";
import { EntryView } from "./entry.js";
import { useBottom } from "./use-bottom.js";
import "./chat.css";

export function Chat({ view, demo, onChanged }: { view: LiveView; demo?: string[]; onChanged(): void }): ReactNode {
  const { thread, workspace, items, approvals, status, run, failure, usage } = view;
  const { scroller, toBottom } = useBottom();
  const action = useAction();
  const ask = (verb: "resume" | "cancel"): Promise<void> =>
    action.run(() => api(`POST /api/threads/:thread/${verb}`, { params: { thread } }).then(onChanged));
  const untried = demo?.filter((request) => !items.some((item) => item.type === "user" && item.text === request));

  function sent(): void {
    toBottom();
    onChanged();
  }

  return (
    <>
      <div className="scroll" ref={scroller}>
        <div className="column conversation" role="log" aria-busy={status === "running"}>
          {items.map((entry, index) => (
            <EntryView key={entry.type === "call" ? entry.callId : index} {...{ entry, thread, workspace }} />
          ))}
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} onAnswered={sent} />
          ))}
          {status === "running" && (
            <p className="working faint">
              <span className="dot running" />
              {run ? say("Working…", "正在处理……") : say("Running in another process…", "正在另一个进程中运行……")}
            </p>
          )}
          {status === "paused" && (
            <div className="card row">
              <div className="grow">
                {failure ? <Problem text={failure} /> : say("This turn stopped part-way.", "这一轮中途停下了。")}
              </div>
              <button type="button" disabled={action.busy} onClick={() => ask("resume")}>
                {failure ? say("Try again", "重试") : say("Go on", "继续")}
              </button>
            </div>
          )}
          <Problem text={action.problem} />
        </div>
      </div>
      <div className="column dock">
        <Composer
          thread={thread}
          suggestions={status === "idle" ? untried : undefined}
          onSent={sent}
          onStop={run ? () => ask("cancel") : undefined}
          note={
            approvals.length > 0
              ? say("A new message rejects what is waiting.", "发送新消息会拒绝等待中的请求。")
              : usageLine(usage)
          }
        />
      </div>
    </>
  );
}

function usageLine({ input, cached, output, cost }: Usage): string {
  if (input + output === 0) return "";
  const tokens = say(
    `${count(input)} tokens in (${count(cached)} cached), ${count(output)} out`,
    `输入 ${count(input)} token（缓存 ${count(cached)}），输出 ${count(output)}`,
  );
  return cost === undefined ? tokens : tokens + say(", cost ", "，费用 ") + Number(cost.toPrecision(3));
}
