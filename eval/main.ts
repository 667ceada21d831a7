import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HumanMessage } from "@langchain/core/messages";
import { Command, InvalidArgumentError } from "commander";
import { messageOf, UsageError } from "../src/base/errors.js";
import { packageRoot } from "../src/base/files.js";
import { oneLine } from "../src/cli/screen/printable.js";
import { loadSettings } from "../src/config/settings.js";
import { createModel } from "../src/model/ask.js";
import { localPreset } from "../src/model/presets.js";
import { noModelMessage, resolveModel } from "../src/model/resolve.js";
import type { Model, Progress } from "../src/model/types.js";
import { findBubblewrap } from "../src/platform/sandbox.js";
import { PythonEnvironment } from "../src/tools/python/environment.js";
import { type Attempt, attempt } from "./attempt.js";
import { clawgraph } from "./clawgraph.js";
import { isolate } from "./isolate.js";
import { pi } from "./pi.js";
import type { Task } from "./task.js";
import { documentTasks } from "./tasks/documents.js";
import { heldOutTasks } from "./tasks/held-out.js";
import { tasks as mainTasks } from "./tasks/index.js";

interface Flags {
  yes?: boolean;
  list?: boolean;
  model?: string;
  heldOut?: boolean;
  pi?: string;
  temperature?: number;
  steps: number;
  seconds: number;
}

const PACKAGES = ["pdfplumber", "pypdf", "PyPDF2", "pandas", "openpyxl", "python-docx"];

const WARM_UP: Task = { id: "warm-up", prompt: "Say OK.", grade() {} };

const settings = await loadSettings();
const { say } = settings;

await new Command("npm run eval --")
  .argument("[words...]", say("only the tasks whose name holds one of these", "只运行名称含有这些词的任务"))
  .option("--yes", say("go on where there is no sandbox", "没有沙箱时也继续"))
  .option("--pi <program>", say("evaluate this copy of pi instead", "改为评测指定的 pi"))
  .option("--temperature <n>", say("in place of the model's own", "代替模型默认的温度"), Number)
  .option("--held-out", say("also the ten tasks that were not tuned on", "加上未用于调优的十个任务"))
  .option("--list", say("show the tasks", "列出任务"))
  .option("--model <name>", say("in place of the configured model", "代替已配置的模型"))
  .option("--steps <n>", say("model calls per task", "每个任务最多调用模型的次数"), count, 15)
  .option("--seconds <n>", say("time per task", "每个任务的时限（秒）"), count, 300)
  .action(evaluate)
  .parseAsync()
  .catch((error) => {
    console.error(messageOf(error));
    process.exitCode = error instanceof UsageError ? 2 : 1;
  });

async function evaluate(words: string[], flags: Flags): Promise<void> {
  const chosen = choose([...mainTasks, ...documentTasks, ...(flags.heldOut ? heldOutTasks : [])], words);
  if (flags.list) return console.log(chosen.map(({ id, prompt }) => `${id.padEnd(19)}${prompt}`).join("\n"));
  const bwrap = await findBubblewrap(say).catch((error) => {
    if (flags.yes && !flags.pi) return undefined;
    throw new UsageError(
      `${messageOf(error)}\n${say(
        "Without a sandbox, the model's commands would run unattended with your rights. In a container or virtual machine, go on with --yes. pi is run only in a sandbox.",
        "没有沙箱时，模型写出的命令会以你的权限直接运行，无人确认。如果是在容器或虚拟机里，可以加 --yes 继续。pi 只在沙箱中运行。",
      )}`,
    );
  });
  const contender = flags.pi && bwrap ? pi(bwrap, flags.pi) : clawgraph({ sandboxed: !!bwrap });
  const model = await modelFor(flags);
  const folder = join(packageRoot, "eval", "results", new Date().toISOString().slice(0, 19).replaceAll(":", "-"));
  await mkdir(folder, { recursive: true });
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort());
  const conditions = { model, root: isolate(), maxSteps: flags.steps, seconds: flags.seconds, signal: stop.signal };
  if (bwrap) await preparePython(join(conditions.root, "home"), stop.signal);

  // A local model takes minutes over its first prompt, which would count against the first task.
  await attempt(contender, WARM_UP, { ...conditions, maxSteps: 1, seconds: 1800 });

  console.log(`${model.name()}\n${row("task", "result", "steps", "input", "cached", "output", "seconds")}`);
  const results: Omit<Attempt, "transcript">[] = [];
  for (const task of chosen) {
    const { transcript, ...result } = await attempt(contender, task, conditions);
    await writeFile(join(folder, `${task.id}.md`), transcript);
    if (stop.signal.aborted) break;
    results.push(result);
    await writeFile(join(folder, "results.json"), JSON.stringify({ model: model.name(), results }, null, 2));
    const { failure } = result;
    console.log(row(task.id, failure ? "fail" : "pass", ...totals([result])), oneLine(failure ?? "", 100));
  }
  for (const [name, set] of Object.entries({
    everyday: mainTasks,
    documents: documentTasks,
    "held out": heldOutTasks,
  })) {
    const own = results.filter(({ task }) => set.some(({ id }) => id === task));
    const passed = own.filter(({ failure }) => !failure);
    if (own.length > 0) console.log(row(name, `${passed.length}/${own.length}`, ...totals(own)));
  }
  console.log(say(`Transcripts: ${folder}`, `对话记录：${folder}`));
  await model.close();
  if (stop.signal.aborted) process.exitCode = 130;
}

function choose(tasks: Task[], words: string[]): Task[] {
  const unknown = words.find((word) => !tasks.some(({ id }) => id.includes(word)));
  if (unknown)
    throw new UsageError(say(`No task matches "${unknown}". See --list.`, `没有任务匹配“${unknown}”，见 --list。`));
  return tasks.filter(({ id }) => words.length === 0 || words.some((word) => id.includes(word)));
}

/** One model for all tasks, so that a local one starts once. It is made before `isolate` hides the user's home. */
async function modelFor(flags: Flags): Promise<Model> {
  const chosen = resolveModel({ name: flags.model }, settings);
  if (!chosen) throw new UsageError(noModelMessage(say));
  // pi's calls are written and read as text, as ours are, but the grammar is our own doing and it gets none.
  const extraBody = flags.pi && chosen.preset === localPreset ? { grammar: undefined } : undefined;
  const model = createModel({ name: flags.model, temperature: flags.temperature, extraBody }, settings);
  const prompt = { system: "", messages: [new HumanMessage("Say OK.")], tools: [] };
  const onProgress = ({ type, text }: Progress): void => void (type === "notice" && console.error(text));
  await model.ask(prompt, { signal: new AbortController().signal, onProgress });
  return model;
}

/** The sandbox has no network, so both agents find these installed. */
async function preparePython(home: string, signal: AbortSignal): Promise<void> {
  const context = { thread: "set-up", workspace: home, callId: "", signal, runContext: {}, emit() {} };
  await mkdir(home, { recursive: true });
  const failure = await new PythonEnvironment({ home, say, secrets: [] }).prepare(PACKAGES, home, context);
  if (failure) console.error(failure.text);
}

function totals(results: Omit<Attempt, "transcript">[]): number[] {
  const figures = results.map(({ steps, usage, seconds }) => [steps, usage.input, usage.cached, usage.output, seconds]);
  return figures.reduce((sums, each) => sums.map((sum, column) => sum + (each[column] ?? 0)), [0, 0, 0, 0, 0]);
}

function row(name: string, ...cells: (string | number)[]): string {
  return name.padEnd(18) + cells.map((cell) => String(cell).padStart(8)).join("");
}

function count(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError(say("Give a whole number from 1 to 999999.", "请输入 1 到 999999 之间的整数。"));
}
