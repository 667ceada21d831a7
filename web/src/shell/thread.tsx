import type { ReactNode } from "react";
import { type Approval, api } from "../api.js";
import { TaskLog } from "../calls/task-log.js";
import { Chat } from "../chat/chat.js";
import { useThread } from "../chat/use-thread.js";
import { Files } from "../files/files.js";
import { titleOf } from "../format.js";
import { tellChanges, threadChanged, useChanges } from "../parts/changes.js";
import { Owner } from "../parts/owner.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { go, linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { Timeline } from "../timeline/timeline.js";
import { RenameButton } from "./rename-button.js";

interface Props {
  thread: string;
  place: Place;
  /** The requests of all threads. */
  approvals?: Approval[];
  demo?: string[];
}

/** One thread, and the four ways to look at it. */
export function Thread({ thread, place, approvals = [], demo }: Props): ReactNode {
  const stamp = useChanges("files", thread);
  const { view, problem, reload, showEarlier } = useThread(thread);
  const tabs = [
    [undefined, say("Chat", "对话")],
    ["log", say("Task log", "任务日志")],
    ["timeline", say("Timeline", "时间线")],
    ["files", say("Files", "文件")],
  ];

  function changed(): void {
    reload();
    threadChanged(thread);
  }

  async function remove(): Promise<void> {
    await api("DELETE /api/threads/:thread", { params: { thread } });
    go({});
    tellChanges([{ topic: "threads" }, { topic: "requests" }]);
  }

  function body(): ReactNode {
    if (!view) return <Problem text={problem} />;
    if (place.view === "log") return <TaskLog view={view} onEarlier={showEarlier} />;
    if (place.view === "timeline") return <Timeline view={view} stamp={stamp} onChanged={changed} />;
    if (place.view === "files") return <Files place={place} workspace={view.workspace} stamp={stamp} />;
    const own = approvals.filter((each) => each.thread === thread);
    return <Chat view={view} approvals={own} demo={demo} onChanged={changed} onEarlier={showEarlier} />;
  }

  return (
    <>
      <header className="bar">
        <h1 className="cut">{view && titleOf(view)}</h1>
        <Owner name={view?.owner} />
        {view && <RenameButton thread={thread} title={view.title} onRenamed={changed} />}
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
      {view?.parent !== undefined && (
        <p className="forked cut faint">
          {say("Forked from ", "分叉自：")}
          {view.parentTitle === undefined ? (
            say("a thread that was deleted", "一个已删除的会话")
          ) : (
            <a href={linkTo({ thread: view.parent })}>{titleOf({ title: view.parentTitle })}</a>
          )}
        </p>
      )}
      {body()}
    </>
  );
}
