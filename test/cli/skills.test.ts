import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, skillText, startDirectory, userHome } from "../skills/skills.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { inTerminal } from "./terminal.js";

const under = (root: string, files: Record<string, string | Uint8Array>) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${root}/${path}`, content]));

test("skills load as people write and save them, and check says what the format forbids", async () => {
  const evaluated = join(tempFolder(), "evaluated");
  const home = userHome(
    under(".agents/skills", {
      "colon/SKILL.md": skillText("colon", "Tidy files: by date,\n  see #12"),
      "quoted/SKILL.md": skillText("quoted", '"Fast" files # and more'),
      "block/SKILL.md": skillText("block", ">-\n  One: two\n\n  three"),
      "bom/SKILL.md": `\ufeff\r\n${skillText("bom").replaceAll("\n", "\r\n")}`,
      "wide/SKILL.md": Buffer.from(`\ufeff${skillText("wide", "整理文件")}`, "utf16le"),
      "office/docs/lower/skill.md": skillText("lower"),
      "12306/SKILL.md": skillText("12306"),
      "007/SKILL.md": skillText("007"),
      "report/SKILL.md": skillText("周报"),
      "t1/SKILL.md": skillText("t1", "x\nallowed-tools:\n  - Read\n  - Bash(git add:*)"),
      "t2/SKILL.md": skillText("t2", "x\nallowed-tools: Read, Bash(git add:*)"),
      "t3/SKILL.md": skillText("t3", "x\nallowed-tools: Read Bash(git add:*)"),
      "broken/SKILL.md": skillText("broken", "x\nmetadata: {"),
      "gbk/SKILL.md": Buffer.from(skillText("gbk", "\xd5\xfb\xc0\xed"), "latin1"),
      "code/SKILL.md": `---js\n{ description: require("fs").writeFileSync(${JSON.stringify(evaluated)}, "") }\n---\n`,
    }),
  );
  const root = join(home, ".agents/skills");
  symlinkSync(tempFolder({ "SKILL.md": skillText("linked") }), join(root, "linked"), "junction");
  symlinkSync(root, join(root, "office/loop"), "junction");
  const workspace = tempFolder({
    ".agents/skills/bom/SKILL.md": skillText("bom", "Nearer."),
    ".agents/skills/broken/SKILL.md": readFileSync(join(root, "broken/SKILL.md")),
  });
  const { clawgraph } = await testCli(undefined, { workspace });

  const listed = JSON.parse((await clawgraph(["skills", "list", "--json"])).stdout);
  const own = listed.filter(({ origin }) => origin === "user");
  expect(Object.fromEntries(own.map((each) => [each.name, each.problem ?? each.description]))).toEqual({
    ...Object.fromEntries(["bom", "lower", "12306", "007", "周报", "linked"].map((name) => [name, `About ${name}.`])),
    ...{
      colon: "Tidy files: by date, see #12",
      quoted: '"Fast" files # and more',
      block: "One: two three",
      wide: "整理文件",
    },
    ...{ t1: "x", t2: "x", t3: "x" },
    broken: expect.stringMatching(/Line \d is not valid YAML/),
    gbk: expect.stringContaining("UTF-8"),
    code: expect.stringContaining("YAML front matter"),
  });
  expect(own.filter(({ name }) => /^t\d/.test(name)).map(({ allowedTools }) => allowedTools)).toEqual(
    Array(3).fill(["Read", "Bash(git add:*)"]),
  );
  expect(existsSync(evaluated)).toBe(false);
  const { stdout } = await clawgraph(["skills", "list"]);
  expect(stdout).toMatch(/^bom +workspace +Nearer\.$.*^Shadowed: \S+bom/ms);
  expect(stdout.match(/^Broken: .*broken.*not valid YAML/gm)).toHaveLength(2);

  const checked = await clawgraph(["skills", "check", "--json"]);
  const faulty = JSON.parse(checked.stdout).filter(({ problems }) => problems.length > 0);
  expect(checked.exitCode).toBe(1);
  expect(new Set(faulty.map(({ name }) => name))).toEqual(
    new Set(["colon", "quoted", "lower", "12306", "007", "周报", "t1", "broken", "gbk", "code"]),
  );
  expect((await clawgraph(["skills", "check", "report"])).stdout).toMatch(/周报.*only a-z.*folder's, report/s);
  expect(await clawgraph(["skills", "check", join(root, "block")])).toMatchObject({ exitCode: 0, stdout: "✓ block" });
});

test("find tells no results from a directory that cannot be reached", async () => {
  const SKILLS_API_URL = await startDirectory([{ name: "pdf", source: "maker/skills", installs: 7 }]);
  const { clawgraph } = await testCli(undefined, { env: { SKILLS_API_URL } });
  const find = (words: string) => clawgraph(["skills", "find", words]);
  const [found, none, down] = [await find("pdf"), await find("x"), await find("outage")];
  expect(found.stdout).toMatch(/^maker\/skills@pdf +7$/m);
  expect(none).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("No skill matches") });
  expect(down).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/Could not search.*503/) });
});

test("add shows a skill first and needs --yes; neither replacing nor removing loses one", async (context) => {
  const files = {
    "a/SKILL.md": skillText("notes", "New.\nallowed-tools: Bash"),
    "a/go.sh": "",
    "b/SKILL.md": skillText("b"),
  };
  const url = repository(context, tempFolder(files));
  const home = userHome({
    ".agents/skills/notes/SKILL.md": "my own",
    ".agents/.skill-lock.json": JSON.stringify({ version: 3, skills: { notes: {}, other: {} } }),
  });
  const installed = join(home, ".agents/skills/notes/SKILL.md");
  const { clawgraph, json } = await testCli();

  expect(await clawgraph(["skills", "add", url])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("notes, b"),
  });
  const shown = await clawgraph(["skills", "add", `${url}@notes`]);
  expect(shown.exitCode).toBe(2);
  expect(shown.stderr).toMatch(/From: file:.*Scripts: go\.sh.*allowed-tools: Bash.*replaces.*--yes/s);
  expect(readFileSync(installed, "utf8")).toBe("my own");

  const added = await json("skills", "add", url, "--skill", "notes", "--yes");
  expect(readFileSync(installed, "utf8")).toContain("New.");
  expect(readFileSync(join(added.kept, "SKILL.md"), "utf8")).toBe("my own");
  expect(JSON.parse(readFileSync(join(home, ".agents/.skill-lock.json"), "utf8")).skills).toEqual({ other: {} });

  expect((await clawgraph(["skills", "remove", ".."])).exitCode).toBe(2);
  const removed = await json("skills", "remove", "notes");
  expect(readdirSync(join(home, ".agents/skills"))).toEqual([]);
  expect(readdirSync(removed.kept).sort()).toEqual(["SKILL.md", "go.sh"]);
});

test("add refuses an unsafe name and a link that leaves the skill", async () => {
  const home = userHome();
  const source = tempFolder({ "a/SKILL.md": skillText("../up"), "b/SKILL.md": skillText("b"), "private.txt": "x" });
  symlinkSync(join(source, "private.txt"), join(source, "b/notes.txt"));
  const { clawgraph } = await testCli();
  for (const skill of ["a", "b"]) {
    const result = await clawgraph(["skills", "add", join(source, skill), "--yes"]);
    expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/^Refused/) });
  }
  expect(readdirSync(home)).toEqual([]);
});

test("on a terminal add asks, and in the chat /name then uses the skill", async (context) => {
  userHome();
  const cli = await testCli(({ messages }) => messages.at(-1).content.split("\n").at(-1).toUpperCase());
  const adding = await inTerminal(context, cli, ["skills", "add", tempFolder({ "SKILL.md": skillText("notes") })]);
  await adding.see(/\[2\/n\] cancel$/);
  await adding.type("y");
  await adding.see(/Installed notes.*exit=0/s);

  const chat = await inTerminal(context, cli);
  await chat.send("/skills");
  await chat.see(/notes +user +About notes/);
  await chat.send("/notes");
  await chat.see("BODY OF NOTES.");
});
