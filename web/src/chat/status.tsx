import { type ReactNode, useEffect, useState } from "react";
import { api } from "../api.js";
import { inline } from "../format.js";
import { threadChanged } from "../parts/changes.js";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";
import type { LiveView } from "./entries.js";

/** A pause in the model's answer is named once it has lasted this long. */
const SILENT_SECONDS = 3;

export function Working({ view: { run, items } }: { view: LiveView }): ReactNode {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const since = Date.now();
    setSeconds(0);
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - since) / 1000)), 1000);
    return () => clearInterval(timer);
  }, [items]);

  function text(): string {
    if (!run) return say("Running in another process…", "正在另一个进程中运行……");
    // A sub-agent's call stays open while its model is asked, so only the last entry tells.
    const last = items.at(-1);
    const isCalling = items.some((entry) => entry.type === "call" && !entry.result && entry.agent === last?.agent);
    if (isCalling || seconds < SILENT_SECONDS) return say("Working…", "正在处理……");
    return say("Waiting for the model…", "正在等待模型……");
  }
  return (
    <p className="working faint">
      <span className="dot running" />
      {text()}
      {run && seconds >= SILENT_SECONDS && <span aria-hidden="true">{say(`${seconds} s`, `${seconds} 秒`)}</span>}
    </p>
  );
}

export function MissingWorkspace({ view: { thread, workspace } }: { view: LiveView }): ReactNode {
  const { busy, problem, run } = useAction();
  const recreate = (): Promise<void> =>
    api("POST /api/threads/:thread/workspace", { params: { thread } }).then(() => threadChanged(thread));
  return (
    <div className="card stack">
      <p>
        {say(
          `This thread's folder, ${inline(workspace)}, is gone. If you moved it, put it back. Or go on in an empty folder of that name.`,
          `这个会话的工作文件夹 ${inline(workspace)} 不见了。如果是移走了，请放回原处；也可以新建一个同名的空文件夹继续。`,
        )}
      </p>
      <div className="actions row">
        <button type="button" disabled={busy} onClick={() => run(recreate)}>
          {say("Create the folder again", "重新创建文件夹")}
        </button>
        <a href={linkTo({})}>{say("Start a new thread", "新建会话")}</a>
      </div>
      <Problem text={problem} />
    </div>
  );
}
