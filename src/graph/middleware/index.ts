// LangChain gives each before and after hook a node. Here they all run inside the `model` node, ahead of any approval.
import { AIMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { Messages } from "@langchain/langgraph";
import { withCode } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { Hook, HookContext } from "../../hooks/hook.js";
import { checkMiddleware } from "../../hooks/middleware/check.js";
import { ModelSwitch } from "../../hooks/middleware/models.js";
import { MIDDLEWARE, runtimeFor, StateFields } from "../../hooks/middleware/state.js";
import type { CheckedMiddleware, Jump, Middleware, StageName, Values } from "../../hooks/middleware/types.js";
import { type StoredContext, wrappers } from "../../hooks/middleware/wrappers.js";
import type { ChatModel } from "../../model/ask.js";
import type { Model } from "../../model/types.js";
import type { BuiltinContext } from "../../tools/builtin.js";
import { fromLangChain } from "../../tools/langchain.js";
import type { Tool } from "../../tools/tool.js";
import { artifactOf, callsOf, newId, openCalls, repliesOfTurn } from "../conversation.js";
import type { AroundStep } from "../step.js";
import { Draft } from "./draft.js";

/** LangChain's limits reset these in `afterAgent`, which a turn that failed or was left waiting never reaches. */
const COUNTS_OF_A_TURN = ["runModelCallCount", "runToolCallCount"];

export interface AdaptedMiddleware {
  /** Its tools and wrappers. */
  hook: Hook;
  /** Its before and after hooks. */
  aroundStep: AroundStep;
  /** Stands for the agent's model, which a wrapper may swap for one request. */
  model: Model;
}

export async function adaptMiddleware(
  given: readonly Middleware[],
  { model, chatModel, say }: { model: Model; chatModel?: ChatModel; say: Say },
): Promise<AdaptedMiddleware> {
  const all = checkMiddleware(given);
  const fields = await StateFields.of(all);
  const models = new ModelSwitch(model, chatModel, say);
  const tools = all.flatMap((middleware) => {
    function stateIn(context: BuiltinContext): Values {
      const { hookStates, messages } = context as BuiltinContext & StoredContext;
      return fields.read(middleware, hookStates[MIDDLEWARE] ?? {}, messages);
    }
    return (middleware.tools ?? []).map((tool) => fromLangChain(tool as StructuredToolInterface, stateIn) as Tool);
  });
  const aroundStep: AroundStep = (context, states, stepsLeft, ask) => {
    states[MIDDLEWARE] ??= {};
    return new MiddlewareStep(all, fields, context, states[MIDDLEWARE], say).run(stepsLeft, ask);
  };
  return { hook: { ...wrappers(all, fields, models), tools }, aroundStep, model: models.model };
}

class MiddlewareStep {
  private readonly draft: Draft;

  constructor(
    private readonly all: CheckedMiddleware[],
    private readonly fields: StateFields,
    private readonly context: HookContext,
    private readonly state: Values,
    private readonly say: Say,
  ) {
    this.draft = new Draft(context.messages);
  }

  /** Asks the model until there are calls to run, or the turn has its answer. */
  async run(stepsLeft: number, ask: Parameters<AroundStep>[3]): ReturnType<AroundStep> {
    const { draft, context } = this;
    const hasCalls = (): boolean => openCalls(draft.messages).length > 0;
    const results = context.messages.slice(context.messages.findLastIndex(({ type }) => type === "ai") + 1);
    for (const update of results.flatMap((result) => artifactOf(result).updates ?? [])) this.apply(update);
    let jump = repliesOfTurn(context.messages).length === 0 ? await this.startTurn() : undefined;
    let asked: AIMessage | undefined;

    for (let left = stepsLeft; ; left--) {
      const isLast = left <= 1;
      if (jump !== "end" && jump !== "tools") jump = await this.stage("beforeModel");
      if (jump !== "end" && !(jump === "tools" && hasCalls() && !isLast)) {
        draft.closeCalls("Not run.");
        asked = await ask(draft.messages, isLast);
        const { updates = [], ...metadata } = asked.response_metadata;
        draft.addReply(Object.assign(asked, { response_metadata: metadata }));
        for (const update of updates as Values[]) this.apply(update);
        jump = await this.stage("afterModel");
      }
      if (jump !== "end" && !isLast) {
        if (jump !== "model" && hasCalls()) break;
        // Middleware may have removed the reply, or answered all its calls.
        const again = jump === "model" || !draft.reply || callsOf(draft.reply).length > 0;
        jump = undefined;
        if (again) continue;
      }
      this.endTurn();
      jump = await this.stage("afterAgent");
      if (jump === "model" && !isLast) continue;
      if (jump !== "tools" || !hasCalls() || isLast) this.endTurn();
      break;
    }
    // Only the model's own words have been streamed.
    if (draft.reply?.text && draft.reply.id !== asked?.id) context.emit({ type: "text", text: draft.reply.text });
    return draft.finished();
  }

  private startTurn(): Promise<Jump | undefined> {
    for (const key of COUNTS_OF_A_TURN) delete this.state[key];
    return this.stage("beforeAgent");
  }

  /** Leaves no call open, and the user an answer. */
  private endTurn(): void {
    const { draft, say } = this;
    draft.closeCalls("Not run: middleware ended the turn.");
    if (draft.reply && callsOf(draft.reply).length === 0) return;
    const content = say("Middleware ended this turn.", "中间件结束了本轮对话。");
    draft.addReply(new AIMessage({ id: newId("reply"), content }));
  }

  /** Runs one kind of hook of every middleware, until one of them jumps. */
  private async stage(name: StageName): Promise<Jump | undefined> {
    const { all, fields, state, draft, context } = this;
    try {
      for (const middleware of name.startsWith("after") ? all.toReversed() : all) {
        const given = middleware[name];
        if (!given) continue;
        const { hook, canJumpTo = [] } = typeof given === "function" ? { hook: given } : given;
        const update = await hook(fields.read(middleware, state, draft.messages), runtimeFor(middleware, context));
        if (update) this.apply(update);
        if (!update?.jumpTo) continue;
        if (canJumpTo.includes(update.jumpTo)) return update.jumpTo;
        throw new Error(`${name} of the middleware ${middleware.name} needs "${update.jumpTo}" in its canJumpTo.`);
      }
      return undefined;
    } catch (error) {
      throw withCode(error, "middleware");
    }
  }

  private apply(update: Values): void {
    this.fields.write(this.state, update);
    if (update.messages) this.draft.apply(update.messages as Messages);
  }
}
