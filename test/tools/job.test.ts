import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { isAlive, pidsIn } from "./process.js";

const server = { command: "echo pid $$; until [ -e go ]; do sleep 0.05; done; echo later; sleep 60", background: true };

test("a job outlives its call, gives only new output, and can be stopped without asking", async () => {
  const { results, asked } = await runCalls([
    ["shell", server],
    ["write_file", { path: "go", content: "" }],
    ["job", { action: "output", id: 1 }],
    ["write_file", { path: "between", content: "" }],
    ["job", { action: "stop", id: "1" }],
  ]);
  expect(asked.map(({ description }) => description)).toEqual([expect.stringContaining("in the background")]);
  expect(results[0].text).toMatch(/^pid \d+\n\[Running as job 1\]$/);
  expect(results[2].text).toBe("later\n[Job 1: Running]");
  expect(results[4].text).toBe("(no new output)\n[Job 1: Stopped]");
  expect(pidsIn(results[0].text).map(isAlive)).toEqual([false]);
});

test("deleting a thread ends its jobs and no others, whichever agent on the home deletes it", async () => {
  const script = ({ messages }) => (messages.at(-1).role === "user" ? { calls: [["shell", server]] } : "started");
  const { threads, reopen } = await testAgent(script, { approval: "auto" });
  const pids = [];
  const onEvent = (event) => event.type === "result" && pids.push(...pidsIn(event.text));
  for (const thread of ["a", "b", "c"]) await threads.run("start it", { thread, onEvent });

  await threads.delete("a");
  expect(pids.map(isAlive)).toEqual([false, true, true]);
  await (await reopen()).threads.delete("b");
  await expect.poll(() => pids.map(isAlive), { interval: 200 }).toEqual([false, false, true]);
});

test("a background command that fails at once is a failure, not a job", async () => {
  const { results } = await runCalls([
    ["shell", { command: "echo port in use; exit 1", background: true }],
    ["job", { action: "output", id: "1" }],
  ]);
  expect(results).toMatchObject([
    { ok: false, text: "port in use\n[Exit code 1]" },
    { ok: false, text: expect.stringContaining("There is no job 1") },
  ]);
});

test("a job given a timeout ends then", async () => {
  const { results } = await runCalls([["shell", { ...server, timeout: 2.5 }]]);
  expect(results[0].text).toContain("Running as job 1, for at most 2.5 s");
  await expect.poll(() => pidsIn(results[0].text).map(isAlive), { timeout: 20_000 }).toEqual([false]);
});

test("what a command leaves running becomes a job of its thread alone, and ends when the agent closes", async () => {
  const list = { calls: [["job", { action: "list" }]] };
  const start = { calls: [["shell", { command: "sleep 600 & echo pid $!" }]] };
  const { threads, close } = await testAgent([start, list, "done", list, "done"]);
  const texts = [];
  const onEvent = (event) => event.type === "result" && texts.push(event.text);
  const waiting = await threads.run("go");
  await threads.decide(waiting.thread, approveAll(waiting), { onEvent });
  await threads.run("in another thread", { onEvent });
  expect(texts).toEqual([
    expect.stringContaining("[Exit code 0]\n[What it left running is now job 1]"),
    "Job 1 (Running): sleep 600 & echo pid $!",
    expect.stringContaining("no jobs"),
  ]);
  expect(pidsIn(texts[0]).map(isAlive)).toEqual([true]);
  await close();
  expect(pidsIn(texts[0]).map(isAlive)).toEqual([false]);
});

test.for(["exits", "is killed"])("a job ends when the process that started it %s", async (how) => {
  const outfile = join(tempFolder(), "owner.cjs");
  const contents = `import { startProcess } from "../../src/tools/process/start.js";
    process.stdin.resume();
    startProcess({ argv: ["sh", "-c", "sleep 600 & echo pid $!; wait"], cwd: "/", env: process.env }, console.log);`;
  await build({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, platform: "node", outfile });
  const owner = spawn(process.execPath, [outfile]);
  onTestFinished(() => void owner.kill());
  const pids = pidsIn(String(await once(owner.stdout, "data")));
  expect(pids.map(isAlive)).toEqual([true]);
  if (how === "exits") owner.stdin.end();
  else owner.kill("SIGKILL");
  await expect.poll(() => pids.map(isAlive), { timeout: 20_000 }).toEqual([false]);
});
