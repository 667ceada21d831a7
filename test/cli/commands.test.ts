import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { findBrowser } from "../../src/platform/browser.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

test.for([
  [[], /OPENAI_API_KEY.*npm start -- setup/s],
  [["run", "hi"], /OPENAI_API_KEY/],
  [["setup"], /needs a terminal/],
  [["demo"], /npm start -- demo --yes/],
  [["tidy", "up"], /npm start -- run .tidy up./],
  [["run", "--nope"], /unknown option/],
])("without a model or a terminal, %j exits 2 and says what to do", async ([args, advice]) => {
  const { clawgraph } = await testCli(undefined, { env: { CLAWGRAPH_COMMAND: "npm start --" } });
  expect(await clawgraph(args)).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringMatching(advice) });
});

test("help is in the system's language", async () => {
  const { clawgraph } = await testCli(undefined, { env: { LANG: "zh_CN.UTF-8" } });
  expect((await clawgraph(["--help"])).stdout).toMatch(/^用法：.*approve.*批准/s);
});

test.for(["rules", "schedules", "skills", "users"])("%s list takes --verbose too", async (command) => {
  const { clawgraph } = await testCli();
  expect(await clawgraph([command, "list", "--verbose"])).toMatchObject({ exitCode: 0 });
});

test("threads lists each thread with its status, and needs no model", async () => {
  const { clawgraph, home } = await testCli([{ calls: [["shell", { command: "true" }]] }]);
  await clawgraph(["run", "整理 \x1b[2J", "--thread", "t"]);
  const plain = await testCli(undefined, { home });
  expect((await plain.clawgraph(["threads"])).stdout).toMatch(/^t +waiting .* 整理 \\u\{1b\}\[2J$/m);
  expect(JSON.parse((await plain.clawgraph(["threads", "--json"])).stdout)).toMatchObject([{ thread: "t" }]);
});

test("doctor fails without a model, and only warns without Python", async () => {
  expect(await (await testCli()).clawgraph(["doctor"])).toMatchObject({ exitCode: 1 });
  const { clawgraph, env } = await testCli([{ calls: [["ping", { text: "hello" }]] }], { env: { PATH: tempFolder() } });
  const { stdout, exitCode } = await clawgraph(["doctor"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/✓ Model +scripted.*! Python.*python\.org/s);
  expect(stdout).not.toContain(env.OPENAI_API_KEY);
});

test("the demo runs real tools unattended, and leaves nothing behind", { tags: "slow" }, async (context) => {
  needs(context, "python3");
  const temporary = tempFolder();
  const { spawn, home, workspace } = await testCli(undefined, { env: { TMPDIR: temporary, CI: "true" } });
  const { stderr, exitCode } = await spawn(["demo", "--yes"]);
  expect(stderr).toMatch(/scripted.*→ yes.*cat\.jpg.*rm -r backup.*→ no.*Travel \| 135\.80.*Moved all 3/s);
  expect(stderr).toMatch((await findBrowser()) ? /Screenshot saved.*snake\.png/ : /Skipped: Chrome/);
  expect(stderr).toMatch(/backup.*\/undo.*thesis\.txt +Three years/s);
  expect(exitCode).toBe(0);
  expect([home, workspace, temporary].flatMap((folder) => readdirSync(folder))).toEqual([]);
});
