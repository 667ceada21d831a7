import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";

const homeWith = (rules) => tempFolder({ "config.yaml": `# mine\nrules: ${JSON.stringify(rules)}\n` });
const markEach = ({ messages }) =>
  messages.at(-1).role === "user" ? { calls: [mark(messages.at(-1).content)] } : "done";

test("an allowed command runs unasked, and a denied one never, also under --yes", async () => {
  const home = homeWith({ allow: ["shell(echo *)"], deny: ["shell(echo b *)"] });
  for (const approval of ["ask", "auto"]) {
    const { asked, results, workspace } = await runCalls([mark("a"), mark("b")], { home, approval });
    expect([asked, marks(workspace)]).toEqual([[], ["a"]]);
    expect(results[1].text).toContain("rule shell(echo b *) forbids");
  }
});

test("a deny rule that is added while a call waits beats its approval", async () => {
  const { threads, home, workspace } = await testAgent(markEach);
  const run = await threads.run("a");
  writeFileSync(join(home, "config.yaml"), "rules:\n  deny: shell\n");
  await threads.decide(run.thread, approveAll(run));
  expect(marks(workspace)).toEqual([]);
});

test("path rules open a folder, but not files in it that run by themselves, and close part of the workspace", async () => {
  const desktop = tempFolder({ "桌面 (1)/keep": "" });
  const workspace = tempFolder({ "keys/a.txt": "needle", "b.txt": "needle" });
  const home = homeWith({
    allow: [`write_file(${desktop}/桌面 (1)/**)`],
    ask: ["write_file(*.md)"],
    deny: ["read_file(KEYS)"],
  });
  const write = (path) => ["write_file", { path, content: "x" }];
  const asking = [join(desktop, "桌面 (1)/.git/config"), join(desktop, "other"), "notes.md"];
  const reads = [
    ["read_file", { path: "keys/a.txt" }],
    ["search_files", { pattern: "needle" }],
  ];
  const calls = [...reads, ...[join(desktop, "桌面 (1)/a/b"), ...asking].map(write)];
  const { asked, results } = await runCalls(calls, { home, workspace });
  expect(asked.map(({ args }) => args.path)).toEqual(asking);
  expect(results[0].text).toContain("forbids");
  expect(results[1].text).toContain("b.txt");
  expect(results[1].text).not.toContain("a.txt");
  expect(existsSync(join(desktop, "桌面 (1)/a/b"))).toBe(true);
});

test("the agent cannot change its rules without asking, whatever is allowed", async () => {
  const home = homeWith({ allow: ["write_file", "shell"] });
  const path = join(home, "config.yaml");
  const calls = [
    ["write_file", { path, content: "" }],
    ["shell", { command: `echo > ${path}` }],
  ];
  const { threads } = await testAgent([{ calls }], { home, approval: "auto" });
  expect((await threads.run("go")).pending).toHaveLength(2);
});

test("an approval is remembered for its thread, or for always, as the rule that was on offer", async () => {
  const { threads, home } = await testAgent(markEach, { home: homeWith(null) });
  async function approve(thread, remember) {
    const [{ id }] = (await threads.run("a", { thread })).pending;
    expect((await threads.get(thread)).offers).toEqual({ [id]: ["shell(echo *)"] });
    await threads.decide(thread, { [id]: { type: "approve", remember } });
  }
  await approve("one", "thread");
  expect((await threads.run("b", { thread: "one" })).status).toBe("done");
  await approve("two", "always");
  expect((await threads.run("c")).status).toBe("done");
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toBe("# mine\nrules:\n  allow:\n    - shell(echo *)\n");
});

test("remembering a wrapper approves it once and adds no rule", async () => {
  const wrapped = { calls: [["shell", { command: "env true" }]] };
  const { threads, home } = await testAgent([wrapped, wrapped]);
  const { thread, pending } = await threads.run("go");
  expect((await threads.decide(thread, { [pending[0].id]: { type: "approve", remember: "always" } })).status).toBe(
    "waiting",
  );
  expect(existsSync(join(home, "config.yaml"))).toBe(false);
});

test("a rule that makes no sense is refused by name", async () => {
  await expect(testAgent([], { home: homeWith({ deny: ["python(import os)"] }) })).rejects.toThrow("take a pattern");
  await expect(testAgent([], { home: homeWith({ deny: ["shell(rm"] }) })).rejects.toThrow("A rule looks like");
});

test("the command lists, explains and removes rules, and its audit outlives a rewind", async () => {
  const script = [{ calls: [mark("a"), ["read_file", { path: "runs.txt" }], ["shell", { command: "false" }]] }, "done"];
  const { clawgraph, json } = await testCli(script, { home: homeWith({ allow: ["shell(echo *)"] }) });
  await json("run", "go", "--thread", "t");
  await json("approve", "t");
  await clawgraph(["undo", "t"]);
  expect(JSON.parse((await clawgraph(["audit", "--json"])).stdout)).toMatchObject([
    {
      call: "shell echo a >> runs.txt",
      allowedBy: "rule shell(echo *)",
      via: "terminal",
      outcome: "ok",
      rewound: true,
    },
    { call: "shell false", allowedBy: "person", via: "terminal", outcome: "failed", rewound: true },
  ]);
  expect((await clawgraph(["rules", "explain", "echo hi"])).stdout).toBe("Allowed by shell(echo *)");
  await clawgraph(["rules", "remove", "shell(echo *)"]);
  expect(await json("rules", "list")).toMatchObject({ allow: [] });
});

test("a rule for a tool that does not exist gets a warning, once in a thread, and in `rules`", async () => {
  const real = [
    "Python",
    "move_files",
    "read_skill",
    "recall",
    "send_file",
    "mine",
    "of_skill",
    "mcp__notes__add",
    "web_*",
  ];
  const rules = { deny: ["shel", ...real], ask: ["mcp__note__add"], allow: ["shell(ls *)"] };
  const home = tempFolder({
    "config.yaml": JSON.stringify({ rules, modules: ["m.mjs"], mcpServers: { notes: { command: "never-started" } } }),
    "m.mjs": `export default ({ z }) => {
      const tool = (name) => ({ name, description: "", schema: z.object({}), run: () => "" });
      return { tools: [tool("mine")], skills: [{ name: "s", description: "s", instructions: "", tools: [tool("of_skill")] }] };
    }`,
  });
  const warnings = [/"ask: mcp__note__add".*mean mcp__notes__add\?/, /"deny: shel".*mean shell\?/].map((text) =>
    expect.stringMatching(text),
  );
  const { threads } = await testAgent(["one", "two"], { home });
  const notices = [];
  const onEvent = ({ type, text }) => type === "notice" && notices.push(text);
  for (const message of ["one", "two"]) await threads.run(message, { thread: "t", onEvent });
  expect(notices).toEqual(warnings);

  const { clawgraph } = await testCli(undefined, { home });
  expect((await clawgraph(["rules"])).stderr.split("\n").slice(0, -1)).toEqual(warnings);
});
