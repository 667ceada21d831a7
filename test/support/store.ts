import { onTestFinished } from "vitest";
import { createAgent } from "../../src/index.js";
import { runnerOf } from "../../src/runs/agent.js";

/** A home's store, as `clawgraph pair` and `clawgraph users` open it, but without the wait for a new process. */
export async function storeOf(home: string) {
  const agent = await createAgent({ home });
  onTestFinished(agent.close);
  return runnerOf(agent).store;
}
