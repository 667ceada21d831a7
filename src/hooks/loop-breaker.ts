import { isDeepStrictEqual } from "node:util";
import type { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Say } from "../base/text.js";
import type { Hook } from "./hook.js";
import type { NoteWriter } from "./notes.js";

/** How often the same calls may give the same results. Waiting for something looks alike, so success gets longer. */
const REPEATS = { failing: 4, succeeding: 8 };
/** A loop may go round up to this many replies. */
const LONGEST_LOOP = 4;
const REJECTIONS = { ofOneCall: 2, inARow: 4 };

/** The calls of one reply, with what came of them. */
type Round = { name: string; args: object; result: unknown; failed: boolean; rejected: boolean }[];

/** Ends a turn in which the model goes round in a circle, or keeps asking for what was rejected. */
export function loopBreaker(say: Say): Hook {
  return {
    name: "breaker",
    aroundModel({ context }, next) {
      const rounds = latestRounds(context.messages, LONGEST_LOOP * REPEATS.succeeding);
      const rejected = repeatedlyRejected(rounds);
      if (rejected) {
        return say(
          `I stopped because I kept asking to use ${rejected} after you rejected it. Tell me how you would like to go on.`,
          `你已经拒绝了 ${rejected} 调用，我却还在反复请求，所以先停下来。请告诉我接下来怎么做。`,
        );
      }
      const loop = loopIn(rounds);
      if (!loop) return next();
      return say(
        `I stopped because I repeated the same call (${loop.names}) ${loop.times} times with the same result. Tell me what to try, or say "continue".`,
        `同样的调用（${loop.names}）已重复 ${loop.times} 次，结果都一样，所以先停下来。请告诉我换个什么办法，或回复“继续”。`,
      );
    },
  };
}

/** Tells the model that a call and its result are ones that it has had before, long before its turn is ended. */
export const repeatedCalls: NoteWriter = (unseen, { context }) => {
  const [latest = [], ...earlier] = latestRounds(context.messages, LONGEST_LOOP + 1);
  const results = unseen.slice(unseen.findLastIndex(({ type }) => type !== "tool") + 1);
  const repeats = results.filter((_result, index) =>
    earlier.flat().some((call) => isDeepStrictEqual(call, latest[index])),
  );
  const note = "You made this same call before, with this same result. Do something different, or answer";
  return Object.fromEntries(repeats.map(({ id }) => [id, note]));
};

/** Of this turn, newest first. */
function latestRounds(messages: readonly BaseMessage[], count: number): Round[] {
  const rounds: Round[] = [];
  const results = new Map<string | undefined, ToolMessage>();
  for (let index = messages.length - 1; rounds.length < count; index--) {
    const message = messages[index];
    if (!message || message.type === "human") break;
    if (message.type === "tool") results.set((message as ToolMessage).tool_call_id, message as ToolMessage);
    if (message.type !== "ai") continue;
    // `purpose` is only a caption, which models reword as they try again.
    const round = (message as AIMessage).tool_calls?.map(({ id, name, args: { purpose: _, ...args } }) => {
      const { content, status, artifact } = results.get(id) ?? {};
      return { name, args, result: content, failed: status === "error", rejected: artifact?.decision === "reject" };
    });
    if (!round?.length) break;
    rounds.push(round);
  }
  return rounds;
}

/** The tool of a call that was just rejected once too often. */
function repeatedlyRejected(rounds: Round[]): string | undefined {
  const rejections = rounds.map((round) => round.filter(({ rejected }) => rejected));
  const inARow = rejections.slice(0, REJECTIONS.inARow).filter((calls) => calls.length > 0).length;
  return rejections[0]?.find(({ name, args }) => {
    const same = rejections.filter((calls) => calls.some((c) => c.name === name && isDeepStrictEqual(c.args, args)));
    return same.length >= REJECTIONS.ofOneCall || inARow === REJECTIONS.inARow;
  })?.name;
}

function loopIn(rounds: Round[]): { names: string; times: number } | undefined {
  for (let length = 1; length <= LONGEST_LOOP; length++) {
    const calls = rounds.slice(0, length).flat();
    const times = calls.every(({ failed }) => failed) ? REPEATS.failing : REPEATS.succeeding;
    const repeats = rounds.slice(length, length * times);
    if (repeats.length === length * (times - 1) && repeats.every((round, at) => isDeepStrictEqual(round, rounds[at]))) {
      return { names: [...new Set(calls.map(({ name }) => name))].join(", "), times };
    }
  }
  return undefined;
}
