import type { ToolSpec } from "../types.js";

/** The part of JSON Schema that `flatSchema` leaves. */
interface Schema {
  type?: string;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export const OPEN_TAG = "<tool_call>";
export const CLOSE_TAG = "</tool_call>";

const JSON_RULES = String.raw`string ::= "\"" ([^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,19})
number ::= integer ("." [0-9]{1,16})? ([eE] [-+]? [0-9]{1,3})?
boolean ::= "true" | "false"
array ::= "[" (value (", " value)*)? "]"
object ::= "{" (string ": " value (", " string ": " value)*)? "}"
value ::= string | number | boolean | array | object | "null"`;

/**
 * A GBNF grammar for one call of one of these tools, with arguments that fit its schema. A call has one spelling,
 * that of `callText`, so the next request repeats the tokens that the engine has already processed.
 */
export function callGrammar(tools: ToolSpec[]): string {
  const rules: string[] = [];
  /** Adds a rule and returns its name. */
  const rule = (body: string): string => `r${rules.push(`r${rules.length + 1} ::= ${body}`)}`;

  function ruleFor(schema: Schema): string {
    if (schema.enum?.length) return rule(schema.enum.map((value) => literal(spacedJson(value))).join(" | "));
    if (schema.properties) return objectOf(schema.properties, schema.required);
    if (schema.items) {
      const item = ruleFor(schema.items);
      return rule(`"[" (${item} (", " ${item})*)? "]"`);
    }
    return /^(string|integer|number|boolean|array|object)$/.exec(schema.type ?? "")?.[0] ?? "value";
  }

  /** The required properties, then any of the others, each at most once and in the schema's order. */
  function objectOf(properties: Record<string, Schema>, required: string[] = []): string {
    const pairs = Object.entries(properties).map(([name, schema]) => ({
      optional: !required.includes(name),
      text: `${literal(`${JSON.stringify(name)}: `)} ${ruleFor(schema)}`,
    }));
    const needed = pairs.filter(({ optional }) => !optional).map(({ text }) => text);
    let rest: string | undefined;
    for (const { text } of pairs.filter(({ optional }) => optional).reverse()) {
      rest = rule(rest ? `${text} (", " ${rest})? | ${rest}` : text);
    }
    const optional = rest ? `(${needed.length > 0 ? '", " ' : ""}${rest})?` : "";
    return rule(`"{" ${needed.join(' ", " ')} ${optional} "}"`);
  }

  const calls = tools.map(
    (tool) =>
      `${literal(`${JSON.stringify(tool.name)}, "arguments": `)} ${rule(formsOf(tool).map(ruleFor).join(" | "))}`,
  );
  return [
    `root ::= ${literal(`${OPEN_TAG}\n{"name": `)} (${calls.join(" | ")}) ${literal(`}\n${CLOSE_TAG}`)}`,
    ...rules,
    JSON_RULES,
  ].join("\n");
}

/** A schema for each way of calling the tool, since a small model otherwise mixes their arguments, again and again. */
function formsOf({ parameters, actions, oneOf }: ToolSpec): Schema[] {
  const { properties = {}, required = [] } = parameters as Schema;
  const without = (all: string[], taken: string[]): Schema["properties"] =>
    Object.fromEntries(Object.entries(properties).filter(([name]) => taken.includes(name) || !all.includes(name)));
  if (oneOf) return oneOf.map((name) => ({ properties: without(oneOf, [name]), required: [...required, name] }));
  if (!actions) return [parameters];
  return Object.entries(actions).map(([action, taken]) => ({
    properties: { ...without(Object.values(actions).flat(), taken), action: { enum: [action] } },
    required,
  }));
}

/** A call as the grammar makes the model write it. */
export function callText({ name, args }: { name: string; args: object }): string {
  return `${OPEN_TAG}\n${spacedJson({ name, arguments: args })}\n${CLOSE_TAG}`;
}

/** JSON on one line, with a space after each colon and comma, as in the data that models are trained on. */
export function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_break, comma) => (comma ? ", " : ""));
}

function literal(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
