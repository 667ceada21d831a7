// The built command from start to exit, beside a process that only imports what any LangGraph agent must.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Reply, type RequestBody, serveModel } from "../test/support/model-server.js";
import { type Figure, inTempFolder } from "./measure.js";
import { CLI, type Cost, costOf, typicalCosts } from "./process.js";

const ROUNDS = 9;
const IMPORTS = ["langgraph", "openai", "langgraph-checkpoint-sqlite"].map((name) => `import "@langchain/${name}";`);

export async function startup(): Promise<Figure[]> {
  const server = await serveModel(script, { record: false });
  return inTempFolder(async (folder) => {
    const cwd = join(folder, "workspace");
    mkdirSync(cwd);
    const env = { ...server.env, CLAWGRAPH_HOME: join(folder, "home") };
    const run = (task: string, answer: string): Promise<Cost> =>
      costOf({ args: [CLI, "run", task, "--yes"], cwd, env }, answer);

    const [hello, bare] = await typicalCosts(ROUNDS, [
      () => run("say hello", "Hello."),
      () => costOf({ args: ["--input-type=module", "--eval", IMPORTS.join("")] }),
    ]);
    const flood = await run("print 1 GB", "It printed 1 GB.");
    return [
      { name: 'run "say hello"', value: hello.ms, unit: "ms" },
      { name: "  only importing LangGraph, OpenAI and the SQLite saver", value: bare.ms, unit: "ms" },
      { name: "  ours / imports", value: hello.ms / bare.ms, unit: "×", target: 0.75 },
      { name: "Its peak memory", value: hello.megabytes, unit: "MB", target: 160 },
      { name: "  only importing", value: bare.megabytes, unit: "MB" },
      {
        name: "Added by a command that prints 1 GB",
        value: flood.megabytes - hello.megabytes,
        unit: "MB",
        target: 100,
      },
    ];
  }).finally(server.close);
}

function script({ messages }: RequestBody): Reply {
  const { role, content } = messages[messages.length - 1];
  if (role === "tool") return content.includes("1000000000 characters in all") ? "It printed 1 GB." : content;
  if (content === "say hello") return "Hello.";
  return { calls: [["shell", { command: "yes 'One more line of a very long log.' | head -c 1000000000" }]] };
}
