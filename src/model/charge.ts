import type { AIMessage } from "@langchain/core/messages";

/** Tokens that one model used. */
export interface Charge {
  input: number;
  cached: number;
  output: number;
  model?: string;
}

export function chargeOf({ usage_metadata: used, response_metadata }: AIMessage): Charge {
  return {
    input: used?.input_tokens ?? 0,
    cached: used?.input_token_details?.cache_read ?? 0,
    output: used?.output_tokens ?? 0,
    model: response_metadata.model_name,
  };
}
