import { catalogue } from "./catalogue.js";

/** What a model's name tells. A window that is too large is put right by the provider's first refusal. */
interface Family {
  contextWindow?: number;
  maxOutput?: number;
  vision?: boolean;
}

/** Estimates for names that the catalogue lacks: newer models, and tags such as `qwen3:8b`. The first match wins. */
const estimates: [names: RegExp, Family][] = [
  [/^(qwen.*(vl|omni)|qvq|glm-[\d.]+v)/, { contextWindow: 128_000, vision: true }],
  [/^(qwen3\.[5-9]|kimi-k2\.[5-9])/, { contextWindow: 256_000, vision: true }],
  [/^(deepseek-(v4\.1-)?flash|kimi-k3|glm-5\.(3-flash|[4-9])|gemini-)/, { contextWindow: 1_000_000, vision: true }],
  [/^(deepseek-v4|glm-5\.[23])/, { contextWindow: 1_000_000 }],
  [/^(qw|deepseek-|kimi-|glm-)/, { contextWindow: 128_000 }],
  [/^gpt-[5-9]/, { contextWindow: 272_000, vision: true }],
  [/^claude-(opus|sonnet|fable)-[5-9]/, { contextWindow: 1_000_000, maxOutput: 64_000, vision: true }],
  [/^claude-/, { contextWindow: 200_000, vision: true }],
  [/vision|llava|pixtral|-vl\b/, { vision: true }],
];

/** A gateway's prefix, as in `qwen/qwen-plus`, is ignored. A dated release that is not listed is like its model. */
export function familyOf(name: string): Family | undefined {
  const bare = name.slice(name.lastIndexOf("/") + 1).toLowerCase();
  const undated = bare.replace(/(-(latest|\d{4}-?\d\d-?\d\d))?(:\w+)?$/, "");
  return listed(bare) ?? listed(undated) ?? estimates.find(([names]) => names.test(bare))?.[1];
}

/** Providers write one version as `4.5` or `4-5`. */
function listed(name: string): Family | undefined {
  const spellings = [name, name.replaceAll(".", "-")];
  const row = catalogue.find(([id]) => spellings.includes(id));
  return row && { contextWindow: row[1], maxOutput: row[2], vision: row[3] };
}
