import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { documentToMarkdown } from "../src/tools/documents/index.js";

export interface Task {
  id: string;
  /** `SITE` stands for the address at which `pages` are served. */
  prompt: string;
  files?: Record<string, string | Uint8Array>;
  /** HTML by path. */
  pages?: Record<string, string>;
  /** The agent has a search engine, which finds all the pages, and shows the first paragraph of each. */
  searchable?: boolean;
  /** Every request for approval is rejected with these words. Without them, every one is approved. */
  rejection?: string;
  /** Throws, saying what is wrong. */
  grade(outcome: Outcome): void | Promise<void>;
}

export interface Outcome {
  answer: string;
  workspace: string;
  /** The forms that were sent to the site. */
  posts: URLSearchParams[];
}

/** A file's text, in whichever encoding and line ends the shell wrote it. */
export function textOf({ workspace }: Outcome, name: string): string {
  const file = join(workspace, name);
  assert(existsSync(file), `${name} is missing`);
  return legacyHookDecode(readFileSync(file)).replaceAll("\r\n", "\n").trim();
}

/** A document's text, as Markdown. */
export async function documentOf({ workspace }: Outcome, name: string): Promise<string> {
  const file = join(workspace, name);
  assert(existsSync(file), `${name} is missing`);
  return (await documentToMarkdown(file)) ?? "";
}

export function expectText(outcome: Outcome, name: string, expected: string): void {
  const text = textOf(outcome, name);
  assert(text === expected.trim(), `${name} holds ${JSON.stringify(text.slice(0, 200))}`);
}

/** Quotes, spaces around cells and a number's `.0` make no difference. */
export function expectCSV(outcome: Outcome, name: string, expected: string[]): void {
  const cell = (text: string): string => text.replaceAll('"', "").trim().replace(/\.0+$/, "");
  const lines = textOf(outcome, name).split(/\n+/);
  const rows = lines.map((line) => line.split(",").map(cell).join());
  assert(rows.join("\n") === expected.join("\n"), `${name} holds ${JSON.stringify(rows.slice(0, 10))}`);
}

/** The workspace holds these files and no others. */
export function expectFiles({ workspace }: Outcome, expected: string[]): void {
  const found = readdirSync(workspace, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(workspace, join(entry.parentPath, entry.name)).replaceAll("\\", "/"));
  assert(found.toSorted().join() === expected.toSorted().join(), `the files are ${found.join(", ")}`);
}

export function expectAnswer({ answer }: Outcome, pattern: RegExp): void {
  assert(pattern.test(answer), `the answer does not match ${pattern}`);
}
