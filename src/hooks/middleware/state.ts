import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { getInteropZodObjectShape, interopParse, isInteropZodObject } from "@langchain/core/utils/types";
import { type BaseChannel, interrupt, ReducedValue, StateGraph, StateSchema } from "@langchain/langgraph";
import type { z } from "zod";
import { withText } from "../../model/prompt.js";
import type { ToolContext } from "../../tools/tool.js";
import { isRemoved } from "../turns.js";
import { refusal } from "./check.js";
import type { CheckedMiddleware, Values } from "./types.js";

/** The name of the hook, and so the key of all middleware's state among the hooks' states. */
export const MIDDLEWARE = "middleware";

interface Field {
  /** LangGraph's own, which knows the field's reducer however its schema declared one. */
  channel: BaseChannel;
  initial: unknown;
}

/** The fields that middleware declares. As in LangChain, two that name the same field share it. */
export class StateFields {
  private constructor(private readonly fields: Map<CheckedMiddleware, Map<string, Field>>) {}

  static async of(all: CheckedMiddleware[]): Promise<StateFields> {
    return new StateFields(new Map(await Promise.all(all.map(async (each) => [each, await fieldsOf(each)] as const))));
  }

  /** The state as one middleware sees it. It is a copy, so that only what a hook returns has any effect. */
  read(
    middleware: CheckedMiddleware,
    stored: Values,
    messages: readonly BaseMessage[],
  ): Values & { messages: BaseMessage[] } {
    const fields = [...(this.fields.get(middleware) ?? [])];
    const values = fields.map(([key, { initial }]) => [key, key in stored ? stored[key] : initial]);
    return { ...structuredClone(Object.fromEntries(values)), messages: copiesOf(messages) };
  }

  /** Applies an update in place. A key that no schema declares is ignored. */
  write(stored: Values, update: Values): void {
    for (const [key, value] of Object.entries(update)) {
      const field = [...this.fields.values()].find((fields) => fields.has(key))?.get(key);
      if (!field) continue;
      const channel = field.channel.fromCheckpoint(structuredClone(key in stored ? stored[key] : field.initial));
      channel.update([value]);
      stored[key] = channel.get();
    }
  }
}

async function fieldsOf(middleware: CheckedMiddleware): Promise<Map<string, Field>> {
  const { stateSchema } = middleware;
  const fields = new Map<string, Field>();
  if (!stateSchema) return fields;
  const shape: Values = isInteropZodObject(stateSchema)
    ? getInteropZodObjectShape(stateSchema)
    : StateSchema.isInstance(stateSchema)
      ? stateSchema.fields
      : {};
  for (const [key, channel] of Object.entries(new StateGraph(stateSchema as z.ZodObject).channels)) {
    if (key === "messages") continue;
    if (channel.lc_graph_name === "UntrackedValue") {
      throw refusal(middleware, `Its state is always stored, so pass the untracked "${key}" in the run's context.`);
    }
    const declared = shape[key];
    const schema = (ReducedValue.isInstance(declared) ? declared.valueSchema : declared) as z.ZodType | undefined;
    const parsed = await schema?.["~standard"].validate(undefined);
    const empty = channel.fromCheckpoint();
    if (parsed?.issues && !empty.isAvailable() && !key.startsWith("_")) {
      throw refusal(middleware, `Its state needs "${key}". Give that a default, or pass it in the run's context.`);
    }
    const initial = empty.isAvailable() ? empty.get() : parsed?.issues ? undefined : parsed?.value;
    fields.set(key, { channel, initial });
  }
  return fields;
}

/** Middleware often edits messages in place, and a stored reply's arguments are those of the calls that run. */
export function copiesOf(messages: readonly BaseMessage[]): BaseMessage[] {
  return messages
    .filter((message) => !isRemoved(message))
    .map((message) => {
      const { content, additional_kwargs, response_metadata } = message;
      return Object.assign(withText(message, typeof content === "string" ? content : structuredClone(content)), {
        additional_kwargs: { ...additional_kwargs },
        response_metadata: { ...response_metadata },
        ...(AIMessage.isInstance(message) && { tool_calls: structuredClone(message.tool_calls) }),
        ...("artifact" in message && { artifact: structuredClone(message.artifact) }),
      });
    });
}

export function runtimeFor(
  { contextSchema }: CheckedMiddleware,
  { runContext, signal, emit, thread }: Omit<ToolContext, "callId">,
): object {
  const context = contextSchema ? interopParse(contextSchema, runContext) : runContext;
  return Object.freeze({ context, signal, writer: emit, interrupt, configurable: { thread_id: thread } });
}
