import { randomBytes } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createAgent } from "../../src/index.js";
import { testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { filesIn, withDatabase } from "./home.js";

test("a home in a newer format is refused, and its files stay as they are", async () => {
  const { threads, close, home } = await testAgent(["Hi."]);
  await threads.run("Hello");
  await close();
  withDatabase(home, (db) => db.exec("UPDATE format SET version = 999"));
  const before = filesIn(home);
  await expect(createAgent({ home })).rejects.toThrow(/format 999.*Update Clawgraph/);
  expect(filesIn(home)).toEqual(before);
});

test.skipIf(process.platform === "win32")("the home is closed to other users, whether it is new or not", async () => {
  const open = tempFolder();
  chmodSync(open, 0o755);
  for (const home of [open, join(tempFolder(), "new", "home")]) {
    await testAgent([], { home });
    expect(statSync(home).mode & 0o777).toBe(0o700);
  }
});

test("deleting a thread gives back its space and leaves none of its words, while other threads stay", async () => {
  const noise = () => randomBytes(500_000).toString("hex");
  const workspace = tempFolder({ "big.txt": noise() });
  const script = ["Kept.", { calls: [["shell", { command: "cat big.txt && rm big.txt" }]] }, "Gone."];
  const { threads, close, reopen, home } = await testAgent(script, { workspace, approval: "auto" });
  const contents = () => Object.values(filesIn(home)).join("");
  await threads.run("Keep this", { thread: "kept" });
  await close();
  const small = contents().length;

  const writer = await reopen();
  await writer.threads.run(`a private matter ${noise()}`, { thread: "doomed" });
  await writer.close();
  expect(contents().length).toBeGreaterThan(small + 2_000_000);

  const deleter = await reopen();
  await deleter.threads.delete("doomed");
  expect((await deleter.threads.get("kept")).messages.map(({ text }) => text)).toEqual(["Keep this", "Kept."]);
  await deleter.close();
  expect(contents().length).toBeLessThan(small + 20_000);
  expect(contents()).not.toContain("a private matter");
});

test("several processes can open one new home at once", async () => {
  const { spawn, clawgraph } = await testCli(() => "Hi.", { home: join(tempFolder(), "home") });
  const names = ["a", "b", "c", "d"];
  const runs = await Promise.all(names.map((name) => spawn(["run", "Hello", "--thread", name])));
  expect(runs.map(({ stdout }) => stdout)).toEqual(names.map(() => "Hi."));
  const listed = JSON.parse((await clawgraph(["threads", "--json"])).stdout);
  expect(listed.map(({ thread }) => thread).sort()).toEqual(names);
});
