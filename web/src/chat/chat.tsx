import "./chat.css";
import { memo, type ReactNode, type RefObject, useEffect, useRef } from "react";
import { describeMode } from "../../../src/approval/modes.js";
import { type Approval, api, type Usage } from "../api.js";
import { ThreadRequests } from "../approvals/thread-requests.js";
import { CallView } from "../calls/call.js";
import { ThreadImage } from "../files/thread-image.js";
import { count } from "../format.js";
import { useAction } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { linkTo } from "../place.js";
import { Review } from "../review/review.js";
import { say } from "../say.js";
import { Composer } from "./composer.js";
import { Earlier } from "./earlier.js";
import type { Entry, LiveView } from "./entries.js";
import { Markdown } from "./markdown.js";
import { Plan } from "./plan.js";
import { MissingWorkspace, Working } from "./status.js";

interface ChatProps {
  view: LiveView;
  approvals: Approval[];
  demo?: string[];
  onChanged(): void;
  onEarlier(): void;
}

export function Chat({ view, approvals, demo, onChanged, onEarlier }: ChatProps): ReactNode {
  const { thread, workspace, items, earlier, status, run, failure, stopped, usage, mode, steering } = view;
  const { scroller, toBottom } = useBottom();
  const action = useAction();
  const ask = (verb: "resume" | "cancel"): Promise<void> =>
    action.run(() => api(`POST /api/threads/:thread/${verb}`, { params: { thread } }).then(onChanged));
  const untried = demo?.filter((request) => !items.some((item) => item.type === "user" && item.text === request));

  const unread = steering.filter(({ id }) => !items.some((entry) => entry.id === id));
  const plan =
    items
      .flatMap((entry) => (entry.type === "call" && entry.agent !== "sub-agent" ? [entry.result?.details?.plan] : []))
      .findLast(Array.isArray) ?? view.plan;

  const whyPaused = stopped
    ? say("This turn was stopped.", "这一轮已被停止。")
    : say("This turn stopped part-way.", "这一轮中途停下了。");

  function sent(): void {
    toBottom();
    onChanged();
  }

  return (
    <>
      <div className="scroll" ref={scroller}>
        <div className="column conversation" role="log" aria-busy={status === "running"}>
          <Earlier view={view} onClick={onEarlier} />
          {items.map((entry, index) => (
            <EntryView key={entry.type === "call" ? entry.callId : earlier + index} {...{ entry, thread, workspace }} />
          ))}
          {unread.map(({ id, text }) => (
            <div key={id} className="user unread">
              {text}
              <small>{say("The model reads this at its next step.", "模型会在下一步读到这条消息。")}</small>
            </div>
          ))}
          {stopped?.text && (
            <div className="reply">
              <Markdown text={stopped.text} thread={thread} />
            </div>
          )}
          {view.recovered && (
            <p className="notice">
              {say(
                "The server stopped during this turn. It took the turn up again when it was back.",
                "这一轮进行期间服务器停止过，恢复后已接着处理。",
              )}
            </p>
          )}
          <ThreadRequests approvals={approvals} onAnswered={sent} />
          {status === "running" && approvals.length === 0 && <Working view={view} />}
          {view.workspaceMissing && <MissingWorkspace view={view} />}
          {status === "paused" && (
            <div className="card row">
              <div className="grow">
                {failure ? <Problem text={failure} /> : whyPaused}
                {view.curable && <a href={linkTo({ view: "settings" })}>{say("Open the settings", "打开设置")}</a>}
              </div>
              <button type="button" disabled={action.busy} onClick={() => ask("resume")}>
                {failure ? say("Try again", "重试") : say("Go on", "继续")}
              </button>
            </div>
          )}
          <Review key={thread} view={view} onChanged={onChanged} />
          <Problem text={action.problem} />
        </div>
      </div>
      <div className="column dock">
        {plan && plan.length > 0 && <Plan items={plan} waiting={approvals.length > 0} />}
        <Composer
          thread={thread}
          suggestions={status === "idle" ? untried : undefined}
          running={status === "running"}
          onSent={sent}
          onStop={run ? () => ask("cancel") : undefined}
          note={
            approvals.length > 0
              ? say("A new message rejects what is waiting.", "发送新消息会拒绝等待中的请求。")
              : [describeMode(mode, say), usageLine(usage)].filter(Boolean).join(" · ")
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

interface Props {
  entry: Entry;
  thread: string;
  workspace: string;
}

/** Only the entry that an event changed is drawn again. */
const EntryView = memo(function EntryView({ entry, thread, workspace }: Props): ReactNode {
  if (entry.type === "notice") return <p className="notice">{entry.text}</p>;
  if (entry.type === "user") {
    return (
      <div className="user">
        {entry.text}
        {entry.images.map((path) => (
          <ThreadImage key={path} thread={thread} path={path} />
        ))}
      </div>
    );
  }
  const nested = entry.agent === "sub-agent" ? "nested" : "";
  if (entry.type === "call") return <CallView call={entry} className={nested} {...{ thread, workspace }} />;
  return (
    <div className={`reply ${nested}`}>
      {entry.reasoning.trim() && (
        <details className="reasoning">
          <summary>
            <Icon name="chevron" />
            {say("Reasoning", "思考过程")}
          </summary>
          <p>{entry.reasoning}</p>
        </details>
      )}
      <Markdown text={entry.text} thread={thread} />
    </div>
  );
});

const NEAR_PX = 40;

/** Keeps a scroller at its end as its content grows, unless the person has scrolled up to read. */
function useBottom(): { scroller: RefObject<HTMLDivElement | null>; toBottom(): void } {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    let lastTop = 0;
    box.onscroll = () => {
      if (box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_PX) following.current = true;
      else if (box.scrollTop < lastTop) following.current = false;
      lastTop = box.scrollTop;
    };
    // What a person unfolds should stay where it is.
    box.onclick = ({ target }) => {
      if ((target as Element).closest("summary, .earlier")) following.current = false;
    };
    const observer = new ResizeObserver(() => following.current && box.scrollTo({ top: box.scrollHeight }));
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, []);
  function toBottom(): void {
    following.current = true;
  }
  return { scroller, toBottom };
}
