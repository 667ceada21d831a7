import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import type { Say } from "../../base/text.js";
import { artifactOf } from "../../graph/conversation.js";
import type { Scene } from "./scenes.js";

/** Reads its replies from the scenes. It understands nothing, and knows of a call only whether it succeeded. */
export class ScriptedModel extends BaseChatModel {
  constructor(
    private readonly scenes: Scene[],
    private readonly say: Say,
    /** The pause between pieces of a reply, so that a person can watch it stream. */
    private readonly paceMs: number,
  ) {
    super({});
  }

  _llmType(): string {
    return "scripted";
  }

  override bindTools(): this {
    return this;
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    const message = this.#reply(messages);
    return { generations: [{ text: message.text, message }] };
  }

  override async *_streamResponseChunks(messages: BaseMessage[]): AsyncGenerator<ChatGenerationChunk> {
    const { text, tool_calls = [] } = this.#reply(messages);
    for (const piece of text.match(/.{1,3}/gsu) ?? []) {
      await sleep(this.paceMs);
      yield new ChatGenerationChunk({ text: piece, message: new AIMessageChunk(piece) });
    }
    const tool_call_chunks = tool_calls.map(({ id, name, args }) => ({ id, name, args: JSON.stringify(args) }));
    yield new ChatGenerationChunk({ text: "", message: new AIMessageChunk({ content: "", tool_call_chunks }) });
  }

  #reply(messages: BaseMessage[]): AIMessage {
    const asked = messages.findLastIndex(({ type }) => type === "human");
    const scene = this.scenes.find(({ request }) => messages[asked]?.text.includes(request));
    if (!scene) {
      const sorry = this.say(
        "I am a scripted model, and know only these requests:",
        "我是脚本模型，只认得这几条请求：",
      );
      return new AIMessage([sorry, "", ...this.scenes.map(({ request }) => `- ${request}`)].join("\n"));
    }
    const results = messages.slice(asked).filter((message) => ToolMessage.isInstance(message));
    const last = results.at(-1);
    if (last && artifactOf(last).decision === "reject") {
      return new AIMessage(this.say("You said no, so it did not run.", "你拒绝了，所以它没有运行。"));
    }
    if (last?.status === "error") {
      return new AIMessage(
        this.say(
          "That call did not go through. A real model would try another way; this scripted one stops here.",
          "这次调用没有完成。真实的模型会另想办法，而脚本模型只能到此为止。",
        ),
      );
    }
    const step = scene.steps[results.length];
    if (!step) return new AIMessage(scene.answer(last?.text ?? ""));
    const call = { id: randomUUID(), name: step.tool, args: step.args };
    return new AIMessage({ content: step.text ?? "", tool_calls: [call] });
  }
}
