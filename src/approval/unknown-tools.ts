import type { Say } from "../base/text.js";
import { SKILL_PREFIX, toolPrefixOf } from "../tools/mcp/names.js";
import { nearest } from "../tools/nearest.js";
import type { Rules } from "./rulebook.js";

/** Gives a warning for each rule that can never apply, because it names a tool that does not exist. */
export type RuleCheck = (rules: Rules) => string[];

/** `tools` is undefined where they cannot all be known. An MCP server is not asked, so any tool of its name passes. */
export function unknownToolCheck(tools: string[] | undefined, mcpServers: string[], say: Say): RuleCheck {
  if (!tools) return () => [];
  const prefixes = mcpServers.flatMap((server) => toolPrefixOf(SKILL_PREFIX + server) ?? []);
  const exists = (tool: string): boolean =>
    tools.some((name) => name.toLowerCase() === tool) || prefixes.some((each) => tool.startsWith(each.toLowerCase()));

  function adviceFor(tool: string): string {
    const [, , ofServer = "*"] = tool.split("__");
    const [likeliest] = nearest(tool, [...(tools ?? []), ...prefixes.map((prefix) => prefix + ofServer)]);
    if (likeliest) return say(`Did you mean ${likeliest}?`, `是不是想写 ${likeliest}？`);
    return say(`The tools are: ${tools?.join(", ")}.`, `现有的工具：${tools?.join("、")}。`);
  }

  return (rules) =>
    Object.entries(rules).flatMap(([list, each]) =>
      each
        // The settings refuse a pattern on any name that does not take one.
        .filter(({ tool, pattern }) => pattern === undefined && !tool.includes("*") && !exists(tool))
        .map(({ text, tool }) =>
          say(
            `The rule "${list}: ${text}" does nothing, because there is no such tool. ${adviceFor(tool)}`,
            `规则“${list}: ${text}”不起作用，因为没有这个工具。${adviceFor(tool)}`,
          ),
        ),
    );
}
