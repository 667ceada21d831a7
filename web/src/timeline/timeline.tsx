import { type ReactNode, useEffect, useRef, useState } from "react";
import type { ThreadSummary } from "../api.js";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { Empty } from "../parts/screen.js";
import { say } from "../say.js";
import { Checkpoint } from "./checkpoint.js";
import { Tree } from "./tree.js";
import "./timeline.css";

interface Props {
  view: ThreadSummary;
  /** Changes when the thread does. */
  stamp: string;
  onChanged(): void;
}

export function Timeline({ view: { thread, workspace }, stamp, onChanged }: Props): ReactNode {
  const { value: history, problem, reload } = useApi("GET /api/threads/:thread/history", { params: { thread } }, stamp);
  const [chosen, setChosen] = useState<string>();
  const entry = history?.find(({ checkpoint }) => checkpoint === chosen);
  const scroller = useRef<HTMLDivElement>(null);
  const chosenRow = (): HTMLElement | null | undefined => scroller.current?.querySelector("[aria-pressed=true]");

  // In a narrow window the panel grows over the list, and would hide the point that it is about.
  useEffect(() => {
    if (!chosen || !scroller.current) return;
    const observer = new ResizeObserver(() => chosenRow()?.scrollIntoView({ block: "nearest" }));
    observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [chosen]);

  function close(): void {
    chosenRow()?.focus();
    setChosen(undefined);
  }

  function changed(): void {
    reload();
    onChanged();
  }

  if (!history) return <Problem text={problem} />;
  if (history.length === 0) return <Empty icon="clock">{say("There is no checkpoint yet.", "还没有检查点。")}</Empty>;
  return (
    <div className="timeline">
      <div className="scroll" ref={scroller}>
        <Tree history={history} chosen={chosen} onChoose={setChosen} />
      </div>
      {entry ? (
        <Checkpoint key={chosen} {...{ entry, thread, workspace }} onChanged={changed} onClose={close} />
      ) : (
        <p className="checkpoint faint">
          {say("Choose a point to see which files a rewind would change.", "选择一个检查点，看看回退会改动哪些文件。")}
        </p>
      )}
    </div>
  );
}
