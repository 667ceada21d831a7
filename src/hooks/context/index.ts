import type { AIMessage } from "@langchain/core/messages";
import { RunnableLambda } from "@langchain/core/runnables";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { type Charge, chargeOf } from "../../model/charge.js";
import { ModelError } from "../../model/failure.js";
import type { Model, Prompt } from "../../model/types.js";
import { RECALL, recallSpec, recallTool } from "../../tools/recall.js";
import type { Hook, ModelRequest } from "../hook.js";
import { isRemoved } from "../turns.js";
import { compact, dropSnapshots, withhold } from "./compact.js";
import { applyCuts, type Cuts, combined, cutsIn } from "./cuts.js";
import { updateNotes } from "./summary.js";
import { calibration, sizeOfPrompt } from "./tokens.js";
import { type Preamble, withinToolBudget } from "./tool-budget.js";

/** How much of the window a request may fill. The rest is for the reply, and for error in our guess. */
const FULL = 0.8;
const LEAST_ROOM = 400;
const MOST_REFUSALS = 6;

/** Keeps each request within the model's window and past its content filter. The stored history is never changed. */
export function contextWindow(model: Model, say: Say): Hook {
  return {
    name: "context",
    tools({ messages }) {
      const cuts = cutsIn(messages);
      return cuts
        ? [
            recallTool(
              messages.filter((message) => !isRemoved(message)),
              cuts.withheld,
            ),
          ]
        : [];
    },
    async aroundModel(request, next) {
      const fitter = new RequestFitter(request, model, say);
      await fitter.fit();
      for (let refusals = 1; ; refusals++) {
        try {
          return fitter.recordIn(await next(fitter.prompt));
        } catch (error) {
          if (!(error instanceof ModelError && refusals < MOST_REFUSALS && (await fitter.recoverFrom(error))))
            throw error;
        }
      }
    },
  };
}

/** One step's request, as it is cut down. */
class RequestFitter {
  prompt: Prompt;
  private preamble: Preamble;
  private cuts: Cuts;
  /** What this step has added to `cuts`. */
  private made?: Cuts;
  private readonly charges: Charge[] = [];
  /** The prompt before any new cut, while it still begins with the request that the provider counted. */
  private uncut: Prompt;

  constructor(
    private readonly request: ModelRequest,
    private readonly model: Model,
    private readonly say: Say,
  ) {
    const { system, tools, messages, context } = request;
    const cuts = cutsIn(context.messages);
    const prompt = { system, tools, messages: cuts ? applyCuts(messages, cuts) : messages };
    this.cuts = cuts ?? {};
    this.preamble = { system, tools };
    this.prompt = this.uncut = prompt;
  }

  async fit(): Promise<void> {
    const window = await this.window();
    // Not scaled by the provider's counts, which vary from step to step and would change the tools with them.
    this.narrowTo(window);
    this.uncut = this.prompt;
    this.cut(dropSnapshots(this.request.messages, this.cuts));
    if (window < Infinity && this.size() > window * FULL) await this.compactTo(window);
  }

  /** Whether the request could be changed so that it is worth sending again. */
  async recoverFrom({ kind, window: stated }: ModelError): Promise<boolean> {
    if (kind === "filtered") return this.withholdMore();
    if (kind !== "overflow") return false;
    const refused = this.size();
    // Where the error states no window, or one that seemed to be enough, all we know is that this was too much.
    const window = Math.floor(Math.min(await this.window(), stated ?? Infinity, refused * (stated ? 1 : FULL)));
    Object.assign(this.request.state, { model: this.model.name(), window: stated ?? window });
    this.narrowTo(window / this.scale());
    await this.compactTo(window);
    return this.size() < refused;
  }

  recordIn(reply: AIMessage): AIMessage {
    if (this.made) reply.response_metadata.cuts = this.made;
    if (this.charges.length > 0)
      reply.response_metadata.charges = [reply.response_metadata.charges ?? [], this.charges].flat();
    return reply;
  }

  /** The model's window, or a smaller one that its errors have taught us. */
  private async window(): Promise<number> {
    const { model, window } = this.request.state;
    const learnt = typeof window === "number" && model === this.model.name() ? window : Infinity;
    return Math.min((await this.model.contextWindow()) ?? Infinity, learnt);
  }

  private scale(): number {
    return calibration(this.uncut);
  }

  private size(): number {
    return sizeOfPrompt(this.prompt) * this.scale();
  }

  private narrowTo(window: number): void {
    const { context, state } = this.request;
    const preamble = withinToolBudget(this.request, context.messages, window * FULL);
    if (!preamble) return;
    this.preamble = preamble;
    this.prompt = { ...(this.made ? this.withoutMessages() : preamble), messages: this.prompt.messages };
    if (state.narrowed) return;
    state.narrowed = true;
    context.emit(
      this.say(
        "The model's window has no room for all MCP tools, so it is shown only some. Choose which with disabledTools in config.yaml.",
        "模型的上下文窗口放不下全部 MCP 工具，因此只提供其中一部分。可以用 config.yaml 中的 disabledTools 来取舍。",
      ),
    );
  }

  private cut(more: Cuts | undefined): void {
    if (!more) return;
    this.cuts = combined(this.cuts, more);
    this.made = combined(this.made ?? {}, more);
    this.prompt = { ...this.withoutMessages(), messages: applyCuts(this.request.messages, this.cuts) };
  }

  /** The request without its messages. The step that makes the first cut began without `recall` on offer. */
  private withoutMessages(): Prompt {
    const { system, tools } = this.preamble;
    return {
      system,
      tools: tools.some(({ name }) => name === RECALL) ? tools : [...tools, recallSpec()],
      messages: [],
    };
  }

  private async compactTo(window: number): Promise<void> {
    const room = Math.max((window * FULL) / this.scale() - sizeOfPrompt(this.withoutMessages()), LEAST_ROOM);
    const more = await compact(this.request.messages, this.cuts, room, (notes, messages) => {
      this.request.context.emit(
        this.say("Summarizing earlier messages to make room…", "正在总结较早的消息，以腾出空间…"),
      );
      return updateNotes(notes, messages, room, (prompt) => this.askSilently(prompt));
    });
    this.cut(more);
  }

  private withholdMore(): boolean {
    const more = withhold(this.request.messages, this.cuts);
    if (!more) return false;
    this.cut(more);
    const count = more.withheld?.length;
    this.request.context.emit(
      this.say(
        `The provider's content filter refused the request. Trying without ${count ?? "all"} of its earlier messages or results.`,
        `服务商的内容审核拒绝了这次请求，正在去掉${count ? `其中 ${count} 条消息或结果` : "之前的全部消息"}后重试。`,
      ),
    );
    return true;
  }

  /** Asks without the reply reaching the user, through our events or LangGraph's `messages` stream. */
  private async askSilently(prompt: Prompt): Promise<string | undefined> {
    const { signal, emit } = this.request.context;
    const ask = RunnableLambda.from(() =>
      this.model.ask(prompt, { signal, onProgress: ({ type, text }) => type === "notice" && emit(text) }),
    );
    try {
      const reply = await ask.invoke({}, { runName: "summary", tags: ["nostream"] });
      this.charges.push(chargeOf(reply));
      return reply.text.trim();
    } catch (error) {
      signal.throwIfAborted();
      const [why] = messageOf(error).split("\n");
      emit(this.say(`The summary failed, so an outline stands in. ${why}`, `总结失败，已改用简要记录。${why}`));
      return undefined;
    }
  }
}
