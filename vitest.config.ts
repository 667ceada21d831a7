import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

/** These run on SQLite, and again on PostgreSQL. */
const ON_BOTH = [
  "test/store/messages.test.ts",
  "test/runs/{memory,threads,time-travel}.test.ts",
  "test/graph/approval.test.ts",
  "test/server/langgraph.test.ts",
];
/** So do these, which depend less on the database. Their second run is left to the system tests. */
const LATER_ON_POSTGRES = [
  "test/store/snapshots{,-large,-travel}.test.ts",
  "test/store/saver.test.ts",
  "test/runs/{schedules,steering,undo}.test.ts",
  "test/graph/{closing,sub-agents}.test.ts",
  "test/server/{a2a,users}.test.ts",
];
const POSTGRES_ONLY = "test/cluster/*.test.ts";

/** These install from registries, or start a browser, a terminal, Git or a server for nearly every test. */
const SYSTEM = [
  "test/{system,web}/*.test.ts",
  "test/tools/{browser,browser-guard,browser-lifetime,mcp,mcp-failures}.test.ts",
  "test/store/snapshots-{repositories,travel}.test.ts",
  "test/cli/{chat,demo,time-travel}.test.ts",
  "test/{runs/crash,tools/remote,tools/sandbox}.test.ts",
  "test/{model/local,released/home,tasks/snake,eval,examples}.test.ts",
];
const SYSTEM_CLUSTER = "test/system/cluster-*.test.ts";

const common = {
  setupFiles: ["test/support/environment.ts"],
  // For the examples.
  alias: { clawgraph: fileURLToPath(new URL("src/index.ts", import.meta.url)) },
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000 } },
  tags: [{ name: "slow", description: "Takes many seconds, so it is left to the system tests.", timeout: 300_000 }],
  // Loading LangChain and the product costs more than most files' tests, so a worker does it once for all its files.
  isolate: false,
};
const onPostgres = {
  globalSetup: "test/support/shared-postgres.ts",
  setupFiles: [...common.setupFiles, "test/support/on-postgres.ts"],
};
const patient = { testTimeout: 300_000, hookTimeout: 600_000 };

// `npm test` runs the first two projects. `npm run test:system` runs the others, and the tests tagged slow.
export default defineConfig({
  test: {
    // One more than a small machine has cores, because tests spend part of their time waiting.
    maxWorkers: 3,
    projects: [
      { test: { ...common, name: "sqlite", include: ["test/**/*.test.ts"], exclude: [POSTGRES_ONLY, ...SYSTEM] } },
      { test: { ...common, ...onPostgres, name: "postgres", include: [...ON_BOTH, POSTGRES_ONLY] } },
      { test: { ...common, ...patient, name: "system", include: SYSTEM, exclude: [SYSTEM_CLUSTER] } },
      {
        test: {
          ...common,
          ...onPostgres,
          ...patient,
          name: "system-postgres",
          include: [...LATER_ON_POSTGRES, SYSTEM_CLUSTER],
        },
      },
    ],
  },
});
