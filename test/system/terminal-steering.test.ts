import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inTerminal } from "../cli/terminal.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { gate } from "../support/gate.js";

const STOP = "stop, use the other folder";
const MENU = /\[(4\/m|8\/w|0\/k)\].*$/;
const shell = (command: string) => ["shell", { command }];
const saidIn = ({ messages }) => messages.filter(({ role }) => role === "user").map(({ content }) => content);

test("a line typed during a five-call reply skips the rest, and reaches the model once", async (context) => {
  const first = shell("echo star''ted; until [ -e go ]; do sleep 0.05; done");
  const items = [
    { text: "查看", status: "done" },
    { text: "Move", status: "doing" },
  ];
  const five = [first, ...[2, 3, 4, 5].map((n) => shell(`touch ${n}`))];
  const home = tempFolder({ "config.yaml": "spending: { prices: { scripted: { input: 1000, output: 0 } } }" });
  const cli = await testCli([{ calls: [["plan", { items }]] }, { calls: five }, "Switched.", "Thanked."], { home });
  const chat = await inTerminal(context, cli, ["--yes"]);
  await chat.send("sort");
  await chat.see(/\[x\] 查看\n {2}\[>\] Move\n.*started.*never asks · context .*\n»$/s);
  for (const keys of ["/jobs\r", "谢谢\t", `${STOP}\r`, "half 一半"]) await chat.type(keys);
  await chat.see(/next step: stop.*After this turn: 谢谢.*» half 一半$/s);
  writeFileSync(join(cli.workspace, "go"), "");
  await chat.see(/Switched\..*no background jobs.*Thanked\..*context 110 · cost 0\.4\n\n> half 一半$/s);
  expect(readdirSync(cli.workspace)).toEqual(["go"]);
  expect(cli.model.requests.slice(2).map(saidIn)).toEqual([
    ["sort", expect.stringContaining(STOP)],
    ["sort", expect.stringContaining(STOP), "谢谢"],
  ]);
  expect(await chat.screen()).not.toContain("[Files:");
});

test("a sentence at a request presses no key, and Ctrl-C gives typed text back", async (context) => {
  const { opened, open } = gate();
  const cli = await testCli(async ({ messages }) => {
    const last = messages.at(-1).content;
    if (last === "wait") await opened;
    return last === "go" ? { calls: [shell("touch ran")] } : "Understood.";
  });
  const chat = await inTerminal(context, cli);
  await chat.send("go");
  await chat.see(MENU);
  for (const keys of ["s", "t", `${STOP.slice(2)}\r`]) await chat.type(keys);
  await chat.see(/Understood\..*asks before running code/s);
  expect(saidIn(cli.model.requests[1])).toEqual(["go", expect.stringContaining(STOP)]);
  expect(existsSync(join(cli.workspace, "ran"))).toBe(false);

  await chat.send("/undo");
  await chat.see(/\[2\/n\] no$/);
  for (const keys of ["y", "ou may keep it\r"]) await chat.type(keys);
  await chat.see(/Nothing was changed\.\n\n> you may keep it\n.*Understood/s);

  await chat.send("wait");
  await chat.see(/»$/);
  await chat.type("later\thalf");
  await chat.press("C-c");
  await chat.see(/Cancelled\.\n\n> later↵half$/);
  open();
});

test("--continue finds this folder's thread, @ completes names, and /jobs stops a job", async (context) => {
  const workspace = tempFolder({ "我的 资料/Report 一.txt": "", "我的 资料/notes.txt": "" });
  const serve = shell("sleep 100 & echo up");
  const cli = await testCli(["Mine.", "Scheduled.", "Elsewhere.", { calls: [serve] }, "Serving."], { workspace });
  expect(await cli.clawgraph(["run", "-c", "hi"])).toMatchObject({ exitCode: 2 });
  await cli.clawgraph(["run", "first"]);
  await cli.clawgraph(["run", "nightly", "-t", "schedule-1"]);
  await cli.clawgraph(["run", "other", "-w", tempFolder()]);
  const chat = await inTerminal(context, cli, ["--continue", "--yes"]);
  await chat.see(/Mine\.\n\n>$/);
  await chat.type("看@我\trep\t\r");
  await chat.see("Serving.");
  expect(saidIn(cli.model.requests[3])).toEqual(["first", '看@"我的 资料/Report 一.txt"']);
  await chat.send("/jobs");
  await chat.see(/\n1 +sleep 100/);
  await chat.send("/jobs stop 1");
  await chat.see("Stopped: sleep 100");
  await chat.send("/jobs");
  await chat.see("no background jobs");
});
