// Our command and pi's, each as a whole process with its own tools and its own storage, on the same scripted tasks.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Reply, type RequestBody, serveModel } from "../test/support/model-server.js";
import { type Figure, inTempFolder } from "./measure.js";
import { fetchPi } from "./pi.js";
import { CLI, type Cost, costOf, type Program, typicalCosts } from "./process.js";

const ROUNDS = 15;
const STEPS = 500;
const STEPS_PER_TURN = 25;
/** So large that neither agent shortens the conversation. */
const CONTEXT_WINDOW = 10_000_000;

type Endpoint = Awaited<ReturnType<typeof serveModel>>["settings"];

interface Contender {
  readTool: string;
  /** Writes its settings into an empty `home`, and says how to give it a task. */
  prepare(home: string, model: Endpoint, task: string): Program;
}

const clawgraph: Contender = {
  readTool: "read_file",
  prepare(home, model, task) {
    const config = { model: { ...model, contextWindow: CONTEXT_WINDOW }, maxSteps: STEPS + 2 };
    writeFileSync(join(home, "config.yaml"), JSON.stringify(config));
    return { args: [CLI, "run", task], env: { CLAWGRAPH_HOME: home } };
  },
};

function pi(cli: string): Contender {
  return {
    readTool: "read",
    prepare(home, { name, baseURL, apiKey }, task) {
      const models = [{ id: name, contextWindow: CONTEXT_WINDOW }];
      const bench = { baseUrl: baseURL, api: "openai-completions", apiKey, models };
      writeFileSync(join(home, "models.json"), JSON.stringify({ providers: { bench } }));
      return {
        args: [cli, "--print", "--offline", "--model", `bench/${name}`, task],
        env: { PI_CODING_AGENT_DIR: home },
      };
    },
  };
}

export async function besidePi(): Promise<Figure[]> {
  if (process.versions.node.localeCompare("22.19", "en", { numeric: true }) < 0) {
    console.log("  Not run, because pi needs Node 22.19 or newer.");
    return [];
  }
  const contenders = [clawgraph, pi((await fetchPi()).cli)];
  const [ourHello, theirHello] = await sayHello(contenders);
  const [ourSteps, theirSteps] = await readFiles(contenders);
  return [
    ...compared('"Say hello", whole process', "ms", ourHello.ms, theirHello.ms, 0.8),
    ...compared("Its peak memory", "MB", ourHello.megabytes, theirHello.megabytes, 1),
    ...compared(`One step of ${STEPS}`, "ms", ourSteps.ms, theirSteps.ms, 1),
    ...compared(`Peak memory over ${STEPS} steps`, "MB", ourSteps.megabytes, theirSteps.megabytes, 0.6),
  ];
}

function compared(name: string, unit: string, ours: number, theirs: number, target: number): Figure[] {
  return [
    { name, value: ours, unit },
    { name: "  pi", value: theirs, unit },
    { name: "  ours / pi", value: ours / theirs, unit: "×", target },
  ];
}

function prepared(contender: Contender, folder: string, model: Endpoint, task: string): Program {
  const [home, cwd] = [join(folder, contender.readTool), join(folder, "workspace")];
  for (const path of [home, cwd]) mkdirSync(path, { recursive: true });
  return { ...contender.prepare(home, model, task), cwd };
}

async function sayHello(contenders: Contender[]): Promise<Cost[]> {
  const server = await serveModel(() => "Hello.", { record: false });
  return inTempFolder((folder) => {
    const programs = contenders.map((each) => prepared(each, folder, server.settings, "say hello"));
    const runs = programs.map((program) => () => costOf(program, "Hello."));
    return typicalCosts(ROUNDS, runs);
  }).finally(server.close);
}

/**
 * Each reads 500 files of 2 KB, one a step. Its `ms` is the time of a step, from one reply to the next. They take turns,
 * so that a change in the machine's speed meets both: the model holds back its reply to the one that waits.
 */
function readFiles(contenders: Contender[]): Promise<Cost[]> {
  let wakeOther = (): void => {};
  const giveWay = (): Promise<void> =>
    new Promise((resolve) => {
      wakeOther();
      wakeOther = resolve;
    });

  async function contend(contender: Contender, folder: string): Promise<Cost> {
    let [since, workedMs] = [0, 0];
    async function script({ messages }: RequestBody): Promise<Reply> {
      const results = messages.filter(({ role }) => role === "tool");
      if (results.length > 0) workedMs += performance.now() - since;
      if (results.length === STEPS) {
        wakeOther();
        return `${results.filter(({ content }) => content.length > 2000).length} files were read.`;
      }
      if (results.length % STEPS_PER_TURN === 0) await giveWay();
      since = performance.now();
      return { calls: [[contender.readTool, { path: `${results.length}.txt` }]] };
    }
    const server = await serveModel(script, { record: false });
    const program = prepared(contender, folder, server.settings, "Read every file.");
    const { megabytes } = await costOf(program, `${STEPS} files were read.`).finally(server.close);
    return { ms: workedMs / STEPS, megabytes };
  }

  return inTempFolder((folder) => {
    mkdirSync(join(folder, "workspace"));
    for (let step = 0; step < STEPS; step++) {
      const lines = Array.from({ length: 32 }, () => randomBytes(48).toString("base64"));
      writeFileSync(join(folder, "workspace", `${step}.txt`), lines.join("\n"));
    }
    return Promise.all(contenders.map((each) => contend(each, folder)));
  });
}
