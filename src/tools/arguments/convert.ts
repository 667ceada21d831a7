import { isObject, mayBeRounded, parseJson } from "../../model/json.js";
import type { BuiltinTool } from "../builtin.js";
import { Expected } from "./schema.js";

type Args = Record<string, unknown>;

/** What models write for "not set" when they fill in every argument. */
const BLANKS: unknown[] = [null, "", 0, false];

/**
 * The arguments in the form that the tool takes, where nothing is lost on the way: `"30"` for a number, a list in a
 * string, `null` for "not set". Whatever would need a guess stays as it is, to be refused. A second pass changes
 * nothing.
 */
export async function convertArguments(tool: BuiltinTool, given: Args): Promise<Args> {
  if (!tool.builtin) {
    const accepted = await tool.schema.safeParseAsync?.(structuredClone(given)).catch(() => undefined);
    return accepted?.success ? given : convertFields(tool, given, Expected.by(tool));
  }
  const args = convertFields(tool, given, Expected.by(tool));
  const { required } = Expected.by(tool).fieldsOf(args);
  const taken = argumentsOfAction(tool, args);
  const issues = (await tool.schema.safeParseAsync(args)).error?.issues ?? [];
  const refused = (name: string): boolean => issues.some(({ path }) => path[0] === name);
  const isUnset = (name: string, value: unknown): boolean =>
    BLANKS.includes(value) && !required.includes(name) && (refused(name) || taken?.includes(name) === false);
  return Object.fromEntries(Object.entries(args).filter(([name, value]) => !isUnset(name, value)));
}

/** For a tool with several actions, the arguments that the chosen one takes. */
export function argumentsOfAction({ actions = {} }: BuiltinTool, { action }: Args): string[] | undefined {
  const [, names] = Object.entries(actions).find(([name]) => name === action) ?? [];
  return names && ["action", ...names];
}

function convertFields(tool: BuiltinTool, object: Args, expected: Expected): Args {
  const { names, required, at } = expected.fieldsOf(object);
  function isUnset(name: string, value: unknown): boolean {
    if (required.includes(name)) return false;
    if (tool.builtin && value === "" && names?.includes(name)) return !tool.mayBeEmpty?.includes(name);
    if (tool.builtin && value === null) return true;
    if (at(name).fits(value)) return false;
    // To someone else's tool, a zero that it refuses may be far from the same as no value: think of a refund's amount.
    if (value === 0 || value === false) return tool.builtin === true;
    return value === null || value === "" || (isNullWord(value) && !at(name).takes("null"));
  }
  const present = Object.entries(object).filter(([name, value]) => !isUnset(name, value));
  return Object.fromEntries(present.map(([name, value]) => [name, convert(tool, value, at(name))]));
}

function convert(tool: BuiltinTool, given: unknown, expected: Expected): unknown {
  const value = expected.fits(given) ? given : [...readingsOf(tool, given), given].find((each) => expected.fits(each));
  if (value === undefined) return given;
  if (isObject(value)) return convertFields(tool, value, expected);
  if (Array.isArray(value)) {
    const { item } = expected;
    // A list of lists is not guessed from one value.
    if (value[0] === given && item.takes("array") && !item.fits(given)) return given;
    return value.map((each) => convert(tool, each, item));
  }
  if (typeof value !== "string") return value;
  const [word, ...others] = expected.words.filter((each) => each.toLowerCase() === value.trim().toLowerCase());
  return word !== undefined && others.length === 0 ? word : value;
}

/** Other forms of the same value. */
function* readingsOf(tool: BuiltinTool, value: unknown): Generator<unknown> {
  if (isObject(value)) yield [value];
  // Not a fraction: the version 1.10 has become 1.1 by now.
  if (tool.builtin && (Number.isSafeInteger(value) || typeof value === "boolean")) yield String(value);
  if (typeof value !== "string") return;
  const text = value.trim();
  const number = Number(text);
  const keepsDigits = String(number) === text.replace(/(\.\d*[1-9])0{1,20}$|\.0+$/, "$1");
  if (Number.isFinite(number) && keepsDigits && !mayBeRounded(number)) yield number;
  if (/^(true|false)$/i.test(text)) yield text.toLowerCase() === "true";
  if (isNullWord(text)) yield null;
  else if (/^[[{]/.test(text)) yield* jsonIn(text);
  // With a space or a comma in it, it could as well be several items.
  else if (/^[^\s,，、;；]+$/.test(value)) yield [value];
}

function isNullWord(value: unknown): boolean {
  return value === "null" || value === "None";
}

function jsonIn(text: string): unknown[] {
  try {
    const value = parseJson(text);
    return isObject(value) ? [value, [value]] : [value];
  } catch {
    return [];
  }
}
