import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const read: [string, object] = ["read_skill", { name: "memory" }];

test("a fact is shown, reaches later threads, and goes with an undo", async () => {
  const { threads, model, home } = await testAgent([
    { calls: [read, ["remember", { add: "住在杭州" }]] },
    "ok",
    "a",
    "b",
  ]);
  const events = [];
  const { thread } = await threads.run("记住我住在杭州", { onEvent: (event) => events.push(event) });
  expect(events).toContainEqual(expect.objectContaining({ type: "notice", text: "Memory + 住在杭州" }));
  await threads.run("where?");
  await threads.undo(thread);
  await threads.run("and now?");
  expect(model.requests.slice(2).map(({ messages }) => messages[0].content.includes("住在杭州"))).toEqual([
    true,
    false,
  ]);
  expect(existsSync(join(home, "memory.md"))).toBe(false);
});

test("a file that the person edited keeps their lines, and an unclear removal changes nothing", async () => {
  const home = tempFolder({ "memory.md": "\ufeff# Me\r\n\r\n- likes tea\r\n- likes green tea\r\n" });
  const calls = [
    ["remember", { remove: "tea" }],
    ["remember", { remove: "likes tea", add: "likes\ncoffee" }],
  ];
  const { results } = await runCalls([read, ...calls], { home });
  expect(results.map(({ ok }) => ok)).toEqual([true, false, true]);
  expect(readFileSync(join(home, "memory.md"), "utf8")).toBe("# Me\n\n- likes green tea\n- likes coffee\n");
});

test("memory takes a bounded share of the prompt, and a full one takes no more", async () => {
  const home = tempFolder({ "memory.md": `${"- a fact\n".repeat(5000)}- the last` });
  const { results, model } = await runCalls([read, ["remember", { add: "more" }]], { home });
  expect(results[1].text).toMatch(/is full/);
  expect(model.requests[0].messages[0].content.match(/- a fact/g).length).toBeLessThan(450);
});

test("earlier threads are found by two-character words, in any case, and wildcards are plain text", async () => {
  const { threads, home } = await testAgent(() => "好的");
  await threads.run("把三月的发票整理到 Excel 里", { thread: "invoices" });
  await threads.run('降价 50% 的 "东西"\u0000', { thread: "sale" });
  const words = ["发票 三月", "excel", "%", '"东西"', "发_"];
  const calls = words.map((each) => ["search_threads", { words: each }]);
  const later = await testAgent([{ calls: [read] }, { calls }, "done"], { home });
  await later.threads.run("look");
  const results = later.model.requests[2].messages.slice(-words.length);
  expect(results.map(({ content }) => /^Thread (\w+)/.exec(content)?.[1])).toEqual([
    "invoices",
    "invoices",
    "sale",
    "sale",
    undefined,
  ]);
});

test("a fact is stored once, and can be removed, whatever its letter case and spacing", async () => {
  const home = tempFolder({ "memory.md": "* Likes green tea.\r\n- 住在杭州\r\n- Room 1 2\r\n- Has a Cat\r\n" });
  const adds = ["likes  GREEN tea", "住在 杭州。", "Room 12"].map((add) => ["remember", { add }]);
  const { results } = await runCalls([read, ...adds, ["remember", { remove: "has a  cat" }]], { home });
  expect(results.slice(1).map(({ text }) => text.includes("already"))).toEqual([true, true, false, false]);
  expect(readFileSync(join(home, "memory.md"), "utf8")).toBe("* Likes green tea.\n- 住在杭州\n- Room 1 2\n- Room 12\n");
});
