import { type ReactNode, useEffect, useRef, useState } from "react";
import { isForceable, shortPath } from "../../../src/service/rewind-report.js";
import { api, Refusal, type RewindResult, type TimelineEntry } from "../api.js";
import { count, dateTime, inline } from "../format.js";
import { Change } from "../parts/change.js";
import { useChanges } from "../parts/changes.js";
import { useAction, useLoad } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { Retry } from "../parts/retry.js";
import { useReturns } from "../parts/use-returns.js";
import { go, linkTo } from "../place.js";
import { say } from "../say.js";
import { Outdated, Report } from "./report.js";

/** A click that was on its way when the preview changed was meant for the earlier one. */
const READING_MS = 800;

interface Props {
  entry: TimelineEntry;
  thread: string;
  workspace: string;
  /** The thread's newest checkpoint. */
  now?: string;
  running: boolean;
  onChanged(): void;
  onClose(): void;
}

/** One checkpoint: what happened there, what going there would change, and the two ways to go. */
export function Checkpoint({ entry, thread, workspace, now, running, onChanged, onClose }: Props): ReactNode {
  const { checkpoint, summary, createdAt } = entry;
  const [force, setForce] = useState(false);
  const [done, setDone] = useState<RewindResult>();
  const { busy, problem, run } = useAction();
  /** The plan that replaced the one which the person agreed to. */
  const [newPlan, setNewPlan] = useState<string>();
  const request = (options: { dryRun?: boolean; plan?: string }): Promise<RewindResult> =>
    api("POST /api/threads/:thread/rewind", { params: { thread }, body: { checkpoint, force, ...options } });
  // Any thread may work in the same folder.
  const stamp = [now, useChanges("files"), useReturns()].join();
  const preview = useLoad(
    `${force} ${newPlan}`,
    async (signal) => done ?? whenFree(() => request({ dryRun: true }), signal),
    stamp,
  );
  const shown = done ?? preview.value;
  const hasJustChanged = useJustChanged(preview.value?.plan);
  const panel = useRef<HTMLElement>(null);

  // By Tab alone, every later checkpoint would lie between the chosen one and its buttons.
  useEffect(() => panel.current?.focus(), [done]);
  // A preview makes the thread count as running too, so only one that failed is loaded again for this.
  useEffect(() => void (!running && preview.problem && preview.reload()), [running]);

  async function rewind({ plan }: RewindResult): Promise<void> {
    const result = await whenFree(() => request({ plan }));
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
      {!done && <Happened entry={entry} workspace={workspace} />}
      {newPlan && !done && <Outdated />}
      {shown && <Report result={shown} workspace={workspace} preview={!done} />}
      <Problem text={problem ?? (running ? undefined : preview.problem)} />
      {preview.problem && running && (
        <p role="status">{say("The preview comes when the thread stops running.", "会话运行结束后会显示预览。")}</p>
      )}
      {preview.problem && !running && <Retry onClick={preview.reload} />}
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
            <button
              type="button"
              className="primary"
              disabled={busy || !shown || hasJustChanged}
              onClick={() => shown && run(() => rewind(shown))}
            >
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

/** The files that changed at a checkpoint and, where it is a rewind, the copies that it kept. */
function Happened({ entry: { files, fileCount, kept }, workspace }: Pick<Props, "entry" | "workspace">): ReactNode {
  return (
    <>
      <Listed title={say("Changed in this step", "这一步的改动")} total={fileCount}>
        {files.map((file, index) => (
          <li key={index}>
            <Change file={file} workspace={workspace} />
          </li>
        ))}
      </Listed>
      {kept && (
        <Listed title={say("Copies that this rewind kept", "这次回退另存的副本")} total={kept.count}>
          {kept.copies.map(({ path, copy }) => (
            <li key={copy}>
              <code>{inline(`${shortPath(path, workspace)} → ${copy}`)}</code>
            </li>
          ))}
        </Listed>
      )}
    </>
  );
}

/** The first of `total` items, under a title. */
function Listed({ title, total, children }: { title: string; total: number; children: ReactNode[] }): ReactNode {
  if (total === 0) return null;
  const more = total - children.length;
  return (
    <div className="happened">
      <h3 className="faint">{title}</h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what has the focus */}
      <ul tabIndex={0}>
        {children}
        {more > 0 && <li>{say(`… and ${count(more)} more`, `……还有 ${count(more)} 项`)}</li>}
      </ul>
    </div>
  );
}

/** True for a moment after one plan takes the place of another. */
function useJustChanged(plan: string | undefined): boolean {
  const [read, setRead] = useState(plan);
  useEffect(() => {
    if (!read) return setRead(plan);
    const timer = setTimeout(setRead, READING_MS, plan);
    return () => clearTimeout(timer);
  }, [plan, read]);
  return !!read && read !== plan;
}

/** An earlier preview may still have the thread locked. */
async function whenFree<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409) || tries === 5 || signal?.aborted) throw error;
      await new Promise((wake) => setTimeout(wake, 300));
    }
  }
}
