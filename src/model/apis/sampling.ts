import type { ResolvedModel } from "../resolve.js";

/** OpenAI's models that can reason. */
export const reasoningModels = /^(o\d|gpt-([5-9]|\d\d\b)(?!.*-chat))/i;
/** Those of them that reason only when they are given an effort. */
const reasonOnRequest = /^gpt-5\.[1-4](?!\d|.*(codex|-pro))/i;
const fixedTemperature = /^kimi-k(2\.[5-9]|[3-9])/i;

/** The temperature that was set, unless this model would refuse the request for it at this reasoning effort. */
export function temperatureFor({ name, temperature }: ResolvedModel, effort: unknown): number | undefined {
  const reasons = reasoningModels.test(name) && (effort ? effort !== "none" : !reasonOnRequest.test(name));
  return reasons || fixedTemperature.test(name) ? undefined : temperature;
}
