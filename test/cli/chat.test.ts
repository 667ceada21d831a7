import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import type { Reply } from "../support/model.js";
import { startModel } from "../support/model.js";
import { inTerminal } from "./terminal.js";

const shell = (command: string) => ({ calls: [["shell", { command }]] });
const MENU = /\[(4\/m|8\/w|0\/k)\].*$/;

test("the chat lays out Markdown, keeps a paste whole, and remembers input after a restart", async (context) => {
  const lines = Array.from({ length: 40 }, (_, index) => `line ${index}`).join("\n");
  const cli = await testCli([
    `**注意：**好\n\n| 名称 | n |\n|---|--:|\n| ab | 12 |\n\n\`\`\`\n${lines}\n\`\`\``,
    "again",
  ]);
  const first = await inTerminal(context, cli);
  await first.see(/>$/);
  await first.paste("第一行\n\tsecond");
  await first.press("Enter");
  await first.send("/exit");
  await first.see("exit=0");
  expect(await first.screen()).toContain(`\n注意：好\n\n名称 │  n\n─────────\nab   │ 12\n\n${lines}\n`);

  const second = await inTerminal(context, cli);
  await second.see(/>$/);
  for (const key of ["Up", "Up", "Enter"]) await second.press(key);
  await second.see("again");
  const sent = cli.model.requests.map(({ messages }) => messages.at(-1).content);
  expect(sent).toEqual(["第一行\n\tsecond", "第一行\n\tsecond"]);
});

test("early keys, a paste and Enter do not approve; a key from an input method does", async (context) => {
  let release: (reply: Reply) => void;
  const reply = new Promise<Reply>((resolve) => {
    release = resolve;
  });
  const cli = await testCli(({ messages }) => (messages.at(-1).role === "user" ? reply : "好了"), {
    env: { LANG: "zh_CN.UTF-8" },
  });
  const terminal = await inTerminal(context, cli, ["run", "go"]);
  await terminal.see("Ctrl-C 取消");
  await terminal.type("y");
  release(shell("touch ran"));
  await terminal.see(/\[4\/m\].*Ctrl-U.*» y$/s);
  for (const key of ["C-u", "Enter"]) await terminal.press(key);
  await terminal.paste("y");
  await terminal.see(/Ctrl-U.*» y$/s);
  await terminal.press("C-c");
  await terminal.see(/批准：node .*未发送：y\nexit=130/s);
  expect(existsSync(join(cli.workspace, "ran"))).toBe(false);

  const chat = await inTerminal(context, cli);
  await chat.send("/threads");
  await chat.see("[等待批准]");
  await chat.press("Enter");
  await chat.see(MENU);
  await chat.type("ｙ");
  await chat.see("好了");
  expect(existsSync(join(cli.workspace, "ran"))).toBe(true);
});

test("a command is edited in place, a longer one in $EDITOR, and a rejection carries a message", async (context) => {
  const calls = ["echo a > one", "true\necho a > two", "touch three"].map((command) => ["shell", { command }]);
  const cli = await testCli([{ calls }, "finished"], { env: { VISUAL: "sed -i.bak s/two/second/" } });
  const terminal = await inTerminal(context, cli, ["run", "go"]);
  const choose = async (after: string, key: string) => {
    await terminal.see(new RegExp(`${after}[^→]*${MENU.source}`));
    await terminal.type(`${key}\r`);
  };
  await choose("1/3", "e");
  await terminal.see("$ echo a > one");
  await terminal.type(".txt\r");
  await choose("one.txt", "y");
  await choose("2/3", "3");
  await choose("second", "是");
  await choose("3/3", "m");
  await terminal.see("Message:");
  await terminal.type("不要\r");
  await terminal.see(/finished\n\n2 files created\n.*exit=0/s);
  const made = ["one", "one.txt", "two", "second", "three"].filter((name) => existsSync(join(cli.workspace, name)));
  expect(made).toEqual(["one.txt", "second"]);
  expect(cli.model.requests[1].messages.at(-1).content).toContain("不要");
});

test("Ctrl-C cancels a running command, and the chat goes on", async (context) => {
  const cli = await testCli([shell("echo star''ted; sleep 100"), "still here", "fresh"]);
  const terminal = await inTerminal(context, cli, ["--yes"]);
  await terminal.send("go");
  await terminal.see("started");
  await terminal.press("C-c");
  await terminal.see("Cancelled.");
  await terminal.send("hello");
  await terminal.see("still here");
  await terminal.send("/new");
  await terminal.see("New thread.");
  await terminal.send("/tmp/a.txt is what?");
  await terminal.see("fresh");
  expect(cli.model.requests[2].messages.slice(1)).toMatchObject([{ content: "/tmp/a.txt is what?" }]);
});

test("with no model the chat opens setup, which tries the key, keeps other settings and hides the key", async (context) => {
  const home = tempFolder({ "config.yaml": "# mine\nmaxSteps: 7\n", ".env": "# note\nOTHER=1\n" });
  const { settings } = await startModel([{ status: 503, body: { error: { message: "Down for repairs" } } }]);
  const terminal = await inTerminal(context, await testCli(undefined, { home }));
  async function enter(question: RegExp, text = "") {
    await terminal.see(question);
    if (text) await terminal.paste(text);
    await terminal.press("Enter");
  }
  await enter(/Which model provider/);
  await enter(/◆ +API key/, "sk-wrong");
  await enter(/◆ +Base URL/, settings.baseURL);
  await enter(/◆ +Model/, "qwen-x");
  await enter(/key was not accepted.*◆ +API key/s, `${settings.apiKey} `);
  await enter(/◆ +Base URL/);
  await enter(/◆ +Model/);
  await terminal.see(/Down for repairs.*Save it anyway/s);
  expect(readFileSync(join(home, ".env"), "utf8")).toBe("# note\nOTHER=1\n");
  for (const key of ["Down", "Enter"]) await terminal.press(key);
  await terminal.send("/help");
  await terminal.see(/Clawgraph · qwen-x.*\/threads/s);
  expect(await terminal.screen()).not.toContain(settings.apiKey);
  expect(readFileSync(join(home, ".env"), "utf8")).toBe(`# note\nOTHER=1\nDASHSCOPE_API_KEY="${settings.apiKey}"\n`);
  expect(statSync(join(home, ".env")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toMatch(
    /^# mine\nmaxSteps: 7\nmodel:\n {2}provider: dashscope/,
  );
});

test("one key at the first question switches the sandbox on, and the next banner says so", async (context) => {
  const cli = await testCli([{ calls: ["touch a", "touch b"].map((command) => ["shell", { command }]) }, "Made."]);
  const first = await inTerminal(context, cli);
  await first.send("go");
  await first.see(MENU);
  await first.type("w");
  await first.see("2 files created");
  expect(await first.screen()).not.toContain("(2/2)");
  const second = await inTerminal(context, cli);
  await expect.poll(async () => (await second.screen()).replaceAll("\n", "")).toMatch(/sandbox, ?unasked/);
});
