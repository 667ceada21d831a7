import { isStructuredTool } from "@langchain/core/tools";
import { UsageError } from "../../base/errors.js";
import { onEveryMessage } from "./pii.js";
import type { CheckedMiddleware, Middleware } from "./types.js";

/** LangChain's own middleware that cannot do its job here, by its `name`, with what to use instead. */
const REFUSED = new Map(
  Object.entries({
    HumanInTheLoopMiddleware: "Approval is built in. To make more calls ask, write an `ask` rule in config.yaml.",
    SummarizationMiddleware: "Long threads are summarized already. To have that happen sooner, set `contextWindow`.",
    PIIRedactionMiddleware: "It forgets what it hid at a restart. Use piiMiddleware.",
    PromptCachingMiddleware: 'Use model: "anthropic:NAME", whose requests are cached already.',
    BedrockPromptCachingMiddleware: "Set `cache_control` in the `modelSettings` of a wrapModelCall of your own.",
    ProviderToolSearch: "Put rarely used tools in a skill, with defineSkill.",
    modelRefusalMiddleware: 'A refused reply gives a notice, and a refused request the error code "content_filter".',
  }),
);

/** Refuses, by name, whatever could not be honoured. */
export function checkMiddleware(given: readonly Middleware[]): CheckedMiddleware[] {
  const names = new Set<string>();
  return (given as CheckedMiddleware[]).map((middleware) => {
    if (typeof middleware !== "object" || !middleware?.name) {
      throw new UsageError("Each middleware is an object with a name, as createMiddleware makes it.");
    }
    const reason = names.has(middleware.name) ? "It is listed twice." : reasonToRefuse(middleware);
    if (reason) throw refusal(middleware, reason);
    names.add(middleware.name);
    return middleware.name.startsWith("PIIMiddleware[") ? onEveryMessage(middleware) : middleware;
  });
}

export function refusal({ name }: CheckedMiddleware, reason: string): UsageError {
  return new UsageError(`The middleware ${name} cannot be used. ${reason}`);
}

function reasonToRefuse(middleware: CheckedMiddleware): string | undefined {
  if (REFUSED.has(middleware.name)) return REFUSED.get(middleware.name);
  if (middleware.streamTransformers?.length) return "It has streamTransformers. Use onEvent, or graph.stream.";
  if (middleware.tools?.some((tool) => !isStructuredTool(tool))) {
    return "One of its tools is not a LangChain tool that runs here. Make each with tool().";
  }
  const ofHook = ["aroundModel", "aroundTool", "beforeRun", "afterRun", "prompt"].find((key) => key in middleware);
  return ofHook && `It has ${ofHook}, so pass it in \`hooks\`.`;
}
