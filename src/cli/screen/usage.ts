import type { Say } from "../../config/language.js";
import type { Usage } from "../../service/types.js";

/** Tokens, and their cost where prices are set, in one line. */
export function describeUsage(usage: Usage, say: Say): string {
  const [input, cached, output, cost] = usageFigures(usage);
  const tokens = say(
    `${input} tokens in (${cached} cached), ${output} out`,
    `输入 ${input} token（缓存 ${cached}），输出 ${output}`,
  );
  return usage.cost === undefined ? tokens : tokens + say(`, cost ${cost}`, `，费用 ${cost}`);
}

/** Input, cached, output and cost, as the cells of a table. */
export function usageFigures({ input, cached, output, cost }: Usage): string[] {
  const price = cost?.toLocaleString("en", cost < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
  return [...[input, cached, output].map((count) => count.toLocaleString("en")), price ?? "-"];
}
