import type { Say } from "../../config/language.js";
import { threadOfSchedule } from "../../store/schedules.js";
import type { Store } from "../../store/store.js";
import { describeTiming } from "../../store/timing.js";

export interface Schedule {
  id: string;
  task: string;
  when: string;
  /** ISO 8601. */
  next: string;
  /** Where its runs are, once it has fired. */
  thread: string;
}

/** One owner's or everyone's, the soonest first. */
export async function listSchedules({ store, say }: { store: Store; say: Say }, owner?: string): Promise<Schedule[]> {
  return (await store.schedules.list(owner)).map(({ id, task, timing, next_at }) => {
    const when = describeTiming(JSON.parse(timing), say);
    return { id, task, when, next: new Date(next_at).toISOString(), thread: threadOfSchedule(id) };
  });
}
