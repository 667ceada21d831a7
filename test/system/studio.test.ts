import { cpSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { Client } from "@langchain/langgraph-sdk";
import { execaNode } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { freePort } from "../support/port.js";

/** The real dev server, on a copy of the project, because it keeps its threads beside `langgraph.json`. */
async function startStudio(env) {
  const project = tempFolder();
  for (const name of ["langgraph.json", "package.json", "tsconfig.json", "src"]) {
    cpSync(name, join(project, name), { recursive: true });
  }
  symlinkSync(resolve("node_modules"), join(project, "node_modules"), "junction");
  const port = await freePort();
  const server = execaNode(
    resolve("node_modules/@langchain/langgraph-cli/dist/cli/cli.mjs"),
    ["dev", "--no-browser", "--no-reload", "--host", "127.0.0.1", "--port", String(port)],
    { cwd: project, env: { ...env, LANGGRAPH_CLI_NO_ANALYTICS: "1" }, detached: true, reject: false, ipc: false },
  );
  onTestFinished(async () => {
    process.kill(process.platform === "win32" ? server.pid : -server.pid, "SIGKILL");
    await server;
  });
  const apiUrl = `http://127.0.0.1:${port}`;
  await expect.poll(async () => (await fetch(`${apiUrl}/ok`)).ok, { timeout: 90_000, interval: 300 }).toBe(true);
  return new Client({ apiUrl });
}

test("langgraphjs dev draws the graph, and its client approves, rejects and replays", {
  timeout: 180_000,
}, async () => {
  const model = await startModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "user" ? { calls: [mark(content)] } : "done";
  });
  const workspace = tempFolder();
  const client = await startStudio({ ...model.env, CLAWGRAPH_STUDIO_WORKSPACE: workspace });

  const [{ assistant_id }] = await client.assistants.search();
  const { nodes } = await client.assistants.getGraph(assistant_id);
  expect(nodes.map(({ id }) => id)).toEqual(["__start__", "model", "approval", "tools", "__end__"]);
  const { input_schema } = await client.assistants.getSchemas(assistant_id);
  expect(input_schema.properties).toEqual({ messages: expect.objectContaining({ langgraph_type: "messages" }) });

  const { thread_id } = await client.threads.create();
  const run = (options) => client.runs.wait(thread_id, "agent", options);
  for (const answer of ["approve", "reject"]) {
    const { __interrupt__ } = await run({ input: { messages: [{ role: "user", content: answer }] } });
    expect(__interrupt__[0].value.actionRequests[0].description).toContain(`echo ${answer}`);
    expect((await run({ command: { resume: answer } })).messages.at(-1).content).toBe("done");
  }
  expect(marks(workspace)).toEqual(["approve"]);

  const history = await client.threads.getHistory(thread_id, { limit: 100 });
  const { checkpoint } = history.findLast(({ next }) => next[0] === "tools");
  const { __interrupt__ } = await run({ input: null, checkpoint });
  expect(__interrupt__[0].value.actionRequests[0].description).toContain("ran before, and files were not rewound");
  expect(marks(workspace)).toEqual(["approve"]);
});
