import type { ReactNode } from "react";
import { api } from "../api.js";
import { TaskLog } from "../calls/task-log.js";
import { Chat } from "../chat/chat.js";
import { useThread } from "../chat/use-thread.js";
import { Files } from "../files/files.js";
import { titleOf } from "../format.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { go, linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { Timeline } from "../timeline/timeline.js";
import type { Overview } from "./use-overview.js";

interface Props {
  thread: string;
  place: Place;
  overview: Overview;
  demo?: string[];
}

/** One thread, and the four ways to look at it. */
export function Thread({ thread, place, overview, demo }: Props): ReactNode {
  const { threads, approvals = [], refresh } = overview;
  const stamp = JSON.stringify([
    threads.find((each) => each.thread === thread),
    approvals.filter((each) => each.thread === thread).map(({ id }) => id),
  ]);
  const { view, problem, reload } = useThread(thread, stamp, refresh);
  const tabs = [
    [undefined, say("Chat", "对话")],
    ["log", say("Task log", "任务日志")],
    ["timeline", say("Timeline", "时间线")],
    ["files", say("Files", "文件")],
  ];

  function changed(): void {
    reload();
    void refresh();
  }

  async function remove(): Promise<void> {
    await api("DELETE /api/threads/:thread", { params: { thread } });
    await refresh();
    go({});
  }

  function body(): ReactNode {
    if (!view) return <Problem text={problem} />;
    if (place.view === "log") return <TaskLog view={view} />;
    if (place.view === "timeline") return <Timeline view={view} stamp={stamp} onChanged={changed} />;
    if (place.view === "files") return <Files place={place} workspace={view.workspace} stamp={stamp} />;
    return <Chat view={view} demo={demo} onChanged={changed} />;
  }

  return (
    <>
      <header className="bar">
        <h1 className="cut">{view && titleOf(view)}</h1>
        <nav className="tabs" aria-label={say("This thread", "当前会话")}>
          {tabs.map(([tab, label]) => (
            <a key={label} href={linkTo({ thread, view: tab })} aria-current={place.view === tab}>
              {label}
            </a>
          ))}
        </nav>
        <RemoveButton
          label={say("Delete this thread", "删除这个会话")}
          warning={say(
            "The conversation and its checkpoints go for good, so nothing in it can be undone any more. Your files stay as they are, and files that a rewind took away go to the kept folder in Clawgraph's home.",
            "对话和检查点将被永久删除，其中的操作也无法再撤销。你的文件保持不变；曾被回退移除的文件会存入 Clawgraph 主目录下的 kept 文件夹。",
          )}
          remove={remove}
        />
      </header>
      {body()}
    </>
  );
}
