import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Annotation, getConfig, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { describe, expect, test } from "vitest";
import * as internals from "../../src/store/langgraph-internals.js";

const State = Annotation.Root({ text: Annotation<string>() });
const thread = { configurable: { thread_id: "t" } };

function graphOf(name: string, node: () => unknown, checkpointer?: MemorySaver) {
  const run = async () => {
    await node();
    return {};
  };
  return new StateGraph(State).addNode(name, run).addEdge(START, name).compile({ checkpointer });
}

async function checkpointsOf(saver: MemorySaver, config: object) {
  const tuples = [];
  for await (const tuple of saver.list(config)) tuples.unshift(tuple);
  return tuples;
}

describe("after an upgrade of LangGraph, src/store/langgraph-internals.ts is still right that", () => {
  test("input waits in the __start__ channel, and a node that is due has a branch: channel", async () => {
    const saver = new MemorySaver();
    await graphOf("only", () => {}, saver).invoke({ text: "hi" }, thread);
    const all = (await checkpointsOf(saver, internals.rootConfig("t"))).map(({ checkpoint }) => checkpoint);
    expect(all.map(internals.unreadInput)).toEqual([{ text: "hi" }, undefined, undefined]);
    expect(all.map(internals.hasDueNode)).toEqual([true, true, false]);
    expect(all.map(internals.withoutInput).map(internals.hasDueNode)).toEqual([false, true, false]);
  });

  test("checkpoint_ns is empty at the root, and in a subgraph a path of node:taskId joined by |", async () => {
    const saver = new MemorySaver();
    const namespaces: unknown[] = [];
    let [task, above]: unknown[] = [];
    const child = graphOf("inner", () => {
      namespaces.push(internals.subgraphNamespace());
      above = internals.ancestors();
    });
    const outer = (): unknown => {
      namespaces.push(internals.subgraphNamespace());
      task = getConfig().executionInfo?.taskId;
      return child.invoke({ text: "" });
    };
    await graphOf("outer", outer, saver).invoke({ text: "" }, thread);
    expect(above).toEqual([{ part: `outer:${task}`, id: task }]);
    expect(namespaces).toEqual([null, expect.stringContaining(internals.nestedInPattern(String(task)).slice(1, -1))]);
    const roots = (await checkpointsOf(saver, thread)).filter(({ config }) => internals.isRootGraph(config));
    expect(roots).toHaveLength(3);
  });

  test("with subgraphCounter of __pregel_scratchpad at 0, a subgraph keeps the namespace that it is given", async () => {
    const saver = new MemorySaver();
    const callers: string[][] = [];
    const child = graphOf("inner", () => callers.push(internals.ancestors().map(({ id }) => id)));
    async function outer() {
      for (const call of ["call_a", "call_b"]) {
        await child.invoke({ text: "" }, { configurable: internals.subgraphOfCall("delegate", call) });
      }
    }
    await graphOf("outer", outer, saver).invoke({ text: "" }, thread);
    expect(callers.map((ids) => ids.slice(1))).toEqual([["call_a"], ["call_b"]]);
    const stored = (await checkpointsOf(saver, thread)).map(({ config }) => config.configurable?.checkpoint_ns);
    expect(new Set(stored.map((namespace) => namespace.split("|").at(-1)))).toEqual(
      new Set(["", "delegate:call_a", "delegate:call_b"]),
    );
  });

  test("a subgraph finds the root's checkpoint through __pregel_checkpointer and checkpoint_map", async () => {
    let text: unknown;
    const child = graphOf("inner", async () => {
      text = (await internals.rootCheckpoint())?.channel_values.text;
    });
    const graph = graphOf("outer", () => child.invoke({ text: "the child's" }), new MemorySaver());
    await graph.invoke({ text: "the root's" }, { ...thread, durability: "sync" });
    expect(text).toBe("the root's");
  });

  test("a node's name may hold anything but : and |", () => {
    expect(() => graphOf("a:b|c", () => {})).toThrow(/reserved/);
    expect(() => graphOf(internals.asNodeName("a:b|c 名/#"), () => {})).not.toThrow();
  });
});

test("no other source file uses LangGraph's internals", () => {
  const source = join(import.meta.dirname, "../../src");
  const users = readdirSync(source, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    // What LangGraph's clients send and are sent has some of these names as public fields.
    .filter((path) => path.endsWith(".ts") && !path.startsWith("server/") && path !== "runs/queue/events.ts")
    .filter((path) => /__pregel|__start__|checkpoint_ns|["^]\(?branch:/.test(readFileSync(join(source, path), "utf8")));
  expect(users).toEqual(["store/langgraph-internals.ts"]);
});
