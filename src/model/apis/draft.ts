import type { AIMessageFields, UsageMetadata } from "@langchain/core/messages";
import { finishCalls, type RawCall } from "../calls.js";

/** One piece of a stored reply's `layout`. Text and calls are stored in the reply itself, so only their place is kept. */
export type Slot =
  { type: "reasoning"; block: object } | { type: "text"; length: number; phase?: string } | { type: "call" };

export interface Piece {
  type: "text" | "reasoning";
  text: string;
}

/** The finish reasons of all providers. One that is not here is taken for a failure on the provider's side. */
const endings = {
  complete: /^(stop(_sequence)?|end(_turn)?|eos(_token)?|completed?|tool_(calls?|use)|function_call)$/i,
  length: /^((model_)?length|max_(output_)?tokens)$/i,
  filtered: /^(content_filter|sensitive$|refusal$|safety$)/i,
  overflow: /^model_context_window_exceeded$/i,
};

export type Ending = keyof typeof endings | "failed" | "dropped";

const roundedNumber =
  "This call did not run, because a number in it has too many digits to arrive unchanged. Send that number as a string.";

/** A reply that is still arriving. Each wire format adds the reading of its own events. */
export abstract class Draft {
  finishReason?: string;
  usage?: UsageMetadata;
  protected text = "";
  protected reasoning = "";
  protected readonly calls: RawCall[] = [];
  private readonly unread: Piece[] = [];

  /** Takes in an event, and returns what it adds for a person to read. */
  add(event: object): Piece[] {
    this.read(event);
    return this.unread.splice(0);
  }

  get ending(): Ending {
    const reason = this.finishReason;
    if (!reason) return "dropped";
    return (Object.keys(endings) as (keyof typeof endings)[]).find((name) => endings[name].test(reason)) ?? "failed";
  }

  get isEmpty(): boolean {
    return !this.text && !this.reasoning && this.calls.length === 0 && !this.usage?.output_tokens;
  }

  /** The reply to store. `origin` marks whose reasoning it holds. */
  finish(model_name: string, origin: object): AIMessageFields {
    const raw = this.ending === "filtered" ? [] : this.calls;
    const { calls, faults } = finishCalls(raw, Boolean(this.finishReason) && this.ending === "complete");
    const echo = this.echo();
    return {
      content: this.text,
      tool_calls: calls,
      additional_kwargs: echo,
      response_metadata: { model_name, ...(faults && { faults }), ...(Object.keys(echo).length > 0 && origin) },
      usage_metadata: this.usage,
    };
  }

  protected abstract read(event: object): void;

  /** What the provider must be sent back with its own reply. It is kept in the reply's `additional_kwargs`. */
  protected abstract echo(): Record<string, unknown>;

  protected write(type: Piece["type"], text: string | null | undefined): void {
    if (!text) return;
    this[type] += text;
    this.unread.push({ type, text });
  }

  /** The echo of a format whose replies are a list of blocks, which must go back in the same order. */
  protected layoutEcho(layout: Slot[]): Record<string, unknown> {
    const matters = layout.some((slot) => slot.type === "reasoning" || (slot.type === "text" && slot.phase));
    return { ...(this.reasoning && { reasoning_content: this.reasoning }), ...(matters && { layout }) };
  }
}

/** For arguments that came as an object, where the format has JSON text. Parsing the event rounds a long number. */
export function fromObject(args: object): Pick<RawCall, "text" | "fault"> {
  let fault: string | undefined;
  const text = JSON.stringify(args, (_, value) => {
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) fault = roundedNumber;
    return value;
  });
  return { text, fault };
}

/** `input` counts the cached tokens too. */
export function usageOf(input = 0, output = 0, cached?: number | null): UsageMetadata {
  const details = cached ? { input_token_details: { cache_read: cached } } : {};
  return { input_tokens: input, output_tokens: output, total_tokens: input + output, ...details };
}
