import { type ReactNode, useEffect, useRef, useState } from "react";
import { isForceable } from "../../../src/service/rewind-report.js";
import { api, type HistoryEntry, Refusal, type RewindResult } from "../api.js";
import { dateTime, inline } from "../format.js";
import { useAction, useLoad } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { go, linkTo } from "../place.js";
import { say } from "../say.js";
import { Outdated, Report } from "./report.js";

interface Props {
  entry: HistoryEntry;
  thread: string;
  workspace: string;
  onChanged(): void;
  onClose(): void;
}

/** One checkpoint: what going there would change, and the two ways to go. */
export function Checkpoint({ entry, thread, workspace, onChanged, onClose }: Props): ReactNode {
  const { checkpoint, summary, createdAt } = entry;
  const [force, setForce] = useState(false);
  const [done, setDone] = useState<RewindResult>();
  const { busy, problem, run } = useAction();
  /** The plan that replaced the one which the person agreed to. */
  const [newPlan, setNewPlan] = useState<string>();
  const request = (options: { dryRun?: boolean; plan?: string }): Promise<RewindResult> =>
    api("POST /api/threads/:thread/rewind", { params: { thread }, body: { checkpoint, force, ...options } });
  const preview = useLoad(`${checkpoint} ${force} ${newPlan}`, (signal) =>
    whenFree(() => request({ dryRun: true }), signal),
  );
  const shown = done ?? preview.value;
  const panel = useRef<HTMLElement>(null);

  // By Tab alone, every later checkpoint would lie between the chosen one and its buttons.
  useEffect(() => panel.current?.focus(), []);

  async function rewind(): Promise<void> {
    const result = await request({ plan: shown?.plan });
    if (result.outdated) setNewPlan(result.plan);
    else setDone(result);
    onChanged();
  }

  async function fork(): Promise<void> {
    const forked = await api("POST /api/threads/:thread/fork", { params: { thread }, body: { checkpoint } });
    go({ thread: forked.thread });
  }

  return (
    <section
      ref={panel}
      tabIndex={-1}
      className="checkpoint stack"
      aria-label={say("Checkpoint", "检查点")}
      onKeyDown={({ key }) => key === "Escape" && onClose()}
    >
      <header className="row">
        <div className="grow">
          <h2>{done ? say("Rewound", "已回退") : inline(summary)}</h2>
          <small className="faint">
            {dateTime(createdAt)} · {checkpoint.slice(-8)}
          </small>
        </div>
        <IconButton icon="close" label={say("Close", "关闭")} onClick={onClose} />
      </header>
      {newPlan && !done && <Outdated />}
      {shown && <Report result={shown} workspace={workspace} preview={!done} />}
      <Problem text={problem ?? preview.problem} />
      {done ? (
        <a href={linkTo({ thread })}>{say("Back to the chat", "回到对话")}</a>
      ) : (
        <>
          {(force || shown?.skipped.some(isForceable)) && (
            <label className="row">
              <input type="checkbox" checked={force} onChange={({ target }) => setForce(target.checked)} />
              {say("Restore my changed files too, keeping copies", "一并恢复我改过的文件，并另存副本")}
            </label>
          )}
          <div className="actions">
            <button type="button" className="primary" disabled={busy || !shown} onClick={() => run(rewind)}>
              {say("Rewind to here", "回退到这里")}
            </button>
            <button type="button" disabled={busy} onClick={() => run(() => fork().then(onChanged))}>
              {say("Fork from here", "从这里分叉")}
            </button>
          </div>
          <small className="faint">
            {say(
              "After a rewind, the branch that you leave stays here. A fork is a new thread, and moves no files.",
              "回退后，原来的分支仍会保留在时间线上。分叉会新建一个会话，不改动文件。",
            )}
          </small>
        </>
      )}
    </section>
  );
}

/** The preview of the checkpoint chosen just before may still have the thread locked. */
async function whenFree<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409) || tries === 5 || signal.aborted) throw error;
      await new Promise((wake) => setTimeout(wake, 300));
    }
  }
}
