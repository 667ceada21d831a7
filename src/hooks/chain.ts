import { AIMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { messageOf, ThreadBusyError } from "../base/errors.js";
import type { Prompt } from "../model/types.js";
import type { CallResult, Hook, HookContext, HookedCall, HookStates } from "./hook.js";

/** Holds what was thrown, in the failed result that stands for it. */
const CAUSE = Symbol("cause");

/** Sends a prompt through every `aroundModel` to `ask`. Hooks change their entries of `states` in place. */
export function throughModelHooks(
  hooks: Hook[],
  context: HookContext,
  states: HookStates,
  ask: (prompt: Prompt) => Promise<AIMessage>,
): (prompt: Prompt) => Promise<AIMessage> {
  return hooks.reduceRight((next, hook) => {
    const around = hook.aroundModel?.bind(hook);
    if (!around) return next;
    return async (prompt) => {
      const request = { ...prompt, context, state: states[hook.name] ?? {} };
      const reply = await around(request, (changed = request) => next(changed));
      if (Object.keys(request.state).length > 0 || hook.name in states) states[hook.name] = request.state;
      return typeof reply === "string" ? new AIMessage(reply) : reply;
    };
  }, ask);
}

/** Sends a call through every `aroundTool` to `run`. A signal that a hook passes on adds to those outside it. */
export function throughToolHooks(
  hooks: Hook[],
  call: HookedCall,
  run: (signal: AbortSignal) => Promise<CallResult>,
): Promise<CallResult> {
  const frozen = { ...call, args: deepFreeze(structuredClone(call.args)) };
  const outermost = hooks.reduceRight((next, hook) => {
    const around = hook.aroundTool?.bind(hook);
    if (!around) return next;
    return async (signal) => {
      const context = Object.freeze({ ...call.context, signal });
      let inner: CallResult | undefined;
      const result = await resultOrError(() =>
        around(Object.freeze({ ...frozen, context }), async (options) => {
          inner = await next(options?.signal ? AbortSignal.any([signal, options.signal]) : signal);
          return inner;
        }),
      );
      // A hook that rewrites a failure makes a copy, which lacks the cause.
      return inner && CAUSE in inner && !(CAUSE in result) ? withCause(result, inner[CAUSE]) : result;
    };
  }, run);
  return outermost(call.context.signal);
}

/** The one place that turns a thrown error, a tool's or a hook's, into a result. Interrupts pass through. */
export async function resultOrError(work: () => unknown): Promise<CallResult> {
  try {
    return toResult(await work());
  } catch (error) {
    if (isGraphBubbleUp(error) || error instanceof ThreadBusyError) throw error;
    return withCause({ text: `Error: ${messageOf(error)}`, failed: true }, error);
  }
}

/** Not enumerable, so that a hook which logs a result does not print an error that redaction has not seen. */
function withCause(result: CallResult, cause: unknown): CallResult {
  return Object.defineProperty({ ...result }, CAUSE, { value: cause });
}

/** The error behind a failed result. It gets the result's text, from which hooks may have redacted secrets. */
export function causeOf(result: CallResult): Error | undefined {
  const thrown = result.failed && Reflect.get(result, CAUSE);
  if (!thrown) return undefined;
  const message = result.text.replace(/^Error: /, "");
  if (!(thrown instanceof Error)) return new Error(message);
  return Object.defineProperties(thrown, {
    message: { value: message, configurable: true, writable: true },
    stack: { value: `${thrown.name}: ${message}`, configurable: true, writable: true },
  });
}

/** Plain JavaScript may return anything, and the model still needs text. */
function toResult(value: unknown): CallResult {
  if (typeof (value as CallResult | undefined)?.text === "string") return value as CallResult;
  return { text: typeof value === "string" ? value : (JSON.stringify(value) ?? "") };
}

function deepFreeze<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}
