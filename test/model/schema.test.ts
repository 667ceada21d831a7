import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { flatSchema } from "../../src/model/schema.js";

test.each([
  ["zod 4", z],
  ["zod 3", z3 as unknown as typeof z],
])("%s gives a compact schema of the input side", (_, zod) => {
  const schema = zod.object({
    path: zod.string().transform(Number).describe("Where"),
    limit: zod.number().int().positive().default(5),
    note: zod.string().nullable().optional(),
    mode: zod.union([zod.literal("a"), zod.literal("b")]),
    env: zod.record(zod.string(), zod.string()).optional(),
    anyOf: zod.array(zod.email?.() ?? zod.string().email()).optional(),
  });
  expect(flatSchema(schema)).toEqual({
    type: "object",
    properties: {
      path: { type: "string", description: "Where" },
      limit: { type: "integer", minimum: 1, default: 5 },
      note: { type: "string" },
      mode: { type: "string", enum: ["a", "b"] },
      env: { type: "object", additionalProperties: { type: "string" } },
      anyOf: { type: "array", items: { type: "string" } },
    },
    required: ["path", "mode"],
  });
});

test("a union of objects becomes one object", () => {
  const schema = z.discriminatedUnion("action", [
    z.object({ action: z.literal("list") }),
    z.object({ action: z.literal("stop"), id: z.string() }),
  ]);
  expect(flatSchema(schema)).toEqual({
    type: "object",
    properties: { action: { type: "string", enum: ["list", "stop"] }, id: { type: "string" } },
    required: ["action"],
  });
});

test("references are written out, and one to itself stops", () => {
  const schema = {
    $defs: { node: { type: "object", title: "Node", properties: { next: { $ref: "#/$defs/node" } } } },
    properties: { tree: { allOf: [{ $ref: "#/$defs/node" }], description: "A tree" }, anything: true },
  };
  expect(flatSchema(schema).properties).toEqual({
    tree: { type: "object", description: "A tree", properties: { next: { type: "object" } } },
    anything: {},
  });
});

test("references that multiply without end are refused", () => {
  const level = (n: number) => ({ properties: { a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } } });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, level(n)]));
  expect(() => flatSchema({ $defs, $ref: "#/$defs/0" })).toThrow("over 10000 parts");
});

test.each<[string, object, object]>([
  ["a bare enum is typed", { enum: ["a", "b"] }, { type: "string", enum: ["a", "b"] }],
  ["a bare const is typed", { const: 1.5 }, { type: "number", enum: [1.5] }],
  ["an enum has values of its type alone", { enum: [true, "auto"] }, { type: "boolean", enum: [true] }],
  ["an enum is never empty", { type: ["string", "null"], enum: [null] }, { type: "string" }],
  ["a null does not hide a choice", { anyOf: [{ const: null }, { const: "a" }] }, { type: "string", enum: ["a"] }],
  ["a huge enum is left out", { enum: Array.from({ length: 1001 }, (_, n) => n) }, { type: "number" }],
  [
    "required names each property once, and no other",
    { properties: { a: {} }, required: ["a", "a", "toString"] },
    { type: "object", properties: { a: {} }, required: ["a"] },
  ],
  ["required needs properties", { type: "object", required: ["a"] }, { type: "object" }],
  ["required needs an object", { type: "string", required: ["a"] }, { type: "string" }],
  ["items follow the same rules", { items: { const: "a" } }, { type: "array", items: { type: "string", enum: ["a"] } }],
])("as Kimi demands, %s", (_, given, expected) => {
  expect(flatSchema({ type: "object", properties: { value: given } }).properties).toEqual({ value: expected });
});

test("nesting stops at the depth that Kimi takes", () => {
  const nested = (depth: number): object => ({
    type: "object",
    ...(depth > 1 && { properties: { a: nested(depth - 1) } }),
  });
  expect(flatSchema(nested(40))).toEqual(nested(30));
});
