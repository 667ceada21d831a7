import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { turnOf } from "./charges.js";
import type { Hook, HookContext } from "./hook.js";

export interface ParsedCall {
  name: string;
  args?: Record<string, unknown>;
}

export interface ParserRule {
  /** Tried on the user's message, without the space around it. */
  match: RegExp;
  calls(match: RegExpExecArray, context: HookContext): ParsedCall[];
  /** Makes the answer from the calls' results, if all succeeded. Otherwise the model goes on from them. */
  answer?(results: string[], match: RegExpExecArray): string;
}

/** Turns a request into the calls of the first rule that matches, with no model call. They are approved as any are. */
export function ruleParser(rules: ParserRule[]): Hook {
  return {
    name: "rule-parser",
    aroundModel({ context }, next) {
      const request = context.messages.findLast(({ type }) => type === "human")?.text.trim() ?? "";
      const [reply, ...results] = turnOf(context.messages);
      const parsing = !reply || (isParsed(reply) && results.every(isSuccess));
      for (const rule of parsing ? rules : []) {
        // A copy, as a pattern with the g or y flag remembers where it stopped.
        const match = new RegExp(rule.match).exec(request);
        if (!match) continue;
        const texts = results.map(({ text }) => text);
        if (reply) return rule.answer?.(texts, match) ?? next();
        const tool_calls = rule.calls(match, context).map(({ name, args = {} }) => ({ name, args }));
        if (tool_calls.length === 0) return rule.answer?.([], match) ?? next();
        return new AIMessage({ content: "", tool_calls, response_metadata: { parsed: true } });
      }
      return next();
    },
  };
}

/** Whether a rule made this reply. */
export function isParsed(reply: BaseMessage | undefined): boolean {
  return AIMessage.isInstance(reply) && reply.response_metadata.parsed === true;
}

function isSuccess(message: BaseMessage): boolean {
  return "status" in message && message.status === "success";
}
