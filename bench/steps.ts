// A 500-step task, done by Clawgraph, by the stock LangChain agent and by a bare fetch loop, in turns of 25 steps.
// This process is only their scripted model server and their referee.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { execaNode } from "execa";
import { serveModel } from "../test/support/model-server.js";
import { type Figure, inTempFolder } from "./measure.js";
import type { Name, Outcome } from "./steps/contender.js";
import { ANSWER, type Setup, TOOL } from "./steps/task.js";

const STEPS = 500;

export async function steps(): Promise<Figure[]> {
  const { ours, effects, stock, floor } = await race(["ours", "effects", "stock", "floor"]);
  return [
    { name: "Home after 500 steps", value: ours.megabytes, unit: "MB", target: 5 },
    { name: "  with a tool that has effects", value: effects.megabytes, unit: "MB", target: 5 },
    { name: "  stock agent", value: stock.megabytes, unit: "MB" },
    { name: "One step", value: ours.stepMs, unit: "ms" },
    { name: "  with a tool that has effects", value: effects.stepMs, unit: "ms" },
    { name: "  stock agent", value: stock.stepMs, unit: "ms" },
    { name: "  bare fetch loop", value: floor.stepMs, unit: "ms" },
    { name: "  ours / stock", value: ours.stepMs / stock.stepMs, unit: "×", target: 0.35 },
    { name: "  ours with effects / stock", value: effects.stepMs / stock.stepMs, unit: "×" },
    { name: "Listing 20 checkpoints", value: ours.listMs, unit: "ms" },
    { name: "  stock agent", value: stock.listMs, unit: "ms" },
    { name: "  ours / stock", value: ours.listMs / stock.listMs, unit: "×", target: 0.1 },
  ];
}

async function race(names: Name[]): Promise<Record<string, Outcome>> {
  const server = await serveModel(
    ({ messages }) => {
      const page = messages.filter(({ role }) => role === "tool").length + 1;
      return page > STEPS ? ANSWER : { calls: [[TOOL.name, { page }]] };
    },
    { record: false },
  );
  return inTempFolder(async (folder) => {
    const children = names.map(() => execaNode(new URL("steps/contender.ts", import.meta.url), { stderr: "inherit" }));
    const outcomes: Record<string, Outcome> = {};
    try {
      for (let round = 0; Object.keys(outcomes).length < names.length; round++) {
        for (const [index, name] of names.entries()) {
          const child = children[index];
          const order = round === 0 ? { name, ...setupIn(join(folder, name), server.settings) } : "go";
          const [reply] = await Promise.all([child.getOneMessage(), child.sendMessage(order)]);
          if (reply !== "paused") outcomes[name] = reply as Outcome;
        }
      }
      return outcomes;
    } finally {
      for (const child of children) child.kill();
      await Promise.allSettled([...children, server.close()]);
    }
  });
}

function setupIn(folder: string, model: Setup["model"]): Setup {
  const [home, workspace] = [join(folder, "home"), join(folder, "workspace")];
  for (const path of [home, workspace]) mkdirSync(path, { recursive: true });
  return { steps: STEPS, home, workspace, model };
}
