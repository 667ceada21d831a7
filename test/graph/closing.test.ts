import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createAgent, sequence } from "../../src/index.js";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { browserHome } from "../tools/browser.js";
import { everything } from "../tools/mcp.js";

const readServer = { calls: [["read_skill", { name: "mcp:demo" }]] };

test("closing a workflow leaves the agents that it was given open, with their MCP servers", async () => {
  const home = tempFolder();
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ mcpServers: { demo: everything } }));
  const echo = { calls: [["mcp__demo__echo", { message: "still here" }]] };
  const { reopen, model } = await testAgent([readServer, "first", readServer, echo, "second"], { home });
  const agent = await reopen({ approval: "auto" });
  const workflow = sequence([sequence([agent])]);
  expect((await workflow.threads.run("go")).answer).toBe("first");
  await workflow.close();
  expect(await agent.threads.run("again")).toMatchObject({ status: "done", answer: "second" });
  expect(model.requests.at(-1).messages.at(-1).content).toContain("Echo: still here");
});

test("a program that closes only its workflow exits, though a member used the browser and an MCP server", {
  tags: "slow",
}, async (test) => {
  const home = await browserHome(test);
  const config = { browser: { headless: true }, mcpServers: { demo: everything } };
  writeFileSync(join(home, "config.yaml"), JSON.stringify(config));
  const model = await startModel([
    readServer,
    { calls: [["browser", { action: "navigate", url: "about:blank" }]] },
    "bye",
  ]);
  const program = `import { createAgent, sequence } from "clawgraph";
    const { threads, close } = sequence([await createAgent(${JSON.stringify({ home, workspace: tempFolder() })})]);
    console.log((await threads.run("go")).answer);
    await close();`;
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", program], {
    cwd: join(import.meta.dirname, "../.."),
    env: model.env,
    cancelSignal: test.signal,
  });
  expect(stdout).toBe("bye");
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/mcp__demo__echo.*Page: .*about:blank/);
});

function homeWithModule() {
  const home = tempFolder();
  const closed = join(home, "closed");
  const module = `import { writeFileSync } from "node:fs";
    export default { close: () => writeFileSync(${JSON.stringify(closed)}, "") };`;
  writeFileSync(join(home, "mine.mjs"), module);
  writeFileSync(join(home, "config.yaml"), "modules: [mine.mjs]");
  return { home, closed };
}

test("a module is closed with its agent", async () => {
  const { home, closed } = homeWithModule();
  const { close } = await testAgent([], { home });
  expect(existsSync(closed)).toBe(false);
  await close();
  expect(existsSync(closed)).toBe(true);
});

test("a module is closed when its agent cannot be made", async () => {
  const { home, closed } = homeWithModule();
  await expect(createAgent({ home, builtinTools: ["shel"] })).rejects.toThrow('no built-in tool "shel"');
  expect(existsSync(closed)).toBe(true);
});
