import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, type ThreadSummary, type TimelineEntry } from "../api.js";
import { useLoad, useSearch } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { Retry } from "../parts/retry.js";
import { Empty } from "../parts/screen.js";
import { say } from "../say.js";
import { Checkpoint } from "./checkpoint.js";
import { Tree } from "./tree.js";
import "./timeline.css";

const FIRST_PAGE = 80;

interface Props {
  view: ThreadSummary;
  /** Changes when the thread does. */
  stamp: string;
  onChanged(): void;
}

export function Timeline({ view, stamp, onChanged }: Props): ReactNode {
  const { thread, workspace } = view;
  const [typed, setTyped] = useState("");
  const { words: file, limit, setLimit } = useSearch(typed, FIRST_PAGE);
  const { value, problem, reload } = useLoad(
    thread,
    async (signal) => {
      const query = { file, limit: String(limit) };
      return { ...(await api("GET /api/threads/:thread/timeline", { params: { thread }, query, signal })), file };
    },
    JSON.stringify([stamp, file, limit]),
  );
  // The entry itself is kept, because a search or newer checkpoints may take it out of the list.
  const [chosen, setChosen] = useState<TimelineEntry>();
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

  function list(): ReactNode {
    if (!value) return undefined;
    if (!value.now) return <Empty icon="clock">{say("There is no checkpoint yet.", "还没有检查点。")}</Empty>;
    if (value.entries.length === 0) {
      return <Empty icon="file">{say("This thread changed no such file.", "这个会话没有改动过这样的文件。")}</Empty>;
    }
    return (
      <>
        {value.more && (
          // The whole list is loaded again, so that it is of one moment. Tripling keeps the total cost linear.
          <button type="button" className="earlier" onClick={() => setLimit(limit * 3)}>
            {say("Show earlier", "显示更早的")}
          </button>
        )}
        <Tree entries={value.entries} now={value.now} chosen={chosen?.checkpoint} onChoose={setChosen} />
      </>
    );
  }

  const find = say("Find when a file changed", "查找某个文件何时被改动");
  return (
    <div className="timeline">
      <div className="checkpoints">
        <search>
          <input
            type="search"
            aria-label={find}
            placeholder={find}
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
          {value?.file && value.entries.length > 0 && (
            <small className="faint" role="status">
              {say(
                "Above each change is the checkpoint just before it. Rewind there for the earlier version.",
                "每次改动的上一行是改动前的检查点，回退到那里即可找回之前的版本。",
              )}
            </small>
          )}
          <Problem text={problem} />
          {problem && <Retry onClick={reload} />}
        </search>
        <div className="scroll" ref={scroller}>
          <div>{list()}</div>
        </div>
      </div>
      {chosen ? (
        <Checkpoint
          key={chosen.checkpoint}
          {...{ thread, workspace }}
          entry={chosen}
          now={value?.now}
          running={view.status === "running"}
          onChanged={changed}
          onClose={close}
        />
      ) : (
        <p className="checkpoint faint">
          {say("Choose a point to see which files a rewind would change.", "选择一个检查点，看看回退会改动哪些文件。")}
        </p>
      )}
    </div>
  );
}
