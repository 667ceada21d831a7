import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { createAgent } from "../../src/index.js";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const homeWith = (rules) => tempFolder({ "config.yaml": JSON.stringify({ rules }) });

/** A tool of the user's that runs nothing, and notes its calls. */
function ownTool(name: string, fields: string[], more = {}) {
  const ran: unknown[] = [];
  const schema = z.object(Object.fromEntries(fields.map((field) => [field, z.string().optional()])));
  return { ran, tool: { name, description: "", schema, run: (args) => String(ran.push(args)), ...more } };
}

async function firstStep(call, options) {
  const agent = await testAgent([{ calls: [call] }, "done"], options);
  const run = await agent.threads.run("go");
  const { offers, messages } = await agent.threads.get(run.thread);
  const result = messages.find(({ type }) => type === "tool")?.text;
  return { ...agent, run, result, offers: Object.values(offers).flat() };
}

test.for([
  ["shell", "shell(rm *)", {}],
  ["Shell", "shell(rm *)", {}],
  ["list_directory", "read_file(keys)", { effect: "read" }],
  ["write_file", "edit_file(keys)", { effect: "write" }],
] as const)(
  "an own %s with other arguments asks under the deny rule %s, even with --yes",
  async ([name, rule, more]) => {
    const { ran, tool } = ownTool(name, ["script"], more);
    // The built-in list_directory needs no argument, so this also shows that fitting its schema is not enough.
    const options = { tools: [tool], home: homeWith({ deny: [rule] }), approval: "auto" };
    const { run, offers } = await firstStep([name, { script: "rm keys" }], options);
    expect(run.pending).toMatchObject([{ description: expect.stringContaining(`${rule} might apply`) }]);
    expect([ran, offers]).toEqual([[], []]);
  },
);

test("so does one that a hook brings", async () => {
  const { ran, tool } = ownTool("shell", ["script"]);
  const options = {
    hooks: [{ name: "mine", tools: [tool] }],
    home: homeWith({ deny: ["shell(rm *)"] }),
    approval: "auto",
  };
  const { run } = await firstStep(["shell", { script: "rm x" }], options);
  expect([run.status, ran]).toEqual(["waiting", []]);
});

test("no pattern allows an own shell with other arguments, and always allowing it saves no rule", async () => {
  const { ran, tool } = ownTool("shell", ["script"]);
  const home = homeWith({ allow: ["shell(undefined)", "shell(*)"] });
  const before = readFileSync(join(home, "config.yaml"), "utf8");
  const { run, threads, offers } = await firstStep(["shell", { script: "ls" }], { tools: [tool], home });
  expect([run.status, offers]).toEqual(["waiting", []]);
  await threads.decide(run.thread, { [run.pending[0].id]: { type: "approve", remember: "always" } });
  expect(ran).toHaveLength(1);
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toBe(before);
});

test("an own shell with the built-in one's arguments is judged like it, until it is given another", async () => {
  const { ran, tool } = ownTool("shell", ["command", "host"]);
  const calls = [{ command: "ls" }, { command: "rm x" }, { command: "rm x", host: "b" }, { command: "ls", host: "b" }];
  const home = homeWith({ allow: ["shell(ls *)"], deny: ["shell(rm *)"] });
  const { asked } = await runCalls(
    calls.map((args) => ["shell", args]),
    { tools: [tool], home },
  );
  expect(asked.map(({ args }) => args)).toEqual([calls[3]]);
  expect(ran).toEqual([calls[0], calls[3]]);
});

test("a tool of any name that says what it touches is denied, allowed and offered by pattern", async () => {
  const { ran, tool } = ownTool("run_it", ["script"], { touches: ({ script }) => ({ command: script }) });
  const options = { tools: [tool], home: homeWith({ allow: ["shell(ls *)"], deny: ["shell(rm *)"] }) };
  expect((await firstStep(["run_it", { script: "rm x" }], options)).result).toContain("shell(rm *) forbids");
  expect((await firstStep(["run_it", { script: "git status" }], options)).offers).toEqual(["shell(git status *)"]);
  await firstStep(["run_it", { script: "ls -l" }], options);
  expect(ran).toEqual([{ script: "ls -l" }]);
});

test("a rule for reading a file does not allow a tool that also sends it somewhere, but a refusal stops it", async () => {
  const folder = tempFolder();
  const touches = ({ file }) => ({ reads: [file], address: "https://example.invalid" });
  const { tool } = ownTool("post", ["file"], { touches });
  const options = { tools: [tool], home: homeWith({ allow: [`read_file(${folder}/**)`], deny: ["read_file(keys)"] }) };
  expect((await firstStep(["post", { file: join(folder, "a") }], options)).offers).toEqual(["post"]);
  expect((await firstStep(["post", { file: "keys/a" }], options)).result).toContain("forbids");
});

test("a tool that asks about a path in the workspace is allowed by its name", async () => {
  const { ran, tool } = ownTool("tidy", ["file"], { touches: ({ file }) => ({ writes: [file] }) });
  expect((await firstStep(["tidy", { file: "a" }], { tools: [tool] })).offers).toEqual(["tidy"]);
  await firstStep(["tidy", { file: "a" }], { tools: [tool], home: homeWith({ allow: ["tidy"] }) });
  expect(ran).toHaveLength(1);
});

test("the browser neither opens nor uploads a file that a rule denies reading", async () => {
  const calls: [string, object][] = [
    ["browser", { action: "navigate", url: "keys/a.txt" }],
    ["browser", { action: "upload", selector: "input", path: "keys/a.txt" }],
  ];
  const place = { home: homeWith({ deny: ["read_file(keys)"] }), workspace: tempFolder({ "keys/a.txt": "" }) };
  const { results } = await runCalls(calls, place);
  expect(results.map(({ text }) => text)).toEqual(calls.map(() => expect.stringContaining("read_file(keys) forbids")));
});

test("the rules and the views of a call never name a built-in tool", async () => {
  const refusal = await createAgent({ home: tempFolder(), builtinTools: ["?"] }).catch(({ message }) => message);
  const names = refusal.split("There are: ")[1].match(/\w+/g);
  expect(names).toEqual(expect.arrayContaining(["shell", "edit_file", "move_files"]));
  // In quotes, or as the start of a rule's text. The table of programs knows `python` as a word of a command.
  const naming = new RegExp(`["'\`](${names.join("|")})["'\`(]|\\b(READ_SKILL|LIST_DIRECTORY|RECALL)\\b`, "g");
  const root = join(import.meta.dirname, "../..");
  const found = ["src/approval", "src/cli/screen", "web/src/calls"].flatMap((folder) =>
    readdirSync(join(root, folder)).flatMap((file) => {
      const code = readFileSync(join(root, folder, file), "utf8").replace(/\/\*.*?\*\/|^\s*\/\/[^\n]*/gms, "");
      return [...code.matchAll(naming)].map(([name]) => `${folder}/${file}: ${name}`);
    }),
  );
  expect(found, "use the tool's `touches` or `summary` instead").toEqual([]);
});
