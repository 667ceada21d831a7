import type { ReactNode } from "react";
import { api, type ThreadSummary } from "../api.js";
import { dateTime } from "../format.js";
import { useApi } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { Empty, Screen } from "../parts/screen.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";

/** A schedule's thread is among `threads` only once it has run. */
export function Schedules({ threads }: { threads: ThreadSummary[] }): ReactNode {
  const { value: schedules, problem, reload } = useApi("GET /api/schedules", {});
  const about = say(
    "Tasks that run by themselves while the server is up. To add one, ask in a thread: “Every Monday at 9, tidy my downloads.”",
    "服务器运行期间会自动执行的任务。想添加，在会话里说一声就行，比如“每周一 9 点整理下载文件夹”。",
  );
  return (
    <Screen title={say("Schedules", "定时任务")} about={about}>
      <Problem text={problem} />
      {schedules?.length === 0 && <Empty icon="clock">{say("Nothing is scheduled.", "还没有定时任务。")}</Empty>}
      {schedules?.map(({ id, task, when, next, thread }) => (
        <article key={id} className="card row">
          <div className="grow">
            <p className="raw">{task}</p>
            <small className="faint">
              {when} · {say("Next: ", "下次：") + dateTime(next)}{" "}
              {threads.some((each) => each.thread === thread) && (
                <a href={linkTo({ thread })}>{say("Open its thread", "打开会话")}</a>
              )}
            </small>
          </div>
          <RemoveButton
            label={say("Remove this schedule", "删除这个定时任务")}
            warning={say("The task will not run again. Its thread stays.", "任务将不再运行，会话仍会保留。")}
            remove={() => api("DELETE /api/schedules/:id", { params: { id } }).then(reload)}
          />
        </article>
      ))}
    </Screen>
  );
}
