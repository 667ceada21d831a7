import { z } from "zod";

/** What a rule's pattern is matched against: a command, a path that is read, or one that is written. */
export type PatternKind = "command" | "read" | "write";

/** The names that take a pattern in a rule. Such a rule holds for every tool that touches that kind of thing. */
const PATTERN_NAMES: Record<PatternKind, [usual: string, ...others: string[]]> = {
  command: ["shell"],
  read: ["read_file", "list_directory", "search_files"],
  write: ["write_file", "edit_file"],
};

/** `tool`, or `tool(pattern)`. */
export interface Rule {
  text: string;
  tool: string;
  pattern?: string;
  /** Set where it has a pattern. */
  kind?: PatternKind;
}

const RULE = /^([\w*-]+)\s*(?:[(（](.+)[)）])?$/s;

export function parseRule(text: string): Rule {
  const [, tool = "", pattern] = RULE.exec(text) ?? [];
  return {
    text,
    tool: tool.toLowerCase(),
    pattern: pattern?.trim(),
    kind: pattern?.trim() ? patternKindOf(tool) : undefined,
  };
}

/** The kind of pattern that this name takes in a rule, if it takes one. */
export function patternKindOf(name: string): PatternKind | undefined {
  return (["command", "read", "write"] as const).find((kind) => PATTERN_NAMES[kind].includes(name.toLowerCase()));
}

/** The text of a rule with a pattern. */
export function ruleText(kind: PatternKind, pattern: string): string {
  return `${PATTERN_NAMES[kind][0]}(${pattern})`;
}

const ruleSchema = z
  .string()
  .trim()
  .regex(RULE, { error: "A rule looks like shell(git status *) or write_file(~/Desktop/**)", abort: true })
  .refine((text) => {
    const { tool, pattern } = parseRule(text);
    return pattern === undefined || patternKindOf(tool) !== undefined;
  }, "Only shell and the file tools take a pattern. Name any other tool alone");

const list = z.preprocess((rules) => [rules ?? []].flat(), z.array(ruleSchema).max(10_000));

export const rulesSchema = z.preprocess((rules) => rules ?? {}, z.strictObject({ allow: list, ask: list, deny: list }));

export type RuleLists = z.infer<typeof rulesSchema>;
