// The page in Chromium, on a small home and on a large one. The model that fills them is scripted inside the process.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage } from "@langchain/core/messages";
import { createAgent, defineTool } from "clawgraph";
import { type Browser, chromium } from "playwright";
import { findBrowser } from "../src/platform/browser.js";
import { serveModel } from "../test/support/model-server.js";
import { killAll, type Served, startServe } from "./daemon.js";
import { type Figure, inTempFolder, median } from "./measure.js";
import { ANSWER, REQUEST, TOOL, page as toolResult } from "./steps/task.js";

const ROUNDS = 5;
const IDLE_MS = 20_000;

/** Each screen's address, and what is there once it has opened. */
const SCREENS = {
  "The list of threads": ["", ".threads a"],
  "The long thread": ["thread=long", `.reply >> text=${ANSWER}`],
  "Its timeline": ["thread=long&view=timeline", ".timeline [aria-pressed]"],
} as const;

export async function page(): Promise<Figure[]> {
  const model = await serveModel(() => ANSWER);
  const browser = await chromium.launch({ executablePath: await findBrowser() });
  const servers: Served[] = [];
  return inTempFolder(async (folder) => {
    async function serve(threads: number, steps: number): Promise<Served> {
      const [home, cwd] = [join(folder, `home-${threads}`), join(folder, `workspace-${threads}`)];
      await fill(home, cwd, threads, steps);
      const served = await startServe({ cwd, env: { ...model.env, CLAWGRAPH_HOME: home } });
      servers.push(served);
      return served;
    }
    try {
      return await compare(browser, await serve(50, 50), await serve(5000, 3000));
    } finally {
      await Promise.all([browser.close(), killAll(servers), model.close()]);
    }
  });
}

/** One thread of `steps` calls, and short ones up to `count`. */
async function fill(home: string, workspace: string, count: number, steps: number): Promise<void> {
  mkdirSync(workspace);
  let left = 0;
  const reply = async (): Promise<AIMessage> =>
    left-- > 0
      ? new AIMessage({ content: "", tool_calls: [{ name: TOOL.name, args: { page: left } }] })
      : new AIMessage(ANSWER);
  const tools = [defineTool({ ...TOOL, effect: "read", run: toolResult })];
  const hooks = [{ name: "scripted", aroundModel: reply }];
  const { threads, close } = await createAgent({ home, workspace, tools, hooks, maxSteps: steps + 2 });
  for (let made = 1; made < count; made++) await threads.run(`Task ${made}`);
  left = steps;
  assert.equal((await threads.run(REQUEST, { thread: "long" })).answer, ANSWER);
  assert.equal((await threads.get("long")).messages.length, 2 * steps + 2);
  await close();
}

async function compare(browser: Browser, small: Served, large: Served): Promise<Figure[]> {
  const tab = await browser.newPage({ locale: "en-US" });
  await tab.addInitScript(`try { localStorage.setItem("token", ${JSON.stringify(small.token)}) } catch {}`);

  async function open({ url }: Served, [place, ready]: readonly [string, string]): Promise<number> {
    await tab.goto("about:blank");
    const start = performance.now();
    await tab.goto(`${url}/#${place}`);
    await tab.waitForSelector(ready);
    const ms = performance.now() - start;
    // What the page loads after this must not count against the next screen.
    await sleep(1000);
    return ms;
  }

  const figures: Figure[] = [];
  for (const [name, screen] of Object.entries(SCREENS)) {
    const [few, many]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      few.push(await open(small, screen));
      many.push(await open(large, screen));
    }
    figures.push(
      { name: `${name}, with 50 threads and 50 steps`, value: median(few), unit: "ms" },
      { name: "  with 5,000 threads and 3,000 steps", value: median(many), unit: "ms" },
      { name: "  large / small", value: median(many) / median(few), unit: "×", target: 3 },
    );
  }

  await open(large, SCREENS["The long thread"]);
  await sleep(3000);
  let requests = 0;
  tab.on("request", () => requests++);
  await sleep(IDLE_MS);
  return [
    ...figures,
    { name: `Requests of an idle page in ${IDLE_MS / 1000} s`, value: requests, unit: "", target: 0 },
  ];
}
