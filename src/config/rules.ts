import { z } from "zod";
import { parseHostPattern } from "./hosts.js";

/** What a rule's pattern is matched against: a command, a path that is read or written, or an address. */
export type PatternKind = "command" | "read" | "write" | "address";

/** The names that take a pattern in a rule. Such a rule holds for every tool that touches that kind of thing. */
const PATTERN_NAMES: Record<PatternKind, [usual: string, ...others: string[]]> = {
  command: ["shell"],
  read: ["read_file", "list_directory", "search_files"],
  write: ["write_file", "edit_file"],
  address: ["web_fetch"],
};

/** A rule against the browser is there to keep the model off the web, so it covers the other ways there too. */
const ALSO_COVERED = new Map([["browser", ["web_fetch", "web_search"]]]);

/** What may run unasked in the sandbox: all code, only Python, or commands that need nothing but to read. */
export const SANDBOX_USES = ["all", "python", "read-only"] as const;

export type SandboxUse = (typeof SANDBOX_USES)[number];

/** The allow rule that switches it on. */
export function sandboxRule(use: SandboxUse): string {
  return `sandbox(${use === "all" ? "*" : use})`;
}

/** The only rule that allows a payment. Whoever allows the browser, or every tool, has not thought of their money. */
const PAY_RULE = "browser(pay)";

/** `tool`, or `tool(pattern)`. */
export interface Rule {
  text: string;
  tool: string;
  pattern?: string;
  /** Set where it has a pattern. */
  kind?: PatternKind;
  /** Set where it is a `sandboxRule`. */
  sandbox?: SandboxUse;
  /** Set where it is the rule about paying. */
  pays?: boolean;
  /** Other tools that this ask or deny rule holds for, as no rule beside it names them. */
  covers?: string[];
  /** For an ask rule: the allow rules by host that stand beside it. */
  exceptions?: Rule[];
  /** It is the operator's, so a named user can add no exception to it. */
  imposed?: boolean;
}

const RULE = /^([\w*-]+)\s*(?:[(（](.+)[)）])?$/s;

export function parseRule(text: string): Rule {
  const [, tool = "", pattern] = RULE.exec(text) ?? [];
  const plain = `${tool}(${pattern?.trim()})`.toLowerCase();
  return {
    text,
    tool: tool.toLowerCase(),
    pattern: pattern?.trim(),
    kind: pattern?.trim() ? patternKindOf(tool) : undefined,
    sandbox: SANDBOX_USES.find((use) => sandboxRule(use) === plain),
    pays: plain === PAY_RULE,
  };
}

/** One person's rules, each with what the others mean for it. */
export function parseRules(lists: RuleLists): Record<keyof RuleLists, Rule[]> {
  const [allow, ask, deny] = [lists.allow.map(parseRule), lists.ask.map(parseRule), lists.deny.map(parseRule)];
  const named = new Set([...allow, ...ask, ...deny].flatMap(({ tool, pattern }) => (pattern ? [] : tool)));
  const widened = (rule: Rule): Rule => ({
    ...rule,
    covers: rule.pays ? [] : ALSO_COVERED.get(rule.tool)?.filter((tool) => !named.has(tool)),
  });
  const exceptions = allow.filter(({ kind }) => kind === "address");
  return { allow, ask: ask.map((rule) => ({ ...widened(rule), exceptions })), deny: deny.map(widened) };
}

/** The kind of pattern that this name takes in a rule, if it takes one. */
export function patternKindOf(name: string): PatternKind | undefined {
  return (["command", "read", "write", "address"] as const).find((kind) =>
    PATTERN_NAMES[kind].includes(name.toLowerCase()),
  );
}

/** Whether a rule holds for every call of this tool. */
export function namesTool({ tool, pattern, covers }: Rule, name: string): boolean {
  if (covers?.includes(name.toLowerCase())) return true;
  return pattern === undefined && new RegExp(`^${tool.replaceAll("*", ".*")}$`, "i").test(name);
}

/** The text of a rule with a pattern. */
export function ruleText(kind: PatternKind, pattern: string): string {
  return `${PATTERN_NAMES[kind][0]}(${pattern})`;
}

const ruleSchema = z
  .string()
  .trim()
  .regex(RULE, { error: "A rule looks like shell(git status *) or write_file(~/Desktop/**)", abort: true });

function whyNoPattern(tool: string): string {
  if (tool === "sandbox")
    return `The sandbox's rules go under allow, and are: ${SANDBOX_USES.map(sandboxRule).join(", ")}`;
  if (tool === "browser") return `The browser's rules are browser and ${PAY_RULE}. For a host, write web_fetch(HOST)`;
  return "Only shell and the file tools take a pattern, and web_fetch a host. Name any other tool alone";
}

function listOf(name: "allow" | "ask" | "deny"): z.ZodType<string[]> {
  const checked = ruleSchema.superRefine((text, context) => {
    const { tool, pattern, sandbox, pays } = parseRule(text);
    if (pattern !== undefined && patternKindOf(tool) === "address" && !parseHostPattern(pattern)) {
      return context.addIssue(
        "web_fetch takes a host with no path, such as example.com, *.example.com or localhost:3000",
      );
    }
    if (pattern === undefined || patternKindOf(tool) || pays || (sandbox && name === "allow")) return;
    context.addIssue(whyNoPattern(tool));
  });
  return z.preprocess((rules) => [rules ?? []].flat(), z.array(checked).max(10_000));
}

export const rulesSchema = z.preprocess(
  (rules) => rules ?? {},
  z.strictObject({ allow: listOf("allow"), ask: listOf("ask"), deny: listOf("deny") }),
);

export type RuleLists = z.infer<typeof rulesSchema>;
