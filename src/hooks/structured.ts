import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { type InteropZodType, isInteropZodObject, isZodSchemaV4 } from "@langchain/core/utils/types";
import { z } from "zod";
import { UsageError, withCode } from "../base/errors.js";
import type { Say } from "../base/text.js";
import type { Charge } from "../model/charge.js";
import { flatSchema } from "../model/schema.js";
import { faultOf, type Prompt } from "../model/types.js";
import { clip } from "../tools/clip.js";
import { chargesIn } from "./charges.js";
import type { Hook } from "./hook.js";

const TOOL = "structured_answer";
const TRIES = 3;

/** An answer as its schema gives it, or what is wrong with it. */
export type ParsedAnswer = { value: unknown } | { fault: string };

export interface StructuredAnswers {
  /** Makes the turn's answer JSON that fits the schema. */
  hook: Hook;
  parse(answer: string): Promise<ParsedAnswer>;
}

/**
 * The model answers by calling a tool, which every wire format has and which leaves it free to call others first. The
 * call is stored as a plain reply that holds the JSON, so that nothing else needs to know of the tool.
 */
export function structuredAnswers(schema: InteropZodType, say: Say): StructuredAnswers {
  // A tool's arguments are always an object.
  const isWrapped = !isInteropZodObject(schema);
  if (isWrapped && !isZodSchemaV4(schema)) {
    throw new UsageError("responseFormat is a zod schema, such as z.object({ … }), with no strategy around it.");
  }
  const parameters = flatSchema(isWrapped ? z.object({ value: schema as z.ZodType }) : schema);
  const tool = { name: TOOL, description: "Give your final answer. It ends the turn.", parameters };

  async function parse(answer: string): Promise<ParsedAnswer> {
    let json: unknown;
    try {
      json = JSON.parse(answer);
    } catch {
      return { fault: "It is not JSON." };
    }
    const parsed = await (schema as z.ZodType)["~standard"].validate(json);
    return parsed.issues ? { fault: clip(z.prettifyError(parsed), 2000) } : { value: parsed.value };
  }

  function answerIn({ text, tool_calls: [call] = [] }: AIMessage): string {
    if (call) return JSON.stringify((isWrapped ? call.args.value : call.args) ?? null);
    return text.trim().replace(/^```(?:json)?\n(.*)\n```$/s, "$1");
  }

  const hook: Hook = {
    name: "response-format",
    prompt: `When all is done, give your answer by calling ${TOOL}, alone, and not in words.`,
    async aroundModel({ system, messages, tools, context }, next) {
      // At the step limit the model is asked for a summary instead, by a message that is not stored and has no id.
      if (messages.at(-1)?.type === "human" && !messages.at(-1)?.id) return next();
      let prompt: Prompt = { system, messages, tools: [...tools, tool] };
      const refused: AIMessage[] = [];
      while (true) {
        const reply = await next(prompt);
        // A hook ended the turn, as the token budget does. Asking again would change nothing.
        if (!reply.id) return reply;
        const { id, content, tool_calls = [], additional_kwargs, usage_metadata } = reply;
        const charges = [...chargesIn(refused), ...((reply.response_metadata.charges as Charge[] | undefined) ?? [])];
        const response_metadata = { ...reply.response_metadata, ...(charges.length > 0 && { charges }) };
        const kept = { id, response_metadata, usage_metadata };
        // An answer beside other calls was made without their results.
        const others = tool_calls.filter(({ name }) => name !== TOOL);
        if (others.length > 0) return new AIMessage({ ...kept, content, additional_kwargs, tool_calls: others });

        const answer = answerIn(reply);
        const parsed = await parse(answer);
        const fault = faultOf(reply, tool_calls[0]?.id ?? "") ?? ("fault" in parsed && parsed.fault);
        if (!fault) {
          if (tool_calls.length > 0) context.emit({ type: "text", text: reply.text ? `\n\n${answer}` : answer });
          return new AIMessage({ ...kept, content: answer });
        }
        const what = say("The model's answer did not fit responseFormat.", "模型的回答不符合 responseFormat。");
        if (refused.push(reply) === TRIES) throw withCode(new Error(`${what}\n${fault}`), "structured_output");
        context.emit(`${what} ${say("Asking again.", "正在重新询问。")}`);
        const again = new HumanMessage(`[Clawgraph] That answer was not accepted.\n${fault}\nNow call ${TOOL}.`);
        prompt = { ...prompt, messages: [...prompt.messages, new AIMessage(answer), again] };
      }
    },
  };
  return { hook, parse };
}
