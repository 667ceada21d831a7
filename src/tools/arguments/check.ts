import { isObject, mayBeRounded } from "../../model/json.js";
import type { BuiltinTool } from "../builtin.js";
import { ALIKE, nearest } from "../nearest.js";
import { argumentsOfAction } from "./convert.js";
import { Expected } from "./schema.js";

/** What models call our tools and arguments from habit, where the spelling gives no clue. Only ever used as a hint. */
const OTHER_NAMES: Record<string, RegExp> = {
  shell: /bash|terminal|exec|command|^(sh|cmd|run)$/i,
  command: /^(cmd|script)$/i,
  cwd: /dir|folder|^path$/i,
  path: /file|dir|folder/i,
  purpose: /description|reason|explanation/i,
  pattern: /query|regex/i,
  content: /^(text|data|body)$/i,
  text: /^(value|keys?|direction)$/i,
  into: /^(to|dest|target)/i,
};

/** The real names for a wrong one, the likeliest first. */
export function likeliest(wrong: string, names: string[], least = 0): string[] {
  const known = Object.entries(OTHER_NAMES).filter(([name, other]) => names.includes(name) && other.test(wrong));
  return [...new Set([...nearest(wrong, names), ...known.map(([name]) => name), ...nearest(wrong, names, least)])];
}

/** The arguments as the tool's schema parses them. Throws, in words for the model, if the call must not run. */
export async function checkArguments(tool: BuiltinTool, given: Record<string, unknown>): Promise<unknown> {
  const args = structuredClone(given);
  const problems = [...problemsIn(tool, args, Expected.by(tool), []), ...misplaced(tool, args)];
  if (problems.length === 0 && tool.parsesArguments) return args;
  const parsed = tool.parsesArguments ? undefined : await tool.schema.safeParseAsync(args);
  if (problems.length === 0 && parsed?.success) return parsed.data;
  for (const { code, path, message } of parsed?.error?.issues ?? []) {
    if (code !== "unrecognized_keys" || !tool.builtin) problems.push(`${path.join(".") || "arguments"}: ${message}`);
  }
  throw new Error(`Wrong arguments for ${tool.name}, so it did not run. ${problems.join("; ")}. Call it again.`);
}

/** What a schema would let through with a part of the meaning gone: a name that it drops, or a number's last digits. */
function* problemsIn(tool: BuiltinTool, value: unknown, expected: Expected, path: string[]): Generator<string> {
  if (Array.isArray(value)) {
    const { item } = expected;
    for (const [index, each] of value.entries()) yield* problemsIn(tool, each, item, [...path, String(index)]);
  } else if (isObject(value)) {
    const { names, at } = expected.fieldsOf(value);
    for (const [name, each] of Object.entries(value)) {
      if (tool.builtin && names && !names.includes(name)) {
        yield unknownName(name, path, (path.length === 0 && argumentsOfAction(tool, value)) || names);
      } else yield* problemsIn(tool, each, at(name), [...path, name]);
    }
  } else if (expected.takes("string")) {
    if (mayBeRounded(value)) yield `${path.join(".")}: so long a number may lose digits, so give it as a string`;
  } else if (
    mayBeRounded(value) ||
    (expected.takesNumber && /^\s*-?\d{16}/.test(String(value)) && !expected.fits(value))
  ) {
    yield `${path.join(".")}: so long a number would lose digits, and this tool does not take it as a string`;
  }
}

function unknownName(name: string, path: string[], names: string[]): string {
  const [best] = likeliest(name, names, ALIKE / 2);
  const choices = `${best ? `did you mean "${best}"? ` : ""}It takes ${names.join(", ") || "none"}`;
  return `There is no argument "${[...path, name].join(".")}" (${choices})`;
}

/** Arguments that belong to another of the tool's actions. */
function* misplaced(tool: BuiltinTool, args: Record<string, unknown>): Generator<string> {
  const taken = argumentsOfAction(tool, args);
  for (const name of Object.keys(args)) {
    const owners = Object.entries(tool.actions ?? {}).flatMap(([action, names]) =>
      names.includes(name) ? action : [],
    );
    if (!taken || taken.includes(name) || owners.length === 0) continue;
    const own = taken.slice(1).join(", ") || "nothing more";
    yield `The action ${args.action} does not take "${name}", which is for ${owners.join(", ")} (it takes ${own})`;
  }
}
