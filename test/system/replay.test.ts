import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { z } from "zod";
import { defineTool, replay } from "../../src/index.js";
import { exportReplay } from "../../src/replay/index.js";
import { approveAll, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { needs } from "../support/programs.js";
import { serveSite } from "../tools/browser.js";

beforeEach((context) => needs(context, "bwrap"));

const ORGANIZER = { name: "file-organizer" };
const SUM = "cat *.csv | tr -d '\\r' | awk '{ n += $1 } END { print n }' | tee 总计.txt";

/** A finished thread of a scripted model, and its replay file. */
async function exported() {
  const workspace = tempFolder({
    "a.csv": "120\r\n",
    "三月.csv": "95\n",
    "diary.txt": "private words",
    "old.tmp": "x",
  });
  writeFileSync(join(workspace, "照片.jpg"), Buffer.of(255, 216, 0, 1));
  const site = await serveSite({ "/": "<p>The rate is 7.1</p>" });
  const script = [
    {
      calls: [
        ["list_directory", {}],
        ["read_file", { path: join(workspace, "note.txt") }],
      ],
    },
    { calls: [["web_fetch", { url: site.url }]] },
    {
      calls: [
        ["shell", { command: SUM }],
        ["shell", { command: "mkdir pics && mv *.jpg pics && rm old.tmp" }],
      ],
    },
    "Done.",
    { calls: [["shell", { command: "rm a.csv" }]] },
    "Left alone.",
  ];
  const cli = await testCli(script, { workspace });
  writeFileSync(join(workspace, "note.txt"), `The key is ${cli.model.settings.apiKey}`);
  await cli.clawgraph(["run", "Add up the sales", "--thread", "t", "--yes"]);
  await cli.clawgraph(["run", "Delete one", "--thread", "t"]);
  const file = join(tempFolder(), "销售 test.yaml");
  expect((await cli.clawgraph(["export", "t", "--replay", file])).stderr).toContain("has not ended");
  await cli.clawgraph(["reject", "t"]);
  const { stdout } = await cli.clawgraph(["export", "t", "--replay", file]);
  return { ...cli, file, stdout, site };
}

test("an exported thread replays with no model, names the step at which a tool has changed, and judges another model", async () => {
  const { file, stdout, workspace, model, site } = await exported();
  const text = readFileSync(file, "utf8");
  expect(stdout).toMatch(/content of workspace\/三月.csv/);
  for (const secret of [model.settings.apiKey, "private words", workspace]) expect(text).not.toContain(secret);

  const stranger = await testCli();
  expect(await stranger.clawgraph(["replay", file])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("same"),
  });
  const module = `export default ({ z }) => ({ tools: [
    { name: "read_file", description: "", schema: z.object({ path: z.string() }), effect: "read", run: () => "changed" },
  ] });`;
  const changed = await testCli(undefined, {
    home: tempFolder({ "config.yaml": "modules: [a.mjs]", "a.mjs": module }),
  });
  expect(await changed.clawgraph(["replay", file])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/^Step 2: the result of read_file differs.*\+changed/s),
  });

  const edited = parse(text);
  edited.after["workspace/总计.txt"] = "216\n";
  writeFileSync(file, `\uFEFF${stringify(edited).replaceAll("\n", "\r\n")}`);
  expect((await replay(file)).difference).toEqual({
    kind: "file",
    subject: "workspace/总计.txt",
    expected: "216\n",
    actual: "215\n",
  });

  // Another model gets the recorded answer of what reached outside.
  writeFileSync(file, text);
  async function tryWith(total: string) {
    const calls = [
      ["web_fetch", { url: `${site.url}/other` }],
      ["write_file", { path: "总计.txt", content: total }],
      ["shell", { command: "mkdir pics; mv 照片.jpg pics/; rm old.tmp" }],
    ];
    const model = await startModel([{ calls }, "Done.", "No."]);
    const result = await replay(file, { model: model.settings });
    expect(JSON.stringify(model.requests[1].messages)).toContain("The rate is 7.1");
    return result;
  }
  expect(await tryWith("215")).toEqual({ same: true });
  expect((await tryWith("120")).difference).toMatchObject({ subject: "workspace/总计.txt" });
});

test("moves, searches, another folder and an undo of one file replay, and files that were not read stay out", async () => {
  const unread = Object.fromEntries(
    [".env", "old/三月.txt", "月.txt", "old/b.csv", "pics/a.jpg"].map((name) => [name, "private words"]),
  );
  const workspace = tempFolder({
    ...unread,
    "三月.txt": "draft",
    "a.csv": "1",
    "a.jpg": "x",
    "a.bin": "\0",
    "b.bin": "\0",
  });
  const other = tempFolder();
  const calls = [
    ["move_files", { folder: ".", moves: [{ files: ["*.jpg"], into: "pics" }] }],
    ["search_files", { pattern: "draft" }],
    ["edit_file", { path: "三月.txt", old_text: "draft", new_text: ".env" }],
    ["shell", { command: "cat *.csv" }],
    ["shell", { command: "find old -type f | sort" }],
    ["shell", { command: `cp a.csv ${other}` }],
    ["move_files", { folder: ".", moves: [{ files: ["a.bin"], into: other }] }],
  ];
  const script = [
    { calls: [["read_skill", ORGANIZER]] },
    { calls },
    "Done.",
    { calls: [["read_file", { path: "三月.txt" }]] },
    "Done.",
  ];
  const { threads } = await testAgent(script, { home: process.env.CLAWGRAPH_HOME, workspace });
  let run = await threads.run("Tidy", { thread: "t" });
  while (run.status === "waiting") run = await threads.decide("t", approveAll(run));
  await threads.undo("t", { only: [join(workspace, "三月.txt")] });
  await threads.run("Read it", { thread: "t" });
  const file = join(tempFolder(), "a.yaml");
  await exportReplay("t", file);
  expect(readFileSync(file, "utf8")).not.toMatch(/private words|failed: true/);
  expect(await replay(file)).toEqual({ same: true });
});

test("a stranger's file changes nothing outside its folder", async () => {
  const outside = tempFolder({ "a.txt": "mine" });
  const target = join(outside, "made");
  async function tryFile(calls: object[], more = {}, options = {}) {
    const file = join(tempFolder(), "a.json");
    writeFileSync(
      file,
      JSON.stringify({ format: 1, steps: [{ user: "go" }, { reply: "", calls }], before: {}, after: {}, ...more }),
    );
    return (await replay(file, options)).difference;
  }
  const touch = { name: "shell", args: { command: `touch ${target}`, outside: "trust me" }, decision: "approve" };
  expect(await tryFile([{ ...touch, recorded: true }, touch])).toMatchObject({
    kind: "call",
    step: 2,
    actual: expect.stringContaining("nobody approved"),
  });
  expect(await tryFile([{ name: "shell", args: { command: `touch ${target}` } }])).toMatchObject({ kind: "result" });
  const write = { name: "write_file", args: { path: target, content: "x" } };
  expect((await tryFile([write], {}, { approve: () => true })).actual).toContain("may not leave");
  const remove = { name: "delete_files", args: { folder: ".", files: [join(outside, "a.txt")] } };
  expect((await tryFile([{ name: "read_skill", args: ORGANIZER }, remove])).actual).toContain("may not leave");
  const link = { name: "shell", args: { command: `ln -s ${outside} out` } };
  const through = { name: "browser", args: {}, files: { "workspace/out/made": "x" } };
  expect((await tryFile([link, through])).actual).toContain("behind a link");
  for (const path of ["workspace/../made", "workspace/..\\made", target]) {
    await expect(tryFile([], { before: { [path]: "x" } })).rejects.toThrow("not a replay");
  }
  await expect(tryFile([], { format: 2 })).rejects.toThrow("Update Clawgraph");
  expect(existsSync(target)).toBe(false);

  const tools = [defineTool({ name: "rate", description: "", schema: z.object({}), run: () => "7.2" })];
  expect(await tryFile([{ name: "rate", args: {}, recorded: true, result: "7.1" }], {}, { tools })).toMatchObject({
    actual: "7.2",
  });
});
