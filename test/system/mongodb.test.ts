import { readFileSync } from "node:fs";
import { join } from "node:path";
import { MongoDBSaver } from "@langchain/langgraph-checkpoint-mongodb";
import { execa } from "execa";
import { MongoClient } from "mongodb";
import { expect, onTestFinished, test } from "vitest";
import { copiesOf } from "../store/home.js";
import { approveAll, testAgent } from "../support/agent.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { freePort } from "../support/port.js";
import { needs } from "../support/programs.js";

async function startMongo() {
  const port = String(await freePort());
  const args = ["--dbpath", tempFolder(), "--port", port, "--bind_ip", "127.0.0.1", "--nounixsocket"];
  const server = execa("mongod", args, { reject: false, stdio: "ignore" });
  const client = new MongoClient(`mongodb://127.0.0.1:${port}`, { heartbeatFrequencyMS: 500 });
  onTestFinished(async () => {
    await client.close();
    server.kill("SIGKILL");
    await server;
  });
  return client.connect();
}

test("under the MongoDB saver, an approval outlives a restart, runs once, and is undone with its files", async (context) => {
  needs(context, "mongod");
  const client = await startMongo();
  const script = [{ calls: [mark("a"), ["write_file", { path: "b.txt", content: "b" }]] }, "The answer.", "Again."];
  const first = await testAgent(script, { checkpointer: new MongoDBSaver({ client }) });
  const { home, workspace } = first;
  const asked = await first.threads.run("go", { thread: "t" });
  await first.close();

  const { threads, graph } = await first.reopen({ checkpointer: new MongoDBSaver({ client }) });
  expect(await threads.decide("t", approveAll(asked))).toMatchObject({ status: "done", answer: "The answer." });
  expect(await client.db().collection("checkpoints").countDocuments({ thread_id: "t" })).toBeGreaterThan(4);
  expect(await copiesOf("The answer.", home)).toBe(0);

  const history = await threads.history("t");
  const approved = history.find(({ kind }) => kind === "decision");
  const replay = await graph.invoke(null, { configurable: { thread_id: "t", checkpoint_id: approved.checkpoint } });
  expect(marks(workspace)).toEqual(["a"]);
  expect(replay.__interrupt__).toHaveLength(1);

  await threads.undo("t");
  expect([marks(workspace), (await threads.get("t")).messages]).toEqual([[], []]);
  await threads.rewind("t", history[0].checkpoint);
  expect([marks(workspace), readFileSync(join(workspace, "b.txt"), "utf8")]).toEqual([["a"], "b"]);
  expect((await threads.run("more", { thread: "t" })).answer).toBe("Again.");
  await threads.delete("t");
  expect(await client.db().collection("checkpoints").countDocuments()).toBe(0);
});
