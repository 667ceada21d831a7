import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { SpendingSettings } from "../config/settings.js";
import { chargesIn } from "../hooks/charges.js";
import { type Charge, chargeOf } from "../model/charge.js";
import type { Usage } from "./types.js";

export type Prices = SpendingSettings["prices"];

/** It has a `cost` only where every model that was used has a price, as part of a sum would mislead. */
export function usageOf(messages: readonly BaseMessage[], prices?: Prices): Usage {
  const usage = { input: 0, cached: 0, output: 0 };
  let cost = 0;
  for (const charge of chargesIn(messages)) {
    usage.input += charge.input;
    usage.cached += charge.cached;
    usage.output += charge.output;
    if (prices && charge.input + charge.output > 0) cost += costOf(charge, prices) ?? Number.NaN;
  }
  return prices && !Number.isNaN(cost) ? { ...usage, cost: Number(cost.toFixed(9)) } : usage;
}

/** The size of the last request with its reply, in tokens, as the provider counted them. */
export function contextOf(messages: readonly BaseMessage[]): number {
  const last = messages.findLast((message) => (message as AIMessage).usage_metadata?.input_tokens);
  if (!last) return 0;
  const { input, output } = chargeOf(last as AIMessage);
  return input + output;
}

function costOf({ model, input, cached, output }: Charge, prices: NonNullable<Prices>): number | undefined {
  const [, price] = Object.entries(prices).find(([name]) => name.toLowerCase() === model?.toLowerCase()) ?? [];
  if (!price) return undefined;
  return ((input - cached) * price.input + cached * (price.cached ?? price.input) + output * price.output) / 1e6;
}
