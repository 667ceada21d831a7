import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { z } from "zod";
import { UsageError } from "../base/errors.js";

interface Schema {
  [keyword: string]: unknown;
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema | Schema[];
  prefixItems?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  $ref?: string;
}

const keptAsIs = ["type", "description", "enum", "default", "minItems", "maxItems"];
/** Writing references out can multiply a small schema without end. */
const maxNodes = 10_000;
/** Kimi refuses the whole request for one schema that is past these. */
const maxDepth = 30;
const maxEnumValues = 1000;

/**
 * A tool's input, from zod 4, zod 3 or JSON Schema, as the compact JSON Schema that every provider takes: no
 * references, unions or exclusive bounds. It only guides the model; the tool's own schema still checks each call.
 */
export function flatSchema(schema: object): Record<string, unknown> {
  const root = (
    schema instanceof z.core.$ZodType
      ? z.toJSONSchema(schema, { io: "input", unrepresentable: "any" })
      : toJsonSchema(schema)
  ) as Schema;
  let nodes = 0;

  function flatten(node: Schema, open: string[]): Schema {
    if (++nodes > maxNodes) throw new UsageError(`A tool's schema has over ${maxNodes} parts once written out.`);
    const { $ref, allOf = [], oneOf, anyOf = oneOf } = node;
    const inner = (child: Schema): Schema => flatten(child, open);
    const parts = allOf.map(inner);
    if ($ref) parts.push(open.includes($ref) ? { type: "object" } : flatten(lookUp(root, $ref), [...open, $ref]));
    if (anyOf) parts.push(either(anyOf.map(inner)));
    return [...parts, ownKeywords(node, inner)].reduce(both);
  }

  return consistent({ properties: {}, ...flatten(root, ["#"]), type: "object" }, 1);
}

/** Kimi demands that `enum` and `required` agree with the rest of their schema, which JSON Schema does not. */
function consistent({ enum: values = [], required = [], ...rest }: Schema, depth: number): Schema {
  const { properties, items, additionalProperties, ...schema } = rest;
  const inner = (child: unknown): Schema => consistent(child as Schema, depth + 1);
  const type = schema.type ?? (values.length > 0 ? typeOf(values[0]) : undefined);
  if (type) schema.type = type;
  const allowed = values.filter((value) => (type === "integer" ? Number.isInteger(value) : typeOf(value) === type));
  if (allowed.length > 0 && allowed.length <= maxEnumValues) schema.enum = allowed;
  if (type === "array") schema.items = depth < maxDepth ? inner(items ?? {}) : {};
  if (type !== "object" || depth >= maxDepth) return schema;

  if (properties) {
    schema.properties = Object.fromEntries(Object.entries(properties).map(([name, child]) => [name, inner(child)]));
  }
  const defined = [...new Set(required)].filter((name) => Object.hasOwn(properties ?? {}, name));
  if (defined.length > 0) schema.required = defined;
  if (additionalProperties) schema.additionalProperties = inner(additionalProperties);
  return schema;
}

function typeOf(value: unknown): string {
  return Array.isArray(value) ? "array" : typeof value;
}

function ownKeywords(node: Schema, inner: (child: Schema) => Schema): Schema {
  const flat: Schema = Object.fromEntries(Object.entries(node).filter(([keyword]) => keptAsIs.includes(keyword)));
  if (Array.isArray(node.type)) flat.type = node.type.find((type) => type !== "null");
  if (node.const !== undefined) flat.enum = [node.const];
  if (!flat.type && (node.properties || node.items)) flat.type = node.properties ? "object" : "array";
  if (flat.enum?.length && flat.enum.every((value) => value === null)) flat.type ??= "null";
  if (flat.enum) flat.enum = flat.enum.filter((value) => value !== null);
  if (flat.default === null) delete flat.default;
  if (node.properties) {
    flat.properties = Object.fromEntries(Object.entries(node.properties).map(([name, child]) => [name, inner(child)]));
  }
  if (node.required?.length) flat.required = node.required;
  if (flat.type === "array") flat.items = either([node.prefixItems ?? [], node.items ?? []].flat(2).map(inner));
  const values = node.additionalProperties ? inner(node.additionalProperties as Schema) : {};
  if (values.type) flat.additionalProperties = values;

  const step = flat.type === "integer" ? 1 : 0;
  const minimum = typeof node.exclusiveMinimum === "number" ? node.exclusiveMinimum + step : node.minimum;
  const maximum = typeof node.exclusiveMaximum === "number" ? node.exclusiveMaximum - step : node.maximum;
  for (const [keyword, bound] of Object.entries({ minimum, maximum })) {
    if (typeof bound === "number" && Math.abs(bound) < Number.MAX_SAFE_INTEGER) flat[keyword] = bound;
  }
  return flat;
}

function both(first: Schema, second: Schema): Schema {
  const merged = { ...first, ...second };
  if (first.properties) merged.properties = { ...first.properties, ...second.properties };
  if (first.required) merged.required = [...new Set([...first.required, ...(second.required ?? [])])];
  return merged;
}

/** One schema for a union: its first type, with the values or properties of every choice of that type. */
function either(union: Schema[]): Schema {
  const first = union.find(({ type }) => type !== "null") ?? {};
  const choices = union.filter(({ type }) => type === first.type);
  const { enum: values, required = [], ...merged } = first;
  if (values && choices.every((choice) => choice.enum)) {
    merged.enum = [...new Set(choices.flatMap((choice) => choice.enum))];
  }
  const names = new Set(choices.flatMap(({ properties = {} }) => Object.keys(properties)));
  const choicesOf = (name: string): Schema[] =>
    choices.map(({ properties }) => properties?.[name]).filter((child) => child !== undefined);
  if (names.size > 0) merged.properties = Object.fromEntries([...names].map((name) => [name, either(choicesOf(name))]));
  const always = required.filter((name) => choices.every((choice) => choice.required?.includes(name)));
  return always.length > 0 ? { ...merged, required: always } : merged;
}

function lookUp(root: Schema, reference: string): Schema {
  const path = reference.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return path.slice(1).reduce((node, key) => (node[key] ?? {}) as Schema, root);
}
