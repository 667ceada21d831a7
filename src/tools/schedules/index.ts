import { randomBytes } from "node:crypto";
import { z } from "zod";
import { existingFolder, isInside, sqlitePath } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { parseRule, sandboxRule } from "../../config/rules.js";
import type { Config } from "../../config/settings.js";
import { type Rights, SCHEDULER_LOCK, type ScheduleRow, threadOfSchedule } from "../../store/schedules.js";
import type { Store } from "../../store/store.js";
import type { Timing } from "../../store/timing.js";
import { type BuiltinContext, type BuiltinReview, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { locate, showPath } from "../files/locate.js";
import type { Touches } from "../tool.js";
import {
  changedColumns,
  changesSchema,
  describePlaces,
  nothingRunsSchedules,
  placesOf,
  scheduleSchema,
} from "./fields.js";

const MOST_SCHEDULES = 100;

/** They change no file, so none is looked at, and no rewind takes them back. */
const ASKS = { ask: true, paths: [], onlyPaths: true, lasting: true };

const forModel: Say = (english) => english;
const idSchema = z.object({ id: z.coerce.string() });

interface ScheduleToolOptions {
  store: Store;
  config: Config;
  /** The agent runs code unasked in the sandbox, whether by a flag or by the settings. */
  sandboxed: boolean;
  say: Say;
}

/** A schedule as it would be stored. */
type Draft = Pick<ScheduleRow, "owner" | "workspace" | "channel" | "chat" | "task" | "timing" | "next_at"> &
  Partial<Pick<ScheduleRow, "paused">>;

export function scheduleTools(options: ScheduleToolOptions): BuiltinTool[] {
  const tools = [addTool, listTool, removeTool, editTool, runTool];
  return tools.map((tool) => ({ ...tool(options), ownDataOnly: true }));
}

function addTool(options: ScheduleToolOptions): BuiltinTool {
  const { store, say } = options;

  async function plan(args: z.infer<typeof scheduleSchema>, context: BuiltinContext): Promise<[Draft, Rights]> {
    const { thread, owner, workspace } = context;
    const { timing, times } = (await import("../../store/timing.js")).checkTiming(args, forModel);
    const { channel = null, chat = null } = (await store.threads.get(thread)) ?? {};
    const rules = [...(await store.threads.rules(thread)), ...(options.sandboxed ? [sandboxRule("all")] : [])];
    // What the operator granted a named user's thread was for that thread alone.
    const folders = [
      ...(owner ? [] : context.folders.slice(1)),
      ...(await namedFolders(args.folders, workspace, context)),
    ];
    return [
      { owner, workspace, channel, chat, task: args.task, timing: JSON.stringify(timing), next_at: times[0] },
      { folders: [...new Set(folders)], rules: [...new Set(owner ? rules.filter(staysInWorkspace) : rules)] },
    ];
  }

  return defineBuiltin({
    name: "add_schedule",
    description: "Run a task later or regularly. Give one of at, every_minutes and cron.",
    schema: scheduleSchema,
    summary: ({ task }) => task,
    touches: ({ folders }, context) => touchesOf(folders, store, context as BuiltinContext),
    review: async (args, context) =>
      reviewOf(options, say("Add a schedule: ", "添加定时任务："), ...(await plan(args, context))),
    async run(args, context) {
      if ((await store.schedules.list(context.owner)).length >= MOST_SCHEDULES) {
        throw new Error(`There are ${MOST_SCHEDULES} schedules already. Remove one first.`);
      }
      const [draft, { folders, rules }] = await plan(args, context);
      requireApproved({ folders, rules }, context);
      const id = randomBytes(3).toString("hex");
      await store.schedules.add({ ...draft, id, folders: JSON.stringify(folders), rules: JSON.stringify(rules) });
      // Shown as well as told, since the model may not pass them on, and there may have been no request to show them.
      for (const text of await warningsOf(options, draft, say)) context.emit({ type: "notice", text });
      const warnings = await warningsOf(options, draft, forModel);
      return [`Added schedule ${id}.`, ...warnings.map((warning) => `Tell the user: ${warning}`)].join("\n");
    },
  });
}

function listTool({ store }: ScheduleToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "list_schedules",
    description: "List the user's schedules.",
    schema: z.object({}),
    effect: "read",
    async run(_args, { owner }) {
      const { describeTiming } = await import("../../store/timing.js");
      const lines: string[] = [];
      for (const row of await store.schedules.list(owner)) {
        const { folders } = await store.schedules.rightsOf(row);
        const [last] = await store.schedules.runs({ schedule: row.id }, 1);
        const facts = [
          describeTiming(JSON.parse(row.timing), forModel),
          row.paused ? "paused" : `next ${new Date(row.next_at).toISOString()}`,
          last && `last run ${last.outcome}${last.error ? ` (${last.error})` : ""}`,
          folders.length > 0 && `folders ${JSON.stringify(folders)}`,
        ];
        lines.push(`${row.id}: ${facts.filter(Boolean).join(", ")}: ${row.task}`);
      }
      return lines.join("\n") || "None.";
    },
  });
}

function removeTool({ store, say }: ScheduleToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "remove_schedule",
    description: "Remove a schedule.",
    schema: idSchema,
    summary: ({ id }) => id,
    async review({ id }, context) {
      const { task } = await find(store, id, context);
      return { ...ASKS, description: `${say(`Remove schedule ${id}:`, `删除定时任务 ${id}：`)}\n${task}` };
    },
    run: async ({ id }, { owner }) => ((await store.schedules.remove(id, owner)) ? "Removed." : "It was gone already."),
  });
}

function editTool(options: ScheduleToolOptions): BuiltinTool {
  const { store, say } = options;
  const schema = idSchema.extend(changesSchema.shape);

  async function plan(
    { id, ...changes }: z.infer<typeof schema>,
    context: BuiltinContext,
  ): Promise<{ row: ScheduleRow; columns: Partial<ScheduleRow>; rights: Rights }> {
    const row = await find(store, id, context);
    const folders = changes.folders && (await namedFolders(changes.folders, row.workspace, context));
    const rights = { ...(await store.schedules.rightsOf(row)), ...(folders && { folders }) };
    return { row, columns: await changedColumns(row, { ...changes, folders }, forModel), rights };
  }

  return defineBuiltin({
    name: "edit_schedule",
    description: "Change, pause or resume a schedule. What is left out stays.",
    schema,
    // A new task would run with all the rights of any schedule.
    neverOfferedWhole: true,
    summary: ({ id }) => id,
    touches: ({ folders }, context) => touchesOf(folders, store, context as BuiltinContext),
    async review(args, context) {
      const { row, columns, rights } = await plan(args, context);
      const heading = say(`Change schedule ${row.id} to: `, `把定时任务 ${row.id} 改为：`);
      return reviewOf(options, heading, { ...row, ...columns }, rights);
    },
    async run(args, context) {
      const { row, columns, rights } = await plan(args, context);
      requireApproved(rights, context);
      await store.schedules.update(row, columns);
      return "Changed.";
    },
  });
}

function runTool({ store, say }: ScheduleToolOptions): BuiltinTool {
  return defineBuiltin({
    name: "run_schedule",
    description: "Run a schedule once now, in its own thread.",
    schema: idSchema,
    summary: ({ id }) => id,
    async review({ id }, context) {
      const { task } = await find(store, id, context);
      if (!(await store.locks.isLocked(SCHEDULER_LOCK))) {
        throw new Error(`No server is running. Tell the user to run: clawgraph schedules run ${id}`);
      }
      return { ...ASKS, description: `${say(`Run schedule ${id} now:`, `立即运行定时任务 ${id}：`)}\n${task}` };
    },
    async run({ id }, context) {
      await store.schedules.update(await find(store, id, context), { asked_at: Date.now() });
      return `It starts in thread ${threadOfSchedule(id)} as soon as that is free. Do not wait for it.`;
    },
  });
}

async function find(store: Store, id: string, { owner }: BuiltinContext): Promise<ScheduleRow> {
  const row = await store.schedules.get(id, owner);
  if (!row) throw new Error(`There is no schedule ${id}. Call list_schedules.`);
  return row;
}

/** The real paths of those that are outside the schedule's workspace. A named user can have none. */
async function namedFolders(named: string[] = [], workspace: string, context: BuiltinContext): Promise<string[]> {
  const found = await Promise.all(named.map((path) => locate(path, context.workspace)));
  const outside = [...new Set(found)].filter((folder) => !isInside(workspace, folder));
  if (outside.length === 0 || !context.owner) return Promise.all(outside.map(existingFolder));
  throw new Error("Leave out folders. Only the operator can add one, with: clawgraph schedules edit ID --folder DIR");
}

/** Whether a named user could have added the rule themselves. Such a rule never counts beyond their workspace. */
function staysInWorkspace(text: string): boolean {
  const { sandbox, kind } = parseRule(text);
  return sandbox !== undefined || kind === "command";
}

/**
 * A folder that the thread does not have is a new right, written into our home. No rule allows such a write, so one that
 * names the tool cannot be used to reach any folder unasked.
 */
async function touchesOf(
  named: string[] = [],
  { home }: Store,
  { workspace, folders }: BuiltinContext,
): Promise<Touches> {
  const real = await Promise.all(named.map((path) => locate(path, workspace)));
  const hasAll = real.every((path) => folders.some((folder) => isInside(folder, path)));
  return hasAll ? { incomplete: true } : { writes: [sqlitePath(home)] };
}

function factsOf({ folders, rules }: Rights): string[] {
  return [...folders.map((folder) => `folder ${folder}`), ...rules.map((rule) => `rule ${rule}`)];
}

function requireApproved(rights: Rights, { approvedFacts }: BuiltinContext): void {
  if (approvedFacts.length === 0 || factsOf(rights).every((fact) => approvedFacts.includes(fact))) return;
  throw new Error("Its folders or rules have changed since the user saw them. Call it again.");
}

async function reviewOf(
  options: ScheduleToolOptions,
  heading: string,
  draft: Draft,
  rights: Rights,
): Promise<BuiltinReview> {
  const { store, config, say } = options;
  const { describeTiming, localTime, nextTime } = await import("../../store/timing.js");
  const timing: Timing = JSON.parse(draft.timing);
  const times: string[] = [];
  for (let time: number | undefined = draft.next_at; time && times.length < 3; time = nextTime(timing, time)) {
    times.push(localTime(time, timing));
  }
  const list = (title: string, items: string[]): string[] =>
    items.length > 0 ? [title, ...items.map((item) => `  ${showPath(item)}`)] : [];
  const lines = [
    heading + describeTiming(timing, say),
    draft.paused ? say("Paused", "已暂停") : say(`Next: ${times.join(", ")}`, `接下来：${times.join("、")}`),
    ...list(say("It may read and change these folders unasked:", "它可以不经询问读写这些文件夹："), [
      draft.workspace,
      ...rights.folders,
    ]),
    ...list(say("It keeps these rules, besides the standing ones:", "除常设规则外，它还保留这些规则："), rights.rules),
    describePlaces(placesOf(await store.notifications.audienceOf(draft, config)), say),
    ...((await store.locks.isLocked(SCHEDULER_LOCK)) ? [] : [nothingRunsSchedules(say)]),
    // Last, so that nothing in it can pass for one of the lines above.
    say("Task:", "内容："),
    draft.task,
  ];
  return { ...ASKS, description: lines.join("\n"), facts: factsOf(rights) };
}

async function warningsOf({ store, config }: ScheduleToolOptions, draft: Draft, say: Say): Promise<string[]> {
  const places = placesOf(await store.notifications.audienceOf(draft, config));
  return [
    ...((await store.locks.isLocked(SCHEDULER_LOCK)) ? [] : [nothingRunsSchedules(say)]),
    ...(places.length > 0 ? [] : [describePlaces(places, say)]),
  ];
}
