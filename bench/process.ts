// What a Node program costs from its start to its exit.
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { median } from "./measure.js";

const local = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The built command. */
export const CLI = local("../dist/cli/main.js");

/** How to start a program with this Node. */
export interface Program {
  args: string[];
  /** Defaults to the checkout. */
  cwd?: string;
  env?: Record<string, string>;
}

export interface Cost {
  ms: number;
  /** The peak of its resident memory. */
  megabytes: number;
}

/** Runs a program, which must print `answer` and nothing else. */
export async function costOf({ args, cwd = local(".."), env }: Program, answer = ""): Promise<Cost> {
  const node = execa(process.execPath, ["--require", local("peak-memory.cjs"), ...args], { cwd, env, stdin: "ignore" });
  const { durationMs, stdout, stderr } = await node;
  if (stdout !== answer) throw new Error(`${args[0]} printed "${stdout}" and not "${answer}".\n${stderr}`);
  return { ms: durationMs, megabytes: (Number(stderr.split("\n").at(-1)) * 1024) / 1e6 };
}

/** The median cost of each, as they take turns. A first round, which fills caches, is not counted. */
export async function typicalCosts(rounds: number, runs: (() => Promise<Cost>)[]): Promise<Cost[]> {
  const costs = runs.map((): Cost[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, run] of runs.entries()) costs[index].push(await run());
  }
  return costs.map(([_first, ...counted]) => ({
    ms: median(counted.map(({ ms }) => ms)),
    megabytes: median(counted.map(({ megabytes }) => megabytes)),
  }));
}
