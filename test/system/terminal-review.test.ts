import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inTerminal } from "../cli/terminal.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";

const photos = Object.fromEntries(Array.from({ length: 212 }, (_, n) => [`${n}.jpg`, `photo ${n}`]));
const downloads = () => tempFolder({ ...photos, "旧 稿.txt": "draft\n", "notes.txt": "one\r\n" });
const edit = ["edit_file", { path: "notes.txt", old_text: "one", new_text: `\x1b[2Jtwo${"\nmore".repeat(50)}` }];
const sort = ["shell", { command: "mkdir photos; mv *.jpg photos; rm '旧 稿.txt'" }];
const script = [{ calls: [edit, sort] }, "Sorted.", "You are welcome."];

test("run shows an edit's diff, and ends with a summary and commands that work", async () => {
  const workspace = downloads();
  const { clawgraph } = await testCli(script, { workspace, env: { CLAWGRAPH_COMMAND: "cg" } });
  const { stdout, stderr } = await clawgraph(["run", "sort", "-t", "t", "--yes"]);
  expect(stdout).toBe("Sorted.");
  expect(stderr).toMatch(/ {4}-one\n {4}\+\\u\{1b\}\[2Jtwo\n( {4}\+more\n){27} {4}… \+23\n/);
  expect(stderr).toMatch(/^1 file deleted, 1 changed, 212 moved\n {2}deleted 旧 稿.txt\n.*… and 206 more/ms);
  const hinted = (label: string) => stderr.match(`${label}: cg (.*)`)[1].split(" ");
  await clawgraph(hinted("To undo some").with(-1, "photos"));
  const diff = (await clawgraph(hinted("To see the diffs"))).stdout;
  expect([diff.startsWith("deleted 旧 稿.txt"), diff.includes("jpg")]).toEqual([true, false]);
  await clawgraph(hinted("To undo all"));
  expect(readFileSync(join(workspace, "notes.txt"), "utf8")).toBe("one\r\n");
});

test("/review takes back a file picked by search, and the next message keeps the rest", async (context) => {
  const workspace = downloads();
  const chat = await inTerminal(context, await testCli(script, { workspace }), ["--yes"]);
  await chat.send("sort");
  await chat.see(/212 moved.*Changes kept\. \/review/s);
  await chat.send("/review");
  await chat.see("undo some");
  await chat.type("s");
  await chat.see("Tab ticks");
  await chat.type("211");
  await chat.see("1 match");
  await chat.press("Tab");
  await chat.press("Enter");
  await chat.see(/1 file goes back.*\[1\/y\]/s);
  await chat.type("y");
  await chat.see("1 file went back");
  await chat.send("u r great");
  await chat.see(/You are welcome\.\n.*tokens.*\n.*context.*\n\n>$/);
  expect([existsSync(join(workspace, "211.jpg")), readdirSync(join(workspace, "photos")).length]).toEqual([true, 211]);
});

test("calls that run side by side get one heading each, and a move's result is told in Chinese", async (context) => {
  const reads = ["notes.txt", "旧 稿.txt", "missing.txt"].map((path) => ["read_file", { path }]);
  const move = ["move_files", { folder: ".", moves: [{ files: ["*.jpg", "*.png"], into: "照片" }] }];
  const replies = [{ calls: reads }, { calls: [move] }, "好了。"];
  const cli = await testCli(replies, { workspace: downloads(), env: { LANG: "zh_CN.UTF-8" } });
  const chat = await inTerminal(context, cli, ["--yes"]);
  await chat.send("/file-organizer 整理");
  await chat.see("改动已生效。");
  const screen = await chat.screen();
  expect(screen.match(/● read_file/g)).toHaveLength(3);
  expect(screen).toContain("✓ 已移动全部 212 项，没有覆盖任何文件。没有文件匹配 *.png。");
});
