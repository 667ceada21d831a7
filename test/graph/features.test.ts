import { expect, test } from "vitest";
import { z } from "zod";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const own = (name: string) => ({ name, description: "mine", schema: z.object({}), run: () => "" });

async function lastRequest(script, options) {
  const { threads, model } = await testAgent(script, options);
  await threads.run("go");
  const { tools = [], messages } = model.requests.at(-1);
  return { names: tools.map((tool) => tool.function.name).join(" "), system: messages[0].content };
}

test("tools are offered in a fixed order: the built-in ones, the user's own, and then those of skills", async () => {
  const script = [{ calls: ["schedules", "memory"].map((name) => ["read_skill", { name }]) }, "done"];
  expect((await lastRequest(script, { tools: [own("python"), own("extra")] })).names).toBe(
    "read_file list_directory search_files write_file edit_file shell job web_fetch browser plan delegate read_skill python extra " +
      "remember search_threads add_schedule list_schedules remove_schedule edit_schedule run_schedule",
  );
});

test("a feature's hooks go with its tools, when those are left out or replaced", async () => {
  const home = tempFolder({ "memory.md": "- Likes tea" });
  expect((await lastRequest(["hi"], { home, builtinTools: ["remember"] })).system).toContain("Likes tea");
  for (const options of [{ builtinTools: ["search_threads"] }, { tools: [own("remember")] }]) {
    expect((await lastRequest(["hi"], { home, ...options })).system).not.toContain("Likes tea");
  }
});
