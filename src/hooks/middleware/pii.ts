import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { withText } from "../../model/prompt.js";
import { startsTurn } from "../turns.js";
import type { CheckedMiddleware, StageFunction } from "./types.js";

const SEARCH_THREADS = "search_threads";
const WITHHELD = "[Withheld: it held personal data.]";

/**
 * LangChain's `piiMiddleware` reads only the user's last message, and only if that is a plain string. Steering, a turn
 * that failed and a message with an image would all get past it, so it is shown each text that the model has yet to see.
 */
export function onEveryMessage(middleware: CheckedMiddleware): CheckedMiddleware {
  const inspect = middleware.beforeModel;
  if (typeof inspect !== "function") return middleware;

  const beforeModel: StageFunction = async ({ messages }, runtime) => {
    async function cleanText(message: BaseMessage, given: string): Promise<string> {
      // A search of other threads quotes the user's messages as they were typed, so it is input as well as a result.
      const text = message.name === SEARCH_THREADS ? await cleanText(new HumanMessage(given), given) : given;
      const update = await (inspect as StageFunction)(
        { messages: [new AIMessage(""), withText(message, text)] },
        runtime,
      );
      return (update?.messages as BaseMessage[] | undefined)?.[1]?.text ?? text;
    }
    async function clean(message: BaseMessage): Promise<BaseMessage["content"]> {
      if (typeof message.content === "string") return cleanText(message, message.content);
      return Promise.all(
        message.content.map(async (block) =>
          typeof block.text === "string" ? { ...block, text: await cleanText(message, block.text) } : block,
        ),
      );
    }

    const turn = messages.findLastIndex(startsTurn);
    const seen = messages.findLastIndex(({ response_metadata }) => "model_name" in response_metadata);
    const cleaned: BaseMessage[] = [];
    for (const [index, message] of messages.entries()) {
      if (index <= seen || message.type === "ai") continue;
      const content = await clean(message).catch((error) => {
        // What was blocked has failed its own turn, and must not fail every later one.
        if (index < turn && error?.name === "PIIDetectionError") return WITHHELD;
        throw error;
      });
      cleaned.push(withText(message, content));
    }
    return { messages: cleaned };
  };
  return { ...middleware, beforeModel };
}
