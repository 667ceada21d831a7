// What is written once for all platforms, tried on the quickest stand-in. The model is scripted.
import { existsSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { split } from "../../src/channels/outbox.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { gate } from "../support/gate.js";
import { testChat } from "./chat.js";

const skill = (name: string) => ({ calls: [["read_skill", { name }]] });

test("parts fit their size, split no character, and join into the text", () => {
  const property = fc.property(
    fc.string({ unit: fc.constantFrom("a", "长", "😀", "\n"), size: "large" }),
    fc.integer({ min: 4, max: 50 }),
    (text, size) => {
      const parts = split(text, size);
      expect(parts.join("")).toBe(text);
      expect(parts.filter((part) => Buffer.byteLength(part) > size || !part.isWellFormed())).toEqual([]);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("/undo, /history, /new and /stop work, also as typed in Chinese", async () => {
  const write = { calls: [["write_file", { path: "a.txt", content: `\x1b${"a".repeat(5000)}` }]] };
  const { ask, say, model, workspace } = await testChat("feishu", [write, "written", "fresh", { end: "hang" }]);
  expect(await ask("write it")).toMatch(
    /^written\n\n1 file created\ncreated a\.txt\nChanges kept\. \/diff.*\/undo --only/,
  );
  expect(await ask("/diff")).toMatch(
    /^1 file created\ncreated a\.txt\n@@.*\n\+\\u\{1b\}a{900,1000}…\nThis is cut short/,
  );
  expect(await ask("/History")).toMatch(/▶ write it.*written/s);
  expect(await ask("/undo --only b.txt")).toContain("changed nothing at");
  expect(await ask("／撤销")).toMatch(/^Undone\. 1 file went back;.*\nTaken away.*:\na\.txt\nTo take this back/);
  expect(existsSync(join(workspace, "a.txt"))).toBe(false);
  await ask("/new");
  expect(await ask("hello")).toBe("fresh");
  await say("think");
  await expect.poll(() => model.requests.length).toBe(4);
  expect(await ask("/undo")).toMatch(/busy/);
  expect(await ask("/stop")).toBe("Stopped.");
});

test("/undo says where it kept a file that has no other copy", async () => {
  const outside = join(tempFolder({ "only.txt": "the only copy" }), "only.txt");
  utimesSync(outside, 1e9, 1e9);
  const move = { calls: [["shell", { command: `from="${outside}"; mv "$from" .` }]] };
  const { ask } = await testChat("feishu", [move, "moved"], { approval: "auto" });
  await ask("move it here");
  const [, copy] = /Copies kept.*:\nonly.txt → (.+)/.exec(await ask("/undo"));
  expect(readFileSync(copy, "utf8")).toBe("the only copy");
});

test("with two requests a bare yes approves neither, and each can be answered by its number", async () => {
  const { say, ask, hearRequest, model, workspace } = await testChat("feishu", [
    { calls: [mark("a"), mark("b")] },
    "done",
  ]);
  await say("go");
  const [a, b] = [await hearRequest(), await hearRequest()];
  expect(await ask("Yes.")).toContain(`Which one: ${a.code}, ${b.code}?`);
  await say(`拒绝${a.code}，太危险`);
  expect(await ask("同意")).toMatch(/^done\n/);
  expect(marks(workspace)).toEqual(["b"]);
  expect(JSON.stringify(model.requests[1])).toContain("太危险");
});

test("a yes that was sent before the request was shown approves nothing", async () => {
  let release: (value?: unknown) => void;
  const held = new Promise((resolve) => (release = resolve));
  const script = async ({ messages }) =>
    messages.length > 2 ? "as you say" : held.then(() => ({ calls: [mark("a")] }));
  const { say, platform, model, workspace } = await testChat("feishu", script);
  await say("go");
  await expect.poll(() => model.requests.length).toBe(1);
  await say("yes");
  release();
  await expect.poll(() => platform.sent.at(-1).text).toBe("as you say");
  expect(marks(workspace)).toEqual([]);
});

test("a call too long to show cannot be approved from the chat", async () => {
  const { ask, call, workspace } = await testChat("feishu", [{ calls: [mark("a".repeat(13_000))] }]);
  expect(await ask("go")).toMatch(/too long to show/);
  for (const code of [1, 2]) expect(await ask(`approve ${code}`)).toMatch(/no longer waiting/);
  expect(await (await call("/api/approvals")).json()).toHaveLength(1);
  expect(marks(workspace)).toEqual([]);
});

test("a code pairs once, a user has one account, and `pair --remove` shuts it out", async () => {
  const { ask, say, home, model, store } = await testChat("feishu", () => "hi");
  const { clawgraph } = await testCli(undefined, { home });
  const { stdout: code } = await clawgraph(["pair"]);
  expect(await ask(code.toLowerCase(), { sender: "other" })).toMatch(/has an account here already/);
  expect(await ask(code, { sender: "other" })).toMatch(/wrong, used or expired/);
  expect(await clawgraph(["pair", "--remove", "feishu"])).toMatchObject({ exitCode: 0 });
  await say("hello");
  expect(await ask(await store.users.pairingCode(""), { sender: "other" })).toMatch(/^Paired/);
  expect(model.requests).toHaveLength(0);
});

test("a write to memory is shown, and no other sender or group sees it or the thread", async () => {
  const search = { calls: [["search_threads", { words: "花生" }]] };
  const remember = { calls: [["remember", { add: "对花生过敏" }]] };
  const script = [skill("memory"), remember, "ok", skill("memory"), search, "li", skill("memory"), search, "team"];
  const { ask, hear, pair, model, home } = await testChat("feishu", script);
  await pair("li", "li");
  expect([await ask("我对花生过敏"), (await hear()).text]).toEqual([
    "Memory + 对花生过敏",
    expect.stringMatching(/^ok\n/),
  ]);
  expect(readFileSync(join(home, "memory.md"), "utf8")).toBe("- 对花生过敏\n");
  expect(await ask("what do you know?", { sender: "li" })).toBe("li");
  expect(await ask("and here?", { group: { id: "team", mention: true } })).toBe("team");
  expect(JSON.stringify(model.requests.slice(3))).not.toContain("过敏");
});

test("a schedule reports to the chat that made it, and its request needs its number", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const add = { calls: [["add_schedule", { task: "mark it", every_minutes: 60 }]] };
  const script = [skill("schedules"), add, "added", { calls: [mark("a")] }, "yes what?", "marked"];
  const { ask, say, hearRequest, workspace, store } = await testChat("feishu", script);
  await say("every hour");
  expect((await hearRequest()).text).toContain("schedule: every hour");
  expect(await ask("yes")).toBe("added");
  vi.setSystemTime(Date.now() + 61 * 60_000);
  const { code } = await hearRequest();
  expect([await ask("yes"), marks(workspace)]).toEqual(["yes what?", []]);
  expect([await ask(`approve ${code}`), marks(workspace)]).toEqual([
    expect.stringMatching(/^\[schedule-\w+\]\nmarked\n.*open thread schedule-/s),
    ["a"],
  ]);
  expect((await store.audit.ofThreads()).at(-1)).toMatchObject({ user: "(operator)", via: "feishu:me" });
});

test("choosing the sandbox where it is not offered leaves the request open", async () => {
  const path = join(tempFolder({ "a.txt": "beside" }), "a.txt");
  const { ask, say, hearRequest } = await testChat("feishu", [{ calls: [["read_file", { path }]] }, "read"]);
  await say("go");
  const { code } = await hearRequest();
  expect(await ask(`sandbox ${code}`)).toContain("does not offer");
  expect(await ask(`approve ${code}`)).toBe("read");
});

test("in a group, the audit names the member who approved", async () => {
  const { ask, say, hearRequest, pair, store } = await testChat("feishu", [{ calls: [mark("a")] }, "marked"]);
  await pair("ou_li", "li");
  const group = { id: "team", mention: true };
  await say("go", { group });
  expect(await ask(`approve ${(await hearRequest()).code}`, { group, sender: "ou_li" })).toMatch(/^marked/);
  expect(await store.audit.ofThreads()).toMatchObject([{ user: "li", via: "feishu:ou_li" }]);
});

test("a user's request to leave their workspace comes to the operator's chat, and the answer to the user's", async () => {
  const path = join(tempFolder({ "a.txt": "theirs" }), "a.txt");
  const script = ["Hello.", { calls: [["read_file", { path }]] }, "It says theirs."];
  const { ask, say, pair, hear } = await testChat("wechat", script);
  await ask("hello");
  await pair("ann", "ann");
  await say("read it", { sender: "ann" });
  const requests = [await hear(), await hear()];
  const codeIn = (chat: string) => /approve \d+/.exec(requests.find((each) => each.to.includes(chat)).text)[0];
  expect(await ask(codeIn("ann"), { sender: "ann" })).toContain("only the operator");
  await say(codeIn("me"));
  expect([await hear(), await hear()]).toMatchObject([
    { to: "ann", text: expect.stringMatching(/^Request \d+ was approved by the operator through wechat\.$/) },
    { to: "ann", text: "It says theirs." },
  ]);
});

test("a message during a turn steers it, costs no answer, and one after /later waits for its end", async () => {
  const { open, opened } = gate();
  const replies = [opened.then(() => "Sorted."), "Steered.", "Later."];
  const { say, hear, model, store } = await testChat("wechat", () => replies.shift());
  await say("go");
  await expect.poll(() => model.requests.length).toBe(1);
  await say("no 2 of them go to the other folder");
  await say("/稍后 then rest");
  await expect.poll(async () => (await store.runs.unfinished()).length).toBe(2);
  open();
  for (const text of ["Sorted.", "Steered.", "Later."]) expect(await hear()).toMatchObject({ text });
  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    "go",
    "no 2 of them go to the other folder",
    "then rest",
  ]);
});
