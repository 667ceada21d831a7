import "./schedules.css";
import { type ReactNode, useState } from "react";
import { type Answer, api } from "../api.js";
import { dateTime, inline } from "../format.js";
import { useChanges } from "../parts/changes.js";
import { useAction, useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { Empty, Screen } from "../parts/screen.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";
import { EditSchedule, type Schedule } from "./edit.js";

type Run = Answer<"GET /api/schedules/runs">[number];

const SHOWN_RUNS = 20;

export function Schedules(): ReactNode {
  const stamp = useChanges("schedules");
  const { value: schedules, problem, reload } = useApi("GET /api/schedules", {}, stamp);
  const { value: runs = [] } = useApi("GET /api/schedules/runs", { query: {} }, stamp);
  const ended = runs.filter((run) => schedules?.every(({ id }) => id !== run.schedule));
  const about = say(
    "Tasks that run by themselves while the server is up. To add one, ask in a thread: “Every Monday at 9, tidy my downloads.”",
    "服务器运行期间会自动执行的任务。想添加，在会话里说一声就行，比如“每周一 9 点整理下载文件夹”。",
  );
  return (
    <Screen title={say("Schedules", "定时任务")} about={about}>
      <Problem text={problem} />
      {schedules?.length === 0 && <Empty icon="clock">{say("Nothing is scheduled.", "还没有定时任务。")}</Empty>}
      {schedules?.map((schedule) => (
        <ScheduleCard key={schedule.id} schedule={schedule} stamp={stamp} onChanged={reload} />
      ))}
      {ended.length > 0 && (
        <section className="card schedule">
          <h2>{say("Runs of schedules that have ended", "已结束的定时任务的运行记录")}</h2>
          <RunList runs={ended} named />
        </section>
      )}
    </Screen>
  );
}

function ScheduleCard({
  schedule,
  stamp,
  onChanged,
}: {
  schedule: Schedule;
  stamp: string;
  onChanged(): void;
}): ReactNode {
  const { id, task, when, next, paused, thread, last, notifies } = schedule;
  const [editing, setEditing] = useState(false);
  const [unfolded, setUnfolded] = useState(false);
  const { busy, problem, run } = useAction();
  const params = { id };
  const isOpen = last?.outcome === "running" || last?.outcome === "waiting";
  const places = notifies.map((place) => (place === "desktop" ? say("the desktop", "桌面通知") : place));
  return (
    <article className="card stack schedule" aria-label={task}>
      <header className="row">
        <p className="grow raw">{task}</p>
        {paused && <span className="tag">{say("Paused", "已暂停")}</span>}
        {last && <Outcome outcome={last.outcome} />}
      </header>
      <small className="faint">
        {[
          when,
          !paused && say("Next: ", "下次：") + dateTime(next),
          places.length > 0
            ? say(`Results go to: ${places.join(", ")}`, `结果发送到：${places.join("、")}`)
            : say("Nobody is notified", "不通知任何人"),
        ]
          .filter(Boolean)
          .join(" · ")}
      </small>
      {last?.outcome === "waiting" && (
        <p className="warning">
          {say("It does not run again until its request is answered. ", "它的请求得到答复之前，不会再次运行。")}
          <a href={linkTo({ thread })}>{say("Answer it", "去处理")}</a>
        </p>
      )}
      {last?.error && (
        <p className="problem">
          {last.error} <a href={linkTo({ thread })}>{say("Open its thread", "打开会话")}</a>
        </p>
      )}
      {last && (
        <details onToggle={({ currentTarget }) => setUnfolded(currentTarget.open)}>
          <summary>
            <Icon name="chevron" />
            {say("Runs", "运行记录")}
          </summary>
          {unfolded && <Runs schedule={id} stamp={stamp} />}
        </details>
      )}
      <Problem text={problem} />
      <footer className="actions">
        <button
          type="button"
          disabled={busy || isOpen}
          onClick={() => run(() => api("POST /api/schedules/:id/run", { params }).then(onChanged))}
        >
          {say("Run now", "立即运行")}
        </button>
        <button
          type="button"
          disabled={busy}
          onClick={() =>
            run(() => api("PATCH /api/schedules/:id", { params, body: { paused: !paused } }).then(onChanged))
          }
        >
          {paused ? say("Resume", "恢复") : say("Pause", "暂停")}
        </button>
        <button type="button" onClick={() => setEditing(true)}>
          {say("Edit", "编辑")}
        </button>
        <RemoveButton
          label={say("Remove this schedule", "删除这个定时任务")}
          warning={say("The task will not run again. Its thread stays.", "任务将不再运行，会话仍会保留。")}
          remove={() => api("DELETE /api/schedules/:id", { params }).then(onChanged)}
        />
      </footer>
      {editing && <EditSchedule schedule={schedule} onSaved={onChanged} onClose={() => setEditing(false)} />}
    </article>
  );
}

function Runs({ schedule, stamp }: { schedule: string; stamp: string }): ReactNode {
  const { value, problem } = useApi("GET /api/schedules/runs", { query: { schedule } }, stamp);
  return value ? <RunList runs={value} /> : <Problem text={problem} />;
}

/** With `named`, each run is shown with its task. */
function RunList({ runs, named }: { runs: Run[]; named?: boolean }): ReactNode {
  return (
    <ul className="runs">
      {runs.slice(0, SHOWN_RUNS).map(({ schedule, task, thread, started, outcome, error }) => (
        <li key={schedule + started} className="row">
          <div className="grow">
            <a className="cut" href={linkTo({ thread })}>
              {dateTime(started) + (named ? ` · ${inline(task)}` : "")}
            </a>
            {error && <small className="problem">{error}</small>}
          </div>
          <Outcome outcome={outcome} />
        </li>
      ))}
    </ul>
  );
}

function Outcome({ outcome }: Pick<Run, "outcome">): ReactNode {
  const [colour, words] = {
    running: ["now", say("Running", "运行中")],
    waiting: ["changed", say("Waits for approval", "等待批准")],
    done: ["created", say("Done", "已完成")],
    failed: ["deleted", say("Failed", "失败")],
    cancelled: ["", say("Stopped", "已停止")],
  }[outcome];
  return <span className={`tag ${colour}`}>{words}</span>;
}
