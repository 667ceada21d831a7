import { linkSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const linux = test.skipIf(process.platform !== "linux");
const read = (path) => ["read_file", { path }];
const edit = (path) => ["edit_file", { path, old_text: "long old", new_text: "new" }];

linux("a name is found whatever its normalization, spaces and quotes, by every tool", async () => {
  const [real, typed] = ["Mei’s cafe\u0301/“9\u202fPM”.txt", `Mei's café/"9 PM".txt`];
  const workspace = tempFolder({ [real]: "long old" });
  const { results } = await runCalls(
    [
      edit(typed),
      read(typed),
      ["search_files", { pattern: "9 PM", glob: `Mei's café/"9 *` }],
      ["shell", { command: "cat *", cwd: "Mei's café" }],
      ["write_file", { path: typed, content: "written" }],
    ],
    { workspace },
  );
  expect(results.slice(1, 4).map(({ text }) => text)).toEqual(["new", real, "new\n[Exit code 0]"]);
  expect(readdirSync(workspace, { recursive: true })).toHaveLength(2);
  expect(readFileSync(join(workspace, real), "utf8")).toBe("written");
});

test("an exact name wins, and of two that only look like it neither is chosen", async () => {
  const workspace = tempFolder({ "a b": "plain", "a\u00a0b": "wide", "c\u00a0d": "", "c\u202fd": "" });
  const { results } = await runCalls([read("a b"), read("c d")], { workspace });
  expect(results).toMatchObject([{ text: "plain" }, { ok: false }]);
});

linux("a retyped name is judged by its real path, by rules too", async () => {
  const outside = tempFolder({ a: "outside", b: "secret" });
  const workspace = tempFolder({ "pay\u202fslip.txt": "secret", "tax\u202fform.txt": "secret" });
  symlinkSync(join(outside, "a"), join(workspace, "link\u202fa"));
  symlinkSync(join(outside, "b"), join(workspace, "link\u202fb"));
  const deny = ["read_file(pay\u202fslip.txt)", "read_file(**/tax form.*)", `read_file(${outside}/b)`];
  const home = tempFolder({ "config.yaml": JSON.stringify({ rules: { deny } }) });
  const calls = ["link a", "link b", "pay slip.txt", "tax form.txt"].map(read);
  const { results, asked } = await runCalls(calls, { workspace, home });
  expect(asked.map(({ description }) => description)).toEqual([`Read ${outside}/a`]);
  expect(results.slice(1).map(({ text }) => text)).toEqual(Array(3).fill(expect.stringContaining("forbids")));
});

test("brackets in a glob match themselves, and still work as syntax", async () => {
  const names = ["app/(auth)/a.ts", "app/auth/b.ts", "app/[...id]/c.ts", "scan (1).pdf", "{{name}}/d.md", "e(.txt"];
  const globs = {
    "app/(auth)/*.ts": [0],
    "app/(auth)/[ab].{ts,js}": [0],
    "**/[...id]/*": [2],
    "*(1).pdf": [3],
    "{{name}}/*": [4],
    "e(*": [5],
    "@(a|b).ts": [0, 1],
    "app/(auth|none)/*": [1],
    "!*": [],
  };
  const calls = Object.keys(globs).map((glob) => ["search_files", { pattern: "inside", glob }]);
  const workspace = tempFolder(Object.fromEntries(names.map((name) => [name, "inside"])));
  const { results } = await runCalls(calls, { workspace });
  const found = results.map(({ text }) => names.flatMap((name, index) => (text.includes(join(name)) ? index : [])));
  expect(found).toEqual(Object.values(globs));
});

test("a change shows under both hard links, and so does its undo", async () => {
  const workspace = tempFolder({ a: "long old text", "sub/other": "" });
  const names = [join(workspace, "a"), join(workspace, "sub", "b")];
  const texts = () => names.map((name) => readFileSync(name, "utf8"));
  linkSync(names[0], names[1]);
  const { asked, threads, run } = await runCalls([edit("a")], { workspace });
  expect(asked).toEqual([]);
  expect(texts()).toEqual(["new text", "new text"]);
  expect(statSync(names[0]).nlink).toBe(2);
  expect(readdirSync(workspace)).toEqual(["a", "sub"]);
  await threads.undo(run.thread);
  expect(texts()).toEqual(["long old text", "long old text"]);
});

test("a write asks if a hard link takes it outside the workspace or to a guarded file", async () => {
  const [workspace, outside] = [tempFolder({ ".envrc": "long old" }), tempFolder({ a: "long old" })];
  linkSync(join(outside, "a"), join(workspace, "a"));
  linkSync(join(workspace, ".envrc"), join(workspace, "b"));
  const { asked } = await runCalls([["write_file", { path: "a", content: "new" }], edit("b")], { workspace });
  expect(asked.map(({ description }) => description)).toEqual([
    expect.stringContaining("1 hard link(s) not found in the workspace"),
    expect.stringContaining(".envrc"),
  ]);
  expect(readFileSync(join(outside, "a"), "utf8")).toBe("new");
});
