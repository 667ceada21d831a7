import { expect, vi } from "vitest";
import { ScheduleRows } from "../../src/store/schedules.js";

/** Resolves when a server of this process has looked for due schedules, started what it will, and come to look again. */
export async function schedulesChecked() {
  const looks = vi.spyOn(ScheduleRows.prototype, "due");
  await expect.poll(() => looks.mock.calls.length).toBeGreaterThanOrEqual(2);
  looks.mockRestore();
}
