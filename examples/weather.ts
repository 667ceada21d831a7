// A weather assistant that remembers its thread, and shows each node as it ends.
import type { BaseMessage } from "@langchain/core/messages";
import { createAgent, defineTool } from "clawgraph";
import { z } from "zod";

const sky: Record<string, string> = { hangzhou: "18 °C, drizzle", beijing: "9 °C, clear" }; // Sample data.
const weather = defineTool({
  name: "weather",
  description: "Today's weather in a city, by its English name.",
  schema: z.object({ city: z.string() }),
  effect: "read",
  run: ({ city }) => sky[city.toLowerCase()] ?? "No data.",
});
const { graph, close } = await createAgent({ systemPrompt: "Report the weather.", tools: [weather], builtinTools: [] });
const config = { configurable: { thread_id: crypto.randomUUID() } };
for (const content of ["How is the weather in Hangzhou?", "Do I need an umbrella there?"]) {
  for await (const update of await graph.stream({ messages: [{ role: "user", content }] }, config)) {
    for (const [node, { messages }] of Object.entries(update)) {
      console.log(`[${node}]`, (messages as BaseMessage[]).at(-1)?.text);
    }
  }
}
await close();
