// `wrapModelCall` and `wrapToolCall`, as one hook.
import { isDeepStrictEqual } from "node:util";
import { AIMessage, type BaseMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { isCommand } from "@langchain/langgraph";
import { withCode } from "../../base/errors.js";
import type { ToolSpec } from "../../model/types.js";
import type { BuiltinResult } from "../../tools/builtin.js";
import { readCommand, updateOf } from "../../tools/langchain.js";
import { causeOf } from "../chain.js";
import type { CallResult, Hook, HookedCall, ThreadContext } from "../hook.js";
import type { ModelChoice, ModelSwitch } from "./models.js";
import { copiesOf, MIDDLEWARE, runtimeFor, type StateFields } from "./state.js";
import type { CheckedMiddleware, Values } from "./types.js";

interface ModelCall extends ModelChoice {
  messages: BaseMessage[];
  systemPrompt: string;
  systemMessage: SystemMessage;
  tools: { name: string }[];
  responseFormat?: unknown;
}

interface ToolCall {
  toolCall: { id: string; name: string; args: object };
  tool: object;
}

/** What a call's context holds beyond the public fields. */
export type StoredContext = Pick<ThreadContext, "messages" | "hookStates" | "tools">;

export function wrappers(all: CheckedMiddleware[], fields: StateFields, models: ModelSwitch): Hook {
  const [ofModel, ofTool] = [all.filter((each) => each.wrapModelCall), all.filter((each) => each.wrapToolCall)];
  return {
    name: MIDDLEWARE,
    ...(ofModel.length > 0 && { aroundModel: aroundModel(ofModel, fields, models) }),
    ...(ofTool.length > 0 && { aroundTool: aroundTool(ofTool, fields) }),
  };
}

/** The updates of any `Command` go out in the reply's metadata, for the step to apply. */
function aroundModel(all: CheckedMiddleware[], fields: StateFields, models: ModelSwitch): Hook["aroundModel"] {
  return async ({ system, messages, tools, context, state }, next) => {
    const updates: Values[] = [];
    let latest: AIMessage | undefined;

    async function send(request: ModelCall): Promise<AIMessage> {
      if (request.responseFormat) throw new Error("Middleware cannot set responseFormat. Pass it to createAgent.");
      const specs = request.tools.map(({ name }) => specNamed(tools, name));
      const prompt = { system: request.systemPrompt, messages: request.messages, tools: specs };
      latest = await models.using(request, () => next(prompt));
      return latest;
    }

    const outermost = all.reduceRight(
      (inner, middleware) => async (request: ModelCall) => {
        const own = {
          state: fields.read(middleware, state, context.messages),
          runtime: runtimeFor(middleware, context),
        };
        const returned = await middleware.wrapModelCall?.<ModelCall>({ ...request, ...own }, (changed) => {
          // Either of the two may have been changed.
          const text =
            changed.systemMessage === request.systemMessage ? changed.systemPrompt : changed.systemMessage.text;
          return inner({ ...changed, ...systemFields(text) });
        });
        if (isCommand(returned)) updates.push(updateOf(returned, context));
        else latest = AIMessage.isInstance(returned) ? returned : undefined;
        if (!latest) throw new Error(`wrapModelCall of the middleware ${middleware.name} gave no AIMessage.`);
        return latest;
      },
      send,
    );

    const reply = await outermost({
      model: await models.offered(context.signal),
      messages: copiesOf(messages),
      ...systemFields(system),
      tools: tools.map(({ name, description, parameters }) => ({ name, description, schema: parameters })),
    }).catch((error) => {
      throw withCode(error, "middleware");
    });
    if (updates.length > 0) reply.response_metadata.updates = updates;
    return reply;
  };
}

function systemFields(text: string): Pick<ModelCall, "systemPrompt" | "systemMessage"> {
  return { systemPrompt: text, systemMessage: new SystemMessage(text) };
}

function specNamed(tools: ToolSpec[], name: string): ToolSpec {
  const spec = tools.find((tool) => tool.name === name);
  if (!spec) throw new Error(`wrapModelCall cannot add the tool ${name}. List it in the middleware's \`tools\`.`);
  return spec;
}

function aroundTool(all: CheckedMiddleware[], fields: StateFields): Hook["aroundTool"] {
  return async (call, next) => {
    const { id, name, args, effect } = call;
    const context = call.context as HookedCall["context"] & StoredContext;
    const { description, schema } = context.tools.get(name) ?? {};
    const tool = Object.freeze({ name, description, schema });
    const updates: Values[] = [];
    let result: (CallResult & BuiltinResult) | undefined;

    async function run(request: ToolCall): Promise<ToolMessage> {
      if (request.tool !== tool || request.toolCall.name !== name || !isDeepStrictEqual(request.toolCall.args, args)) {
        throw new Error("Middleware tried to change this call after it was reviewed, so the changed call did not run.");
      }
      // `next` would only repeat the outcome of a call with effects. It is not thrown twice, so that a retry ends here.
      const isRepeat = result && effect !== "read";
      result = await next();
      const cause = causeOf(result);
      if (cause && !isRepeat) throw cause;
      const status = result.failed ? "error" : "success";
      return new ToolMessage({ tool_call_id: id, name, content: result.text, status, artifact: result.details });
    }

    const outermost = all.reduceRight(
      (inner, middleware) => async (request: ToolCall) => {
        const state = fields.read(middleware, context.hookStates[MIDDLEWARE] ?? {}, context.messages);
        const own = { state, runtime: runtimeFor(middleware, context) };
        const returned = await middleware.wrapToolCall?.<ToolCall>({ ...request, ...own }, inner);
        if (ToolMessage.isInstance(returned)) return returned;
        if (!isCommand(returned))
          throw new Error(`wrapToolCall of the middleware ${middleware.name} gave no ToolMessage.`);
        const { message, update } = readCommand(returned, context);
        updates.push(update);
        return (
          message ??
          new ToolMessage({
            tool_call_id: id,
            name,
            content: result?.text ?? "",
            status: result?.failed ? "error" : "success",
          })
        );
      },
      run,
    );

    const { text, status, artifact } = await outermost({ toolCall: { id, name, args: structuredClone(args) }, tool });
    updates.unshift(...(result?.updates ?? []));
    return { ...result, text, failed: status === "error", details: artifact ?? result?.details, updates };
  };
}
