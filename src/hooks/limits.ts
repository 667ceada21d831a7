import { setTimeout as sleep } from "node:timers/promises";
import { AIMessage } from "@langchain/core/messages";
import { UsageError } from "../base/errors.js";
import { say } from "../base/language.js";
import type { Say } from "../base/text.js";
import { chargesIn, turnOf } from "./charges.js";
import type { Hook } from "./hook.js";

/** Node's timers hold no more. */
const LONGEST_SECONDS = 2_147_483;

/**
 * Allows `most` calls in a turn, and ends a turn that wants more. They are counted in the conversation, so a restart
 * changes nothing, and cut from the reply, so nobody is asked about a call that could not run.
 */
export function callLimit(most: number): Hook {
  if (!Number.isInteger(most) || most < 0) throw new UsageError("A call limit is a whole number, 0 or more.");
  return {
    name: "call-limit",
    async aroundModel({ context }, next) {
      const made = turnOf(context.messages).flatMap((message) => (message as AIMessage).tool_calls ?? []);
      const room = Math.max(most - made.length, 0);
      const reply = await next();
      const { id, content, tool_calls = [], additional_kwargs, response_metadata, usage_metadata } = reply;
      if (tool_calls.length <= room) return reply;
      const kept = { id, content, additional_kwargs, response_metadata, usage_metadata };
      if (room > 0) return new AIMessage({ ...kept, tool_calls: tool_calls.slice(0, room) });

      const ending = say(
        `I stopped at the limit of ${most} tool calls for one turn. Say "continue" and I will go on.`,
        `本轮已达到 ${most} 次工具调用的上限，先停在这里。回复“继续”，我会接着做。`,
      );
      // A reply with no id is another hook's. Its text has not been streamed, and will be shown whole.
      const text = reply.text ? `\n\n${ending}` : ending;
      if (id) context.emit({ type: "text", text });
      return new AIMessage({ ...kept, content: reply.text + text, tool_calls: [] });
    },
  };
}

/** Stops a call that takes longer than `seconds`. With `tools`, only calls of those. */
export function timeout(seconds: number, { tools }: { tools?: string[] } = {}): Hook {
  if (!(seconds > 0 && seconds <= LONGEST_SECONDS)) {
    throw new UsageError(`A timeout is more than 0 and at most ${LONGEST_SECONDS} seconds.`);
  }
  return {
    name: "timeout",
    async aroundTool({ name, effect }, next) {
      if (tools && !tools.includes(name)) return next();
      const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
      const result = await next({ signal });
      // A change that went through late has still happened, and the model must not make it again.
      if (!signal.aborted || (effect !== "read" && !result.failed)) return result;
      const text = `Timed out after ${seconds} s.`;
      if (effect === "read") return { text, failed: true, timedOut: true };
      return { ...result, text: `${text} Check what it did before you try again.\n${result.text}`, timedOut: true };
    },
  };
}

export interface RetryOptions {
  /** The wait before the first retry, which doubles each time. Defaults to 0.5. */
  delaySeconds?: number;
  /** Only calls of these tools. */
  tools?: string[];
}

/** Tries a failed read again, up to `times` more. A call with effects is never repeated. */
export function retry(times = 2, { delaySeconds = 0.5, tools }: RetryOptions = {}): Hook {
  return {
    name: "retry",
    async aroundTool({ name, effect, context: { signal } }, next) {
      let result = await next();
      if (effect !== "read" || (tools && !tools.includes(name))) return result;
      for (let retries = 0; result.failed && retries < times && !signal.aborted; retries++) {
        await sleep(delaySeconds * 1000 * 2 ** retries, undefined, { signal });
        result = await next();
      }
      return result;
    },
  };
}

/** Ends a turn that has used its tokens. The last message is a fixed text, as a summary would spend more. */
export function tokenBudget(budget: number | undefined, say: Say): Hook {
  return {
    name: "budget",
    aroundModel({ context }, next) {
      if (budget === undefined) return next();
      let used = 0;
      for (const { input, output } of chargesIn(turnOf(context.messages))) used += input + output;
      if (used < budget) return next();
      return say(
        `I stopped because this turn has used ${used} tokens, and its budget is ${budget} (spending.tokensPerTurn). Say "continue" and I will go on.`,
        `本轮已用掉 ${used} token，达到了 ${budget} 的预算（spending.tokensPerTurn），先停在这里。回复“继续”，我会接着做。`,
      );
    },
  };
}
