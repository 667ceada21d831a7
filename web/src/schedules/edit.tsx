import { type ReactNode, useState } from "react";
import { type Answer, api } from "../api.js";
import { Confirm } from "../parts/confirm.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

export type Schedule = Answer<"GET /api/schedules">[number];

type Kind = "cron" | "every_minutes" | "at";

const INPUTS = {
  cron: { placeholder: "0 9 * * 1" },
  every_minutes: { type: "number", min: 1 },
  at: { type: "datetime-local" },
};

export function EditSchedule({
  schedule,
  onSaved,
  onClose,
}: {
  schedule: Schedule;
  onSaved(): void;
  onClose(): void;
}): ReactNode {
  const [opened] = useState(() => fieldsOf(schedule));
  const [fields, setFields] = useState(opened);
  const { task, kind, time, zone } = fields;
  const { busy, problem, run } = useAction();
  const kinds: Record<Kind, [choice: string, field: string]> = {
    cron: [
      say("At set times", "按固定时间"),
      say("Cron: minute, hour, day, month, weekday", "Cron：分、时、日、月、星期"),
    ],
    every_minutes: [say("At an interval", "按固定间隔"), say("Minutes between runs", "间隔分钟数")],
    at: [say("Once", "只运行一次"), say("Date and time", "日期和时间")],
  };

  /** Only what was changed is sent: a timing that is sent again starts its interval afresh. */
  async function save(): Promise<void> {
    const body = {
      ...(task !== opened.task && { task }),
      ...((kind !== opened.kind || time !== opened.time) && { [kind]: kind === "every_minutes" ? Number(time) : time }),
      ...(zone !== opened.zone && { time_zone: zone }),
    };
    if (Object.keys(body).length > 0) await api("PATCH /api/schedules/:id", { params: { id: schedule.id }, body });
    onSaved();
    onClose();
  }

  function choose(kind: Kind): void {
    setFields({ ...fields, kind, time: kind === opened.kind ? opened.time : "" });
  }

  return (
    <Dialog title={say("Edit the schedule", "编辑定时任务")} onClose={onClose}>
      <Form className="stack" onSubmit={() => run(save)}>
        <label>
          {say("Task", "任务")}
          <textarea required value={task} onChange={({ target }) => setFields({ ...fields, task: target.value })} />
        </label>
        <label>
          {say("When", "何时运行")}
          <select value={kind} onChange={({ target }) => choose(target.value as Kind)}>
            {Object.entries(kinds).map(([each, [label]]) => (
              <option key={each} value={each}>
                {label}
              </option>
            ))}
          </select>
        </label>
        <label>
          {kinds[kind][1]}
          <input
            required
            {...INPUTS[kind]}
            value={time}
            onChange={({ target }) => setFields({ ...fields, time: target.value })}
          />
        </label>
        <label>
          {say("Time zone", "时区")}
          <select value={zone} onChange={({ target }) => setFields({ ...fields, zone: target.value })}>
            {[...new Set([opened.zone, ...Intl.supportedValuesOf("timeZone")])].map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
        <Problem text={problem} />
        <Confirm disabled={busy} onCancel={onClose}>
          {say("Save", "保存")}
        </Confirm>
      </Form>
    </Dialog>
  );
}

function fieldsOf({ task, timing }: Schedule): { task: string; kind: Kind; time: string; zone: string } {
  const kind = timing.cron ? "cron" : timing.every_minutes ? "every_minutes" : "at";
  const time = kind === "at" ? String(timing.at).replace(" ", "T").slice(0, 16) : String(timing[kind]);
  return { task, kind, time, zone: timing.time_zone };
}
