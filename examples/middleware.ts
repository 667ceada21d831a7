// LangChain's middleware on the butler: personal data is hidden, a flaky read is retried, and a turn has a limit.
import { createAgent, defineTool } from "clawgraph";
import { createMiddleware, modelCallLimitMiddleware, piiMiddleware, toolRetryMiddleware } from "langchain";
import { z } from "zod";

let tries = 0;
const lookUp = defineTool({
  name: "look_up",
  description: "An order, by its number.",
  schema: z.object({ order: z.string() }),
  effect: "read",
  run({ order }) {
    if (++tries === 1) throw new Error("The shop is busy."); // A sample failure.
    return `Order ${order} was shipped to mei@example.com.`;
  },
});

const logCalls = createMiddleware({
  name: "log-calls",
  wrapToolCall(request, handler) {
    console.log(`Calling ${request.toolCall.name}`);
    return handler(request);
  },
});

const { threads, close } = await createAgent({
  systemPrompt: "Help our customer.",
  builtinTools: [],
  tools: [lookUp],
  middleware: [
    piiMiddleware("email", { applyToToolResults: true }),
    modelCallLimitMiddleware({ runLimit: 3 }),
    logCalls,
    toolRetryMiddleware({ initialDelayMs: 100 }),
  ],
});
console.log((await threads.run("I am mei@example.com. Where is order 1001?")).answer);
await close();
