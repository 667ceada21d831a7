import { readFileSync, statSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Say } from "../base/text.js";

const MAX_FILE_BYTES = 1e6;
const MAX_FRONT_MATTER = 64_000;
const MAX_NAME = 200;

/** A field that we read, with the indented lines that continue it. */
const FIELD = /^(name|description|allowed-tools|compatibility|license)[ \t]*[:：]([^\n]*(?:\n+[ \t][^\n]*)*)/gm;
/** A value written as a quoted string, a block or a list, which YAML reads as its author meant. */
const EXPLICIT_YAML =
  /^(?:(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[.*\])(?:\s+#.*)?$|[|>][+\-\d]*[ \t]*(?:#[^\n]*)?\n|- |$)/s;

/** What a SKILL.md says. */
export interface SkillFile {
  name: string;
  description: string;
  /** Shown to people. It never grants anything. */
  allowedTools: string[];
  body: string;
  /** The line that the body starts on, from 1. */
  bodyLine: number;
  /** The front matter as we read it, leniently. */
  fields: Record<string, unknown>;
  /** The front matter as a strict YAML reader sees it, or undefined if that would refuse it. */
  strictFields(): Record<string, unknown> | undefined;
}

export async function readSkillFile(path: string, folderName: string, say: Say): Promise<SkillFile> {
  // Synchronous, as the first step may read a thousand of these.
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) {
    throw new Error(say("It must be an ordinary file of at most 1 MB.", "它必须是不超过 1 MB 的普通文件。"));
  }
  return parseSkillFile(readFileSync(path), folderName, say);
}

export function decodeSkillFile(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, "\n");
}

/** Reads a SKILL.md as people really write them. The error says why one cannot be used. */
export async function parseSkillFile(bytes: Uint8Array, folderName: string, say: Say): Promise<SkillFile> {
  const text = decodeSkillFile(bytes);
  const head = /^\s*---[ \t]*(?:ya?ml)?\n((?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/.exec(text.slice(0, MAX_FRONT_MATTER));
  if (!head) {
    throw new Error(
      say(
        "It must be UTF-8 text that starts with YAML front matter, of at most 64 kB, between two --- lines.",
        "文件须为 UTF-8 文本，并以两行 --- 之间的 YAML 头部（不超过 64 kB）开头。",
      ),
    );
  }
  const [whole, yaml = ""] = head;
  const parse = await yamlReader();
  let fields: Record<string, unknown>;
  try {
    fields = parse(quotePlainValues(yaml));
  } catch (error) {
    const { reason, mark } = error as { reason?: string; mark?: { line: number } };
    const line = (mark?.line ?? 0) + 1;
    throw new Error(say(`Line ${line} is not valid YAML: ${reason}.`, `第 ${line} 行不是有效的 YAML：${reason}。`));
  }

  const name = lineOf(fields.name) || folderName;
  const description = lineOf(fields.description);
  if (!description) throw new Error(say("Its front matter has no description.", "头部缺少 description。"));
  if (name.length > MAX_NAME) throw new Error(say("Its name is over 200 characters.", "name 超过了 200 个字符。"));
  if ((name + description).includes("\ufffd")) {
    throw new Error(say("It is not valid UTF-8. Save it as UTF-8.", "文件不是有效的 UTF-8，请另存为 UTF-8。"));
  }
  return {
    name,
    description,
    allowedTools: toolsIn(fields["allowed-tools"]),
    body: text.slice(whole.length),
    bodyLine: whole.split("\n").length,
    fields,
    strictFields() {
      try {
        return parse(yaml);
      } catch {
        return undefined;
      }
    },
  };
}

async function yamlReader(): Promise<(yaml: string) => Record<string, unknown>> {
  const { default: matter } = await import("gray-matter");
  function refuse(): never {
    throw new Error("Front matter is never evaluated.");
  }
  // Given options, gray-matter leaves out its cache, where a file that failed once would come back empty.
  return (yaml) => ({ ...matter(`---\n${yaml}---\n`, { engines: { javascript: refuse } }).data });
}

/**
 * Quotes plain values, keeping line numbers. Otherwise YAML would refuse `Tidy files: by date`, make a number of `007`
 * and cut `Fixes #12` short.
 */
function quotePlainValues(yaml: string): string {
  return yaml.replace(FIELD, (_, key: string, value: string) => {
    const plain = value.replace(key === "description" ? /^[ \t]*#[ \t].*/gm : /(?<=\s)#.*/g, "").trim();
    // A description such as `[Beta] Tidies files [fast]` is no list.
    const explicit = EXPLICIT_YAML.test(value.trim()) && !(key === "description" && plain.startsWith("["));
    if (explicit || !plain || plain.startsWith("- ")) return `${key}: ${value}`;
    return `${key}: ${JSON.stringify(plain)}${value.replace(/[^\n]/g, "")}`;
  });
}

function lineOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).replace(/\s+/g, " ").trim() : "";
}

/** Splits a list, or a string at commas and spaces, but not at those inside `Bash(git add, git commit)`. */
function toolsIn(value: unknown): string[] {
  const text = (Array.isArray(value) ? value : [value]).map(lineOf).join(" ");
  return text.match(/(?:\([^()]*\)|[^\s,，])+/g) ?? [];
}
