import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Say } from "../base/text.js";
import type { Store } from "../store/store.js";
import type { Timing } from "../store/timing.js";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";

const MOST_SCHEDULES = 100;

const schema = z.object({
  task: z.string().trim().min(1).max(4000),
  at: z
    .string()
    .regex(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?$/, "write it like 2030-01-31T09:00, with no offset")
    .optional(),
  every_minutes: z.number().int().min(1).max(527_040).optional(),
  cron: z.string().max(200).optional(),
  time_zone: z.string().optional(),
});

/** They change no file, so none is looked at. */
const NO_FILES = { paths: [], onlyPaths: true };

export function scheduleTools({ store, say }: { store: Store; say: Say }): BuiltinTool[] {
  async function plan({ task: _task, ...given }: z.infer<typeof schema>): Promise<{ timing: Timing; times: number[] }> {
    if ([given.at, given.every_minutes, given.cron].filter((each) => each !== undefined).length !== 1) {
      throw new Error("Give exactly one of at, every_minutes and cron.");
    }
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: given.time_zone }).resolvedOptions();
    const timing = { ...given, time_zone: timeZone };
    const { nextTime } = await import("../store/timing.js");
    const times: number[] = [];
    for (let time = nextTime(timing, Date.now()); time && times.length < 3; time = nextTime(timing, time))
      times.push(time);
    if (times.length === 0) throw new Error(`That time never comes. It is ${new Date().toISOString()} now.`);
    return { timing, times };
  }

  const add = defineBuiltin({
    name: "add_schedule",
    description: "Run a task later or regularly. Give one of at, every_minutes and cron.",
    schema,
    summary: ({ task }) => task,
    async review(args) {
      const { timing, times } = await plan(args);
      const { describeTiming, localTime } = await import("../store/timing.js");
      const [when, next] = [describeTiming(timing, say), times.map((time) => localTime(time, timing)).join(", ")];
      const head = say(
        `Add a schedule: ${when}\nNext: ${next}\nTask:`,
        `添加定时任务：${when}\n接下来：${next}\n内容：`,
      );
      return { ask: true, description: `${head}\n${args.task}`, ...NO_FILES, lasting: true };
    },
    async run(args, { thread, owner, workspace }) {
      const { schedules, threads } = store;
      if ((await schedules.list(owner)).length >= MOST_SCHEDULES) {
        throw new Error(`There are ${MOST_SCHEDULES} schedules already. Remove one first.`);
      }
      const { timing, times } = await plan(args);
      const { channel = null, chat = null } = (await threads.get(thread)) ?? {};
      const id = randomBytes(3).toString("hex");
      const when = { timing: JSON.stringify(timing), next_at: times[0] ?? 0 };
      await schedules.add({ id, owner, workspace, channel, chat, task: args.task, ...when });
      return `Added schedule ${id}.${chat ? "" : " It fires only while `clawgraph serve` is running: tell the user."}`;
    },
  });

  const list = defineBuiltin({
    name: "list_schedules",
    description: "List the user's schedules.",
    schema: z.object({}),
    effect: "read",
    async run(_args, { owner }) {
      const { describeTiming } = await import("../store/timing.js");
      const lines = (await store.schedules.list(owner)).map(({ id, timing, next_at, task }) => {
        return `${id}: ${describeTiming(JSON.parse(timing), say)}, next ${new Date(next_at).toISOString()}: ${task}`;
      });
      return lines.join("\n") || "None.";
    },
  });

  const remove = defineBuiltin({
    name: "remove_schedule",
    description: "Remove a schedule.",
    schema: z.object({ id: z.coerce.string() }),
    summary: ({ id }) => id,
    async review({ id }, { owner }) {
      const found = (await store.schedules.list(owner)).find((schedule) => schedule.id === id);
      if (!found) throw new Error(`There is no schedule ${id}. Call list_schedules.`);
      const description = `${say(`Remove schedule ${id}:`, `删除定时任务 ${id}：`)}\n${found.task}`;
      return { ask: true, description, ...NO_FILES, lasting: true };
    },
    run: async ({ id }, { owner }) => ((await store.schedules.remove(id, owner)) ? "Removed." : "It was gone already."),
  });

  return [add, list, remove].map((tool) => ({ ...tool, ownDataOnly: true }));
}
