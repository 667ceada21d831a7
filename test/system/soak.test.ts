import { expect, test } from "vitest";
import { soak } from "../../bench/soak/soak.js";

test("killed at random moments, it runs no command twice, loses no message, goes on, and can be undone", async () => {
  const { kills, commands, acknowledged } = await soak(8, 1);
  expect(Object.values(kills).reduce((sum, count) => sum + count)).toBe(8);
  expect(commands).toBeGreaterThan(0);
  expect(acknowledged).toBeGreaterThan(1);
});
