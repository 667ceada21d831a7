import type { ReactNode } from "react";
import { Earlier } from "../chat/earlier.js";
import type { LiveView } from "../chat/entries.js";
import { duration } from "../format.js";
import { Empty } from "../parts/screen.js";
import { say } from "../say.js";
import { CallView } from "./call.js";

/** The thread's calls without the replies between them, under the message that led to each. */
export function TaskLog({ view, onEarlier }: { view: LiveView; onEarlier(): void }): ReactNode {
  const { thread, workspace, items, earlier } = view;
  const calls = items.filter((entry) => entry.type === "call");
  const time = duration(calls.reduce((sum, { result }) => sum + (result?.ms ?? 0), 0));
  const failed = calls.filter(({ result }) => result?.ok === false).length;
  if (calls.length === 0 && earlier === 0)
    return <Empty icon="clock">{say("No tool has been called yet.", "还没有调用过工具。")}</Empty>;
  return (
    <div className="scroll">
      <div className="column task-log">
        <Earlier view={view} onClick={onEarlier} />
        <p className="faint">
          {earlier > 0 && say("Of those shown: ", "已显示部分：")}
          {say(
            `Calls: ${calls.length} · Failed: ${failed} · Time: ${time}`,
            `调用 ${calls.length} 次 · 未完成 ${failed} 次 · 用时 ${time}`,
          )}
        </p>
        {items.map((entry, index) => {
          if (entry.type === "call") return <CallView key={entry.callId} call={entry} {...{ thread, workspace }} />;
          return (
            entry.type === "user" && (
              <h2 key={index} className="cut">
                {entry.text}
              </h2>
            )
          );
        })}
      </div>
    </div>
  );
}
