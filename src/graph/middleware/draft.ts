import { isDeepStrictEqual } from "node:util";
import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { type Messages, messagesStateReducer } from "@langchain/langgraph";
import { asSteering, isRemoved } from "../../hooks/turns.js";
import { withText } from "../../model/prompt.js";
import { callsOf, lastReply, newId, openCalls, resultMessage, revised } from "../conversation.js";

/**
 * The conversation while middleware changes it. Undo, the step limit and the count of tokens all read the messages, so
 * a changed message keeps its metadata, and a removed one stays, marked, where the model does not see it.
 */
export class Draft {
  messages: BaseMessage[];
  private readonly settled: Set<string | undefined>;
  /** The ids of the calls that came with this step's replies, which were never used before. */
  private readonly freshCalls = new Set<string | undefined>();

  constructor(messages: readonly BaseMessage[]) {
    this.messages = [...messages];
    this.settled = new Set(messages.map(({ id }) => id));
  }

  /** The last reply, if it was made in this step and still stands. */
  get reply(): AIMessage | undefined {
    const reply = lastReply(this.messages);
    return reply && !this.settled.has(reply.id) && !isRemoved(reply) ? reply : undefined;
  }

  addReply(reply: AIMessage): void {
    for (const { id } of callsOf(reply)) this.freshCalls.add(id);
    this.messages = [...this.messages, reply];
  }

  /** Takes an update of `messages` as LangGraph does. */
  apply(update: Messages): void {
    const known = new Map(this.messages.map((message) => [message.id, message]));
    const shown = this.messages.filter((message) => !isRemoved(message));
    /** By the id of each message that stays: the new ones before it, and then itself. */
    const staying = new Map<string | undefined, BaseMessage[]>();
    const added: BaseMessage[] = [];
    for (const message of messagesStateReducer(shown, update)) {
      const old = known.get(message.id);
      if (old) staying.set(old.id, [...added.splice(0), this.changed(old, message)]);
      else added.push(adopted(message));
    }
    this.messages = [...this.messages.flatMap((old) => staying.get(old.id) ?? this.removed(old)), ...added];
  }

  /** Gives the calls that are still open a result, so that none of them runs. */
  closeCalls(text: string): void {
    const results = openCalls(this.messages).map((call) => resultMessage(call, { text, failed: true }));
    this.messages = [...this.messages, ...results];
  }

  /** The conversation, with new ids for the open calls that middleware made. An old id could carry an approval over. */
  finished(): BaseMessage[] {
    const { reply, freshCalls } = this;
    const open = new Set<string | undefined>(openCalls(this.messages).map(({ id }) => id || undefined));
    const tool_calls = reply?.tool_calls?.map((call) =>
      !open.has(call.id) || freshCalls.delete(call.id) ? call : { ...call, id: newId("call") },
    );
    return this.messages.map((message) => (message === reply ? revised(reply, { tool_calls }) : message));
  }

  private changed(old: BaseMessage, given: BaseMessage): BaseMessage {
    const { content } = given;
    if (old === given) return old;
    if (AIMessage.isInstance(old) && !isDeepStrictEqual(callsOf(old), callsOf(given))) {
      if (this.settled.has(old.id)) throw new Error("Middleware cannot change the calls of an earlier reply.");
      return revised(old, { content, tool_calls: (given as AIMessage).tool_calls });
    }
    return isDeepStrictEqual(old.content, content) ? old : withText(old, content);
  }

  private removed(old: BaseMessage): BaseMessage {
    if (isRemoved(old)) return old;
    const response_metadata = { ...old.response_metadata, removed: true };
    // Of a reply that was never stored, only its tokens need to be remembered.
    const isUnstored = AIMessage.isInstance(old) && !this.settled.has(old.id);
    if (isUnstored) return revised(old, { content: "", tool_calls: [], additional_kwargs: {}, response_metadata });
    return Object.assign(withText(old, old.content), { response_metadata });
  }
}

/** A message that middleware wrote. It starts no turn, and vouches for no change to files. */
function adopted(message: BaseMessage): BaseMessage {
  if (message.type === "human") return asSteering(message);
  if (!ToolMessage.isInstance(message)) return message;
  const { id, name, content, tool_call_id, status, artifact } = message;
  return new ToolMessage({ id, name, content, tool_call_id, status, artifact: artifact && { details: artifact } });
}
