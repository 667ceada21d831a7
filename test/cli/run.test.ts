import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";

const append = { text: "Let me see.", calls: [["shell", { command: "echo ran | tee -a log.txt" }]] };
const log = (workspace: string) => readFileSync(join(workspace, "log.txt"), "utf8");

test("only the final answer goes to stdout, and nothing in it can drive the terminal", async () => {
  const { spawn } = await testCli([append, "Done 👨‍👩‍👧 \x1b]0;title\x07"]);
  const { stdout, stderr, exitCode } = await spawn(["run", "go", "--yes"]);
  expect(exitCode).toBe(0);
  expect(stdout).toBe("Done 👨‍👩‍👧 \\u{1b}]0;title\\u{7}");
  expect(stderr).toMatch(/Let me see\.\n● shell echo ran.*\n {4}ran\n {2}✓/);
  expect(stderr).not.toContain("Done");
});

test("a shell call waits with exit 3, and the printed hint runs it once in a new process", async () => {
  const { clawgraph, workspace, env } = await testCli([append, "done"]);
  const waiting = await clawgraph(["run", "go", "--thread=-it's 我的"]);
  expect([waiting.exitCode, waiting.stdout]).toEqual([3, ""]);
  expect(existsSync(join(workspace, "log.txt"))).toBe(false);

  const hint = /To approve: (.*--request.*)/.exec(waiting.stderr)[1];
  const typed = () => execa(hint, { shell: true, env, reject: false, stdin: "ignore" });
  expect(await typed()).toMatchObject({ exitCode: 0, stdout: "done" });
  expect(await typed()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("not waiting") });
  expect(log(workspace)).toBe("ran\n");
});

test("reject runs nothing, and the model gets the message", async () => {
  const { json, workspace, model } = await testCli([append, "fine"]);
  const { thread, ...waiting } = await json("run", "go");
  expect(waiting).toMatchObject({ status: "waiting", exitCode: 3, pending: [{ name: "shell" }] });
  expect((await json("resume", thread)).pending).toEqual(waiting.pending);
  expect(await json("approve", thread, "--request", "stale")).toMatchObject({ status: "failed", exitCode: 2 });
  expect(await json("reject", thread, "--message", "--yes is not for you")).toMatchObject({ answer: "fine" });
  expect(model.requests[1].messages.at(-1).content).toContain("--yes is not for you");
  expect(existsSync(join(workspace, "log.txt"))).toBe(false);
});

test("a thread that works in another folder says so, and refuses a --workspace that it would ignore", async () => {
  const { clawgraph, workspace, model } = await testCli(() => "ok");
  const other = tempFolder();
  await clawgraph(["run", "go", "-t", "t"]);
  expect((await clawgraph(["run", "go", "-t", "t"])).stderr).not.toContain(workspace);
  const elsewhere = await clawgraph(["run", "go", "-t", "t"], { cwd: other });
  expect(elsewhere).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(`works in ${workspace}`) });
  const refused = await clawgraph(["run", "go", "-t", "t", "-w", other]);
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Start a new thread") });
  expect(model.requests).toHaveLength(3);
  expect((await clawgraph(["run", "go", "-t", "t", "-w", workspace], { cwd: other })).stdout).toBe("ok");
});

test("of two approves at once, one runs the call and the other says why not", async () => {
  const { clawgraph, spawn, workspace } = await testCli([append, "done"]);
  await clawgraph(["run", "go", "--thread", "t"]);
  const both = await Promise.all([spawn(["approve", "t"]), spawn(["approve", "t"])]);
  const [winner, loser] = both.sort((a, b) => a.exitCode - b.exitCode);
  expect([winner.exitCode, winner.stdout]).toEqual([0, "done"]);
  expect(loser.exitCode).not.toBe(0);
  expect(loser.stderr).toMatch(/busy|not waiting|no longer/);
  expect(log(workspace)).toBe("ran\n");
});

test("piped input is the task or is added to it, and a silent pipe does not hang", async () => {
  const { spawn, model } = await testCli(() => "ok");
  await spawn(["run"], { input: Buffer.from("\ufeff你好\r\n", "utf16le") });
  await spawn(["run", "sum", "up"], { input: "a\r\nb\r\n" });
  await spawn(["run", "alone"], { stdin: "pipe" });
  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual(["你好", "sum up\n\na\nb", "alone"]);
  const tooBig = await spawn(["run", "read"], { input: "x".repeat(5 * 2 ** 20) });
  expect(tooBig).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("4 MB") });
});

test.skipIf(process.platform === "win32").for([
  ["SIGINT", 130],
  ["SIGTERM", 143],
  ["SIGHUP", 129],
])("%s ends the turn and its background job", async ([signal, code]) => {
  const job = { command: "echo $$ > pid; exec sleep 100", background: true };
  const { spawn, model, workspace } = await testCli([{ calls: [["shell", job]] }, { text: "…", end: "hang" }]);
  const child = spawn(["run", "serve", "--yes"]);
  await expect.poll(() => model.requests.length, { timeout: 30_000 }).toBe(2);
  const pid = Number(readFileSync(join(workspace, "pid"), "utf8"));
  expect(process.kill(pid, 0)).toBe(true);
  child.kill(signal);
  expect((await child).exitCode).toBe(code);
  await expect
    .poll(() => execa("ps", ["-o", "stat=", "-p", `${pid}`], { reject: false }))
    .toMatchObject({
      stdout: expect.stringMatching(/^Z?$/),
    });
});

test("a provider's refusal exits 1 without a stack trace", async () => {
  const { clawgraph } = await testCli([{ status: 400, body: { error: { message: "No such model" } } }]);
  const { stdout, stderr, exitCode } = await clawgraph(["run", "hi"]);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain("No such model");
  expect(stderr).not.toMatch(/^\s+at /m);
});
