import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { startSite } from "../support/web.js";
import { everything, mcpAgent } from "../tools/mcp.js";

const MODERN_ONLY = `
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
appendFileSync(process.env.STARTS, "started ");
serveStdio(() => {
  const server = new McpServer({ name: "modern", version: "1" });
  server.registerTool("grow", {}, () => {
    server.registerTool("grown", {}, () => ({ content: [] }));
    return { content: [{ type: "text", text: "grew" }] };
  });
  return server;
}, { legacy: "reject" });`;

const text = (text: string) => ({ type: "text", text });
const RESULTS = {
  summary: [{ content: [text("Found one.")], structuredContent: { ids: ["a"] } }, 'Found one.\n{"ids":["a"]}'],
  copy: [{ content: [text('{ "city": "\\u676d" }')], structuredContent: { city: "杭" } }, '{ "city": "\\u676d" }'],
  wrapped: [{ content: [text("a\nb"), text("2")], structuredContent: { result: ["a\nb", 2] } }, "a\nb\n2"],
  bare: [{ content: [], structuredContent: [] }, "[]"],
};

test("servers that speak only revision 2026-07-28 work, a local one from one start, and no result is doubled", async () => {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: "modern", version: "1" });
      for (const [name, [result]] of Object.entries(RESULTS)) server.registerTool(name, {}, () => result);
      return server;
    },
    { legacy: "reject" },
  );
  const { url } = await startSite(getRequestListener(handler.fetch, { overrideGlobalObjects: false }));
  const local = {
    command: process.execPath,
    args: ["--input-type=module", "-e", MODERN_ONLY],
    cwd: import.meta.dirname,
    env: { STARTS: join(tempFolder(), "starts") },
  };
  const { call, read, offered } = await mcpAgent({ local, remote: { url } });

  await read("remote");
  for (const [name, [, shown]] of Object.entries(RESULTS))
    expect((await call(`mcp__remote__${name}`)).text).toBe(shown);

  await read("local");
  expect((await call("mcp__local__grow")).text).toBe("grew");
  await expect.poll(() => read("local").then(offered)).toContain("mcp__local__grown");
  expect(readFileSync(local.env.STARTS, "utf8")).toBe("started ");
});

test("a server's resources and prompts are listed and read, and ask like its tools", async () => {
  const { call, read } = await mcpAgent({ demo: everything });
  await read("demo");
  const listed = await call("mcp__demo__read_resource");
  expect(listed.asked).toHaveLength(1);
  expect(listed.text).toContain("demo://resource/static/document/architecture.md");
  expect(listed.text).toContain("demo://resource/dynamic/text/{resourceId}");
  expect((await call("mcp__demo__read_resource", { uri: "demo://resource/dynamic/text/7" })).text).toContain(
    "Resource 7",
  );
  expect((await call("mcp__demo__read_resource", { uri: "demo://none" })).text).toContain("not found");
  expect((await call("mcp__demo__get_prompt")).text).toContain("args-prompt(city, state?)");
  const prompt = await call("mcp__demo__get_prompt", { name: "args-prompt", arguments: { city: "杭州" } });
  expect(prompt.text).toMatch(/^\[user\]\n.*杭州/);
});

test("mcp add, list and remove keep the rest of config.yaml, and a wrong entry is not written", async () => {
  const config = "# Mine\r\nmaxSteps: 7 # few\r\nmcpServers:\r\n  # Later\r\n  off: { command: x, disabled: true }\r\n";
  const home = tempFolder({ "config.yaml": config });
  const { clawgraph, workspace } = await testCli(undefined, { home });
  const mcp = (...args: string[]) => clawgraph(["mcp", ...args]);
  writeFileSync(join(workspace, "dies.cjs"), "console.error('No entry with', process.env.API_KEY); process.exit(3)");
  await mcp("add", "演示", "--", everything.command, ...everything.args);
  await mcp("add", "dies", "-e", "API_KEY=sk-0123456789=abcdef", "--", "node", "dies.cjs", "--flag");
  for (const wrong of [
    ["OFF", "x"],
    ["a", "-t", "ws", "x"],
    ["a", "-H", "X: y", "x"],
    ["a", "-e", "KEY", "x"],
  ]) {
    expect((await mcp("add", ...wrong)).exitCode).toBe(2);
  }
  const { stdout, exitCode } = await mcp("list");
  expect(stdout).toMatch(/^- off: disabled\n✓ 演示: \d+ tools\n✗ dies: failed\n.*No entry with \[redacted\]/s);
  expect(exitCode).toBe(1);
  for (const name of ["演示", "dies"]) await mcp("remove", name);
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toBe(config);
});
