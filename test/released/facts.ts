// What the release offers is written down as short facts, by subject. Facts may be added, but none may go missing.
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import yaml from "yaml";
import { recordFrom } from "./checkout.js";

export type Facts = Record<string, string[]>;

/** Expects every fact in `recorded/NAME.yaml` to be among those found. */
export function expectReleased(name: string, found: Facts) {
  const file = new URL(`recorded/${name}.yaml`, import.meta.url);
  if (recordFrom) {
    const brief = Object.entries(found).map(([subject, facts]) => [subject, withoutImplied(facts)]);
    const text = yaml.stringify(Object.fromEntries(brief), { lineWidth: 0 });
    writeFileSync(file, `# Recorded from the released commit. Do not edit: see ../README.md.\n${text}`);
  }
  const released: Facts = yaml.parse(readFileSync(file, "utf8"));
  const missing = Object.entries(released).flatMap(([subject, facts]) =>
    facts.filter((fact) => !found[subject]?.includes(fact)).map((fact) => `${subject}: ${fact}`),
  );
  expect(missing, "released, and now missing").toEqual([]);
}

/** That something is an object or an array goes without saying, where another fact names a part of it. */
function withoutImplied(facts: string[]) {
  const implied = (fact: string) => {
    const [, path] = /^(.+) is (object|array)$/.exec(fact) ?? [];
    return path && facts.some((other) => other.startsWith(`${path}.`) || other.startsWith(`${path}[`));
  };
  return [...new Set(facts)].filter((fact) => !implied(fact)).sort();
}

/** What is inside these belongs to LangGraph, to a provider or to one tool. */
const OPAQUE = /(\.(args|details|additional_kwargs|response_metadata|\w+_schema)|\[tool]\.artifact|nodes\[\w+]\.data)$/;
/** The graph's own state, which shows beside `messages`, and LangChain's labels for tracing. */
const PRIVATE = /^(requests|answers|hooks|tags|versions|ls_\w+|langgraph_(?!node)\w+)$/;
/** Keys that are ids. */
const ID = /[\da-f]{8}/;

/** The keys and types of a JSON value, such as `$.pending[].id is string`. Items of each `type` are told apart. */
export function shapeOf(value: unknown, path = "$"): string[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) {
    const tag = (item) => (typeof item?.type === "string" ? item.type : "");
    return [`${path} is array`, ...value.flatMap((item) => shapeOf(item, `${path}[${tag(item)}]`))];
  }
  if (value === null) return [`${path} is null`];
  if (typeof value !== "object") return [`${path} is ${typeof value}`];
  const entries = OPAQUE.test(path) ? [] : Object.entries(value).filter(([key]) => !PRIVATE.test(key));
  const inner = entries.flatMap(([key, each]) => shapeOf(each, `${path}.${ID.test(key) ? "*" : key}`));
  return [`${path} is object`, ...inner];
}
