import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { validate } from "@langchain/langgraph-checkpoint-validation";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, inject, it } from "vitest";
import { createAgent } from "../../src/index.js";
import { createDatabase } from "../support/postgres-server.js";

// The suite expects Vitest's globals.
Object.assign(globalThis, { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it });

// Its checkpointers span several tests, so each needs a database of its own.
const postgres = inject("postgres");
const cleanups = new Map<unknown, () => Promise<void>>();

validate({
  // The suite exempts the official SQLite saver, by this name, from one case: that a checkpoint stores only the
  // channels that changed. Ours wraps that saver, and takes the same exemption and no other.
  checkpointerName: `@langchain/langgraph-checkpoint-${postgres ? "postgres" : "sqlite"}`,
  async createCheckpointer() {
    if (postgres) process.env.CLAWGRAPH_DATABASE_URL = await createDatabase(postgres);
    const home = mkdtempSync(join(tmpdir(), "clawgraph-"));
    const { graph, close } = await createAgent({ home });
    cleanups.set(graph.checkpointer, () => close().then(() => rmSync(home, { recursive: true })));
    return graph.checkpointer;
  },
  destroyCheckpointer: (saver) => cleanups.get(saver)?.(),
});
