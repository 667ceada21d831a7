import { join } from "node:path";
import { expect, test } from "vitest";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

async function answers(files, calls, options = {}) {
  const { results } = await runCalls(calls, { workspace: tempFolder(files), ...options });
  return results.map(({ text }) => text);
}

const edit = (path, old_text) => ["edit_file", { path, old_text, new_text: "new" }];
const filler = (name) => Array.from({ length: 200 }, (_, index) => `${name} number ${index}\n`).join("");

test("a failed edit shows all of a short file, and the nearest lines of a long one", async () => {
  const long = `${filler("above")}[server]\n  timeout = 30\n  retries = 2\n${filler("below")}`;
  const [short, near, unlike] = await answers({ short: "eggs\r\nmilk\r\n", long }, [
    edit("short", "bread"),
    edit("long", "timeout = 60\n  retries = 2"),
    edit("long", "完全不同"),
  ]);
  expect(short).toMatch(/Nothing was changed.*:\neggs\nmilk$/);
  expect(near).toContain("Line 202 has 3 (U+0033) where old_text has 6 (U+0036).");
  expect(near).toContain("200 to 205:\nabove number 199\n[server]\n  timeout = 30\n  retries = 2\nbelow number 0\n");
  expect(unlike).toMatch(/read_file.*\nabove number 0\n/);
  expect(Math.max(near.length, unlike.length)).toBeLessThan(700);
});

test.each([
  ["She said “yes” twice", '"yes" twice', '“ (U+201C) where old_text has " (U+0022)'],
  ["it’s here", "it's here", "’ (U+2019) where old_text has ' (U+0027)"],
  ["你好，世界", "你好,世界", "， (U+FF0C) where old_text has , (U+002C)"],
  ["10\u00a0kg", "10 kg", "U+00A0 where old_text has a space"],
  ["if a:\n\tb", "if a:\n    b", "a tab where old_text has a space"],
  [`${"x".repeat(9000)} 1–2 ${"y".repeat(9000)}`, "1-2", "– (U+2013) where old_text has - (U+002D)"],
])("a failed edit names the character that differs (%#)", async (line, old_text, difference) => {
  const [text] = await answers({ a: `${filler("above")}${line}\n` }, [edit("a", old_text)]);
  expect(text).toContain(difference);
  expect(text).toContain(line.replace(/x+ | y+$/g, ""));
  expect(text.length).toBeLessThan(1000);
});

test("an ambiguous edit shows each place with enough around it to tell them apart", async () => {
  const section = (name) => `[${name}]\nhost = a\nuser = b\nport = 1\n\n\n\n`;
  const files = { a: section("test") + section("live"), many: "x\n".repeat(9000) };
  const [two, many] = await answers(files, [edit("a", "port = 1"), edit("many", "x")]);
  expect(two).toMatch(/\[At line 4\]\n\[test\]\n.*port = 1\n\[At line 11\]\n\[live\]\n.*port = 1$/s);
  expect(many).toMatch(/\[At line 5\][x\n]+\[There are more\.\]$/);
});

test("a search of several words that finds nothing gives the lines with most of them", async () => {
  const files = { a: "the car\nGarage door: 12\nnothing", b: "车库门：34" };
  const patterns = ["the garage door number", "车库的密码", "garage door", "purple elephant"];
  const [english, chinese, exact, none] = await answers(
    files,
    patterns.map((pattern) => ["search_files", { pattern }]),
  );
  expect(english).toMatch(/^\[No exact match.*\]\na:2: Garage door: 12$/);
  expect(chinese).toContain("b:1: 车库门：34");
  expect(exact).toBe("a:2: Garage door: 12");
  expect(none).toContain("No matches");
});

test("a wrong name gives the real ones, whichever tool got it", async () => {
  const texts = await answers({ "reports/2024.csv": "", "todo.md": "" }, [
    ["read_file", { path: "2024.csv" }],
    ["list_directory", { path: "report" }],
    ["search_files", { pattern: "x", path: "reports/old/q1" }],
    edit("tasks.txt", "x"),
  ]);
  expect(texts).toEqual([
    expect.stringContaining(`Did you mean ${join("reports", "2024.csv")}?`),
    expect.stringContaining("Did you mean reports?"),
    expect.stringMatching(/The folder reports has:\n2024\.csv$/),
    expect.stringMatching(/The workspace has:\ntodo\.md\nreports\/$/),
  ]);
});

test("an error shows nothing that the model could not read without asking", async () => {
  const outside = tempFolder({ a: "secret", "secret.txt": "" });
  const home = tempFolder({ "config.yaml": "rules:\n  deny: [read_file(private/**)]" });
  const calls = [
    edit(join(outside, "a"), "x"),
    edit(join(outside, "a"), "e"),
    ["read_file", { path: join(outside, "b") }],
    edit("private/a", "x"),
    ["read_file", { path: "SECRET .txt" }],
  ];
  const texts = await answers({ "private/a": "secret", "private/secret.txt": "" }, calls, { home });
  expect(texts).toEqual(calls.map(() => expect.stringMatching(/^Error/)));
  expect(texts.join()).not.toContain("secret");
});

test("a wrong skill name gives the real ones", async () => {
  const [text] = await answers({}, [["read_skill", { name: "pdfextracter" }]]);
  expect(text).toMatch(/The skills are: pdf-extractor, .*other tools/);
});
