import "./review.css";
import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { headlineOf } from "../../../src/service/rewind-report.js";
import { api, type RewindResult, type TurnReview } from "../api.js";
import type { LiveView } from "../chat/entries.js";
import { count } from "../format.js";
import { useAction, useLoad } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { Outdated, Report } from "../timeline/report.js";
import { FileList } from "./file-list.js";

/** The end of the last turn: its changes to keep or undo, and the report of an undo. */
export function Review({ view, onChanged }: { view: LiveView; onChanged(): void }): ReactNode {
  const { thread, workspace, status, run, items, updatedAt } = view;
  const hasEnded = !run && status !== "waiting";
  const turns = items.filter(({ type }) => type === "user").length;
  const { value, problem, reload } = useLoad(
    `${thread} ${turns} ${hasEnded}`,
    async (signal) => (hasEnded ? api("GET /api/threads/:thread/review", { params: { thread }, signal }) : undefined),
    `${status} ${updatedAt}`,
  );
  const [done, setDone] = useState<{ turn: string; result: RewindResult }>();
  // Keeping changes nothing on the server, so only this browser remembers it.
  const [kept, setKept] = useState(() => localStorage.getItem(`kept:${thread}`));
  const earlierTurns = useRef(turns);
  useEffect(() => {
    if (run || turns > earlierTurns.current) setDone(undefined);
    earlierTurns.current = turns;
  }, [run, turns]);

  function keep(turn: string): void {
    localStorage.setItem(`kept:${thread}`, turn);
    setKept(turn);
    setDone(undefined);
  }

  function undone(turn: string, result: RewindResult): void {
    setDone({ turn, result });
    reload();
    onChanged();
  }

  // The turn before one that was just undone must not take its place under the pointer.
  const review = value?.changes.length && (!done || done.turn === value.turn) ? value : undefined;
  return (
    <>
      {review && kept === review.turn && (
        <p className="row faint">
          {say("Kept: ", "已保留：") + headlineOf(review.changes, say)}
          <button type="button" className="quiet" onClick={() => keep("")}>
            {say("Review", "查看")}
          </button>
        </p>
      )}
      {review && kept !== review.turn && (
        <ReviewCard
          key={`${review.turn} ${review.changes.length}`}
          {...{ thread, review }}
          onKeep={() => keep(review.turn)}
          onUndone={(result) => undone(review.turn, result)}
        />
      )}
      {done && (
        <section ref={focus} tabIndex={-1} className="review card stack" aria-label={say("Undone", "已撤销")}>
          <header className="row">
            <h2 className="grow">{say("Undone", "已撤销")}</h2>
            <IconButton icon="close" label={say("Close", "关闭")} onClick={() => setDone(undefined)} />
          </header>
          <ScrollingReport result={done.result} workspace={workspace} />
          <small className="faint">
            {say("The timeline can take this back.", "可在时间线中撤回这次撤销。")}
            {done.result.kept.length > 0 && say(" It also remembers where the copies are.", "副本的位置也记在那里。")}
          </small>
        </section>
      )}
      <Problem text={problem} />
    </>
  );
}

interface CardProps {
  thread: string;
  review: TurnReview;
  onKeep(): void;
  onUndone(result: RewindResult): void;
}

function ReviewCard({ thread, review, onKeep, onUndone }: CardProps): ReactNode {
  const { turn, workspace, changes } = review;
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const [preview, setPreview] = useState<{ only?: string[]; result: RewindResult }>();
  const { busy, problem, run } = useAction();
  const card = useRef<HTMLElement>(null);

  /** Without a `plan`, it only previews. */
  function undo(only?: string[], plan?: string): void {
    void run(async () => {
      const body = { turn, only, plan, dryRun: plan === undefined };
      const result = await api("POST /api/threads/:thread/undo", { params: { thread }, body });
      if (body.dryRun || result.outdated) return setPreview({ only, result });
      setPreview(undefined);
      setTicked(new Set());
      onUndone(result);
    });
  }

  function back(): void {
    setPreview(undefined);
    focus(card.current);
  }

  return (
    <section ref={card} tabIndex={-1} className="review card stack" aria-label={say("Review", "改动")}>
      <h2>{headlineOf(changes, say)}</h2>
      <div className="stack" hidden={!!preview}>
        <FileList {...{ thread, review, ticked }} onTick={setTicked} />
        <fieldset className="actions" disabled={busy}>
          <button type="button" className="primary" onClick={onKeep}>
            {say("Keep", "保留")}
          </button>
          <button type="button" onClick={() => undo()}>
            {say("Undo all", "全部撤销")}
          </button>
          <button type="button" disabled={ticked.size === 0} onClick={() => undo([...ticked])}>
            {say(`Undo ticked (${count(ticked.size)})`, `撤销所选（${count(ticked.size)}）`)}
          </button>
        </fieldset>
      </div>
      {preview && (
        <>
          {preview.result.outdated && <Outdated />}
          <ScrollingReport result={preview.result} workspace={workspace} preview />
          <p className="faint">
            {preview.only
              ? say("The conversation stays.", "对话保持不变。")
              : say("Your last message and its answer are taken back too.", "你的上一条消息及其回答也会一并撤销。")}
          </p>
          <fieldset className="actions" disabled={busy}>
            <button
              type="button"
              className="danger"
              // The second half of a double click must not confirm what the first has only just shown.
              onClick={({ detail }) => detail > 1 || undo(preview.only, preview.result.plan)}
            >
              {say("Undo", "撤销")}
            </button>
            <button type="button" ref={focus} onClick={back}>
              {say("Back", "返回")}
            </button>
          </fieldset>
        </>
      )}
      <Problem text={problem} />
    </section>
  );
}

function ScrollingReport(props: ComponentProps<typeof Report>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what has the focus
    <div className="report stack" tabIndex={0}>
      <Report {...props} />
    </div>
  );
}

/** The button that was pressed has been hidden, so the keyboard needs a new place. It waits to be enabled. */
function focus(element: HTMLElement | null): void {
  requestAnimationFrame(() => element?.focus());
}
