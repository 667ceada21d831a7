import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { z } from "zod";
import { isObject } from "../../model/json.js";
import type { BuiltinTool } from "../builtin.js";

/** The part of JSON Schema that says what form a value has. */
interface Schema {
  type?: string | string[];
  nullable?: boolean;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  prefixItems?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  $ref?: string;
}

const converted = new WeakMap<object, Schema>();

/** What a tool's schema takes at one place in its arguments. Where the schema is unclear, it takes anything. */
export class Expected {
  private readonly choices: Schema[];

  private constructor(
    schema: Schema | undefined,
    private readonly root: Schema,
  ) {
    this.choices = choicesOf(schema ?? {}, root, new Set());
  }

  static by({ schema, fullSchema }: BuiltinTool): Expected {
    const root = fullSchema ?? converted.get(schema) ?? jsonSchemaOf(schema);
    converted.set(schema, root);
    return new Expected(root, root);
  }

  takes(type: string): boolean {
    return this.choices.some(
      (choice) => !choice.type || [choice.type].flat().includes(type) || (type === "null" && choice.nullable),
    );
  }

  get takesNumber(): boolean {
    return this.takes("number") || this.takes("integer");
  }

  fits(value: unknown): boolean {
    if (typeof value === "number") return this.takesNumber;
    return this.takes(value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  }

  /** The only strings that it takes, where it lists them. */
  get words(): string[] {
    const lists = this.choices.filter(({ type }) => type !== "null").map((choice) => choice.enum);
    return lists.every(Boolean) ? lists.flat().filter((word) => typeof word === "string") : [];
  }

  get item(): Expected {
    const [only, ...others] = this.choices.filter(({ items }) => items);
    return new Expected(others.length > 0 || only?.prefixItems ? undefined : only?.items, this.root);
  }

  /** The fields of an object. `names` is missing where any name will do. */
  fieldsOf(value: Record<string, unknown>): { names?: string[]; required: string[]; at(name: string): Expected } {
    const objects = this.choices.filter(({ type }) => [type].flat().includes("object"));
    const tagged = ({ properties = {} }: Schema): boolean =>
      Object.entries(properties).every(([name, field]) => field.const === undefined || field.const === value[name]);
    const [only, ...others] = objects.length > 1 ? objects.filter(tagged) : objects;
    const { properties, required = [], additionalProperties: rest } = (others.length === 0 && only) || {};
    const fields = new Map(Object.entries(properties ?? {}));
    return {
      names: properties && !rest ? [...fields.keys()] : undefined,
      required,
      at: (name) => new Expected(fields.get(name) ?? (isObject(rest) ? rest : undefined), this.root),
    };
  }
}

function jsonSchemaOf(schema: object): Schema {
  if (!(schema instanceof z.core.$ZodType)) return toJsonSchema(schema) as Schema;
  return z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) as Schema;
}

/** A union's members, with references followed. */
function choicesOf(schema: Schema, root: Schema, seen: Set<string>): Schema[] {
  const { $ref, oneOf, anyOf = oneOf } = schema;
  if (!$ref) return anyOf && !schema.type ? anyOf.flatMap((choice) => choicesOf(choice, root, seen)) : [schema];
  if (seen.has($ref)) return [];
  const [, ...path] = $ref.split("/");
  const target = path.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), root);
  return choicesOf(isObject(target) ? target : {}, root, seen.add($ref));
}
