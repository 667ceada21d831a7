// One `serve` process on SQLite: idle, with 1,000 threads at once, and over 5,000 runs.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult } from "clawgraph";
import { execa } from "execa";
import { type Reply, type RequestBody, serveModel } from "../test/support/model-server.js";
import { killAll, type Place, type Served, startServe } from "./daemon.js";
import { type Figure, inTempFolder, median } from "./measure.js";

const THREADS = 1000;
const STEPS = 10;
const RUNS = 5000;
const CLIENTS = 10;

export async function server(): Promise<Figure[]> {
  const model = await serveModel(script, { record: false });
  return inTempFolder(async (folder) => {
    const cwd = join(folder, "workspace");
    mkdirSync(cwd);
    for (let step = 0; step < STEPS; step++) writeFileSync(join(cwd, `${step}.txt`), `Line of ${step}.\n`.repeat(150));
    const placeOf = (home: string): Place => ({ cwd, env: { ...model.env, CLAWGRAPH_HOME: join(folder, home) } });
    return [...(await withServer(placeOf("crowd"), crowd)), ...(await withServer(placeOf("many"), manyRuns))];
  }).finally(model.close);
}

function script({ messages }: RequestBody): Reply {
  const read = messages.filter(({ role }) => role === "tool").length;
  if (messages[1].content === "Hello" || read === STEPS) return `Read ${read} files.`;
  return { calls: [["read_file", { path: `${read}.txt` }]] };
}

async function withServer(place: Place, measure: (served: Served) => Promise<Figure[]>): Promise<Figure[]> {
  const served = await startServe(place);
  return measure(served).finally(() => killAll([served]));
}

async function crowd(served: Served): Promise<Figure[]> {
  const idle = await megabytesOf(served);
  let [peak, slowest, busy] = [idle, 0, true];
  async function watch(): Promise<void> {
    while (busy) {
      const start = performance.now();
      await served.call("/ok");
      slowest = Math.max(slowest, performance.now() - start);
      await sleep(100);
    }
  }
  async function weigh(): Promise<void> {
    for (; busy; await sleep(200)) peak = Math.max(peak, await megabytesOf(served));
  }
  const watching = Promise.all([watch(), weigh()]);
  const start = performance.now();
  const turns = Array.from({ length: THREADS }, () => served.call<RunResult>("/chat", { message: "Read them all" }));
  const results = await Promise.all(turns).finally(() => {
    busy = false;
  });
  const seconds = (performance.now() - start) / 1000;
  await watching;
  for (const { thread, answer } of results) {
    assert.equal(answer, `Read ${STEPS} files.`);
    const { values } = await served.call<{ values: { messages: unknown[] } }>(`/threads/${thread}/state`);
    assert.equal(values.messages.length, 2 * STEPS + 2);
  }
  return [
    { name: "Memory of the idle server", value: idle, unit: "MB", target: 200 },
    {
      name: `Peak with ${THREADS.toLocaleString("en")} threads at once, ${STEPS} steps each`,
      value: peak,
      unit: "MB",
      target: 1000,
    },
    { name: "  time for all", value: seconds, unit: "s" },
    { name: "  slowest answer of /ok meanwhile", value: slowest, unit: "ms" },
  ];
}

async function manyRuns(served: Served): Promise<Figure[]> {
  const samples: number[] = [];
  let begun = 0;
  async function client(): Promise<void> {
    while (begun < RUNS) {
      if (++begun % 50 === 0) samples.push(await megabytesOf(served));
      assert.equal((await served.call<RunResult>("/chat", { message: "Hello" })).status, "done");
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  const [early, late] = [median(samples.slice(20, 40)), median(samples.slice(80))];
  return [
    { name: "Memory during runs 1,000 to 2,000", value: early, unit: "MB" },
    { name: "  during runs 4,000 to 5,000", value: late, unit: "MB" },
    { name: "  late / early", value: late / early, unit: "×", target: 1.1 },
  ];
}

/** Resident memory. */
async function megabytesOf({ pid }: Served): Promise<number> {
  const { stdout } = await execa("ps", ["-o", "rss=", "-p", String(pid)]);
  return (Number(stdout) * 1024) / 1e6;
}
