import { defineConfig } from "vitest/config";

const environment = "test/support/environment.ts";

/** These run on SQLite, and again on PostgreSQL. */
const ON_BOTH = [
  "test/store/{messages,saver,snapshots,snapshots-travel}.test.ts",
  "test/runs/{memory,schedules,threads,time-travel}.test.ts",
  "test/graph/{approval,sub-agents}.test.ts",
  "test/server/{a2a,langgraph,users}.test.ts",
];
const CLUSTER = "test/cluster/*.test.ts";
/** Slow, and they download: `npm run test:system` runs them. */
const SYSTEM = "test/system/**";

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: { name: "sqlite", include: ["test/**/*.test.ts"], exclude: [CLUSTER, SYSTEM], setupFiles: [environment] },
      },
      {
        extends: true,
        test: {
          name: "postgres",
          provide: { postgres: true },
          include: [...ON_BOTH, CLUSTER],
          setupFiles: [environment, "test/support/on-postgres.ts"],
        },
      },
    ],
  },
});
