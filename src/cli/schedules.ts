// What the `schedules` command does.
import { absolutePath } from "../base/files.js";
import type { Say } from "../base/text.js";
import type { Schedule, ScheduleRun } from "../service/types.js";
import { describePlaces, nothingRunsSchedules, type ScheduleChanges } from "../tools/schedules/fields.js";
import { EXIT } from "./exit.js";
import { hint } from "./hint.js";
import { printTable } from "./screen/columns.js";
import { inline, oneLine, printable, printJson } from "./screen/printable.js";
import type { Session } from "./session.js";

export async function list({ service, flags, say }: Session): Promise<void> {
  const schedules = await service.schedules();
  const found = await schedules.list();
  if (flags.json) return printJson(found);
  if (found.length === 0) {
    return console.error(say("No schedules. Ask the butler for one.", "还没有定时任务，可以直接让管家添加。"));
  }
  const rows = found.map((schedule) => {
    const { id, last, when, task } = schedule;
    return [id, nextOf(schedule, say), last ? outcomeOf(last, say) : "-", when, oneLine(task, 200)];
  });
  printTable(say("ID NEXT LAST WHEN TASK", "编号 下次 上次 时间 内容"), rows);
  if (!(await schedules.isServed())) console.error(nothingRunsSchedules(say));
  const unheard = found.filter(({ notifies }) => notifies.length === 0).map(({ id }) => id);
  if (unheard.length > 0) console.error(`${unheard.join(", ")}: ${describePlaces([], say)}`);
}

export async function listRuns({ service, flags, say }: Session, id?: string): Promise<void> {
  const runs = await (await service.schedules()).runs(id);
  if (flags.json) return printJson(runs);
  if (runs.length === 0) return console.error(say("No runs yet.", "还没有运行过。"));
  const rows = runs.map((run) => [
    timeOf(run.started),
    outcomeOf(run, say),
    run.thread,
    oneLine(run.error ?? run.task, 200),
  ]);
  printTable(say("STARTED OUTCOME THREAD DETAIL", "开始时间 结果 会话 详情"), rows);
}

/** Changes a schedule, and shows it as it then is. */
export async function edit({ service, flags, say }: Session, id: string, changes: ScheduleChanges): Promise<void> {
  const folders = changes.folders?.map((folder) => absolutePath(folder));
  const schedule = await (await service.schedules()).edit(id, { ...changes, folders });
  if (flags.json) return printJson(schedule);
  const lines = [
    `${id}: ${schedule.when}`,
    say("Next: ", "下次：") + nextOf(schedule, say),
    ...[schedule.workspace, ...schedule.folders].map((folder) => say("Folder: ", "文件夹：") + folder),
    ...schedule.rules.map((rule) => say("Rule: ", "规则：") + rule),
    describePlaces(schedule.notifies, say),
  ];
  console.log([...lines.map(inline), say("Task: ", "内容：") + printable(schedule.task)].join("\n"));
}

export async function run({ service, say, cancellable }: Session, id: string): Promise<void> {
  const schedules = await service.schedules();
  if (await schedules.isServed()) {
    await schedules.runNow(id);
    return console.log(say("Started. To see how it ends: ", "已开始。查看结果：") + hint("schedules", "runs", id));
  }
  console.error(say("No server is running, so it runs here…", "没有正在运行的服务，改在这里运行……"));
  const { outcome, text } = await cancellable((signal) => schedules.runHere(id, signal));
  if (outcome === "done") return console.log(printable(text));
  console.error(`${outcomeOf({ outcome }, say)}\n${printable(text)}`.trim());
  const [last] = await schedules.runs(id);
  if (last && outcome === "waiting") console.error(say("To answer: ", "前往处理：") + hint("--thread", last.thread));
  process.exitCode = outcome === "running" ? EXIT.failed : EXIT[outcome];
}

function nextOf({ paused, next }: Schedule, say: Say): string {
  return paused ? say("paused", "已暂停") : timeOf(next);
}

function timeOf(iso: string): string {
  return new Date(iso).toLocaleString("sv");
}

function outcomeOf({ outcome }: Pick<ScheduleRun, "outcome">, say: Say): string {
  const chinese = { running: "运行中", waiting: "等待批准", done: "已完成", failed: "失败", cancelled: "已取消" };
  return say(outcome, chinese[outcome]);
}
