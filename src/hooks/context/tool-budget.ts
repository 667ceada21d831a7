import type { AIMessage, BaseMessage } from "@langchain/core/messages";
import type { Prompt, ToolSpec } from "../../model/types.js";
import { TOOL_PREFIX, toolPrefixOf } from "../../tools/mcp/names.js";
import { skillIn } from "../../tools/skills/read.js";
import { sizeOfPrompt, tokensIn } from "./tokens.js";

/** MCP tools' share of the tokens left after the system prompt and the other tools. The rest is for messages. */
const MCP_SHARE = 0.5;

/** What a request holds besides its messages. */
export type Preamble = Pick<Prompt, "system" | "tools">;

/**
 * Leaves out the MCP tools that would crowd the messages out of `room` tokens, if any would. Once read, a server's
 * tools stay on offer, so compacting messages would not help. They can still be called, as only their definitions go.
 */
export function withinToolBudget(
  { system, tools }: Preamble,
  stored: readonly BaseMessage[],
  room: number,
): Preamble | undefined {
  const mcp = tools.filter(({ name }) => name.startsWith(TOOL_PREFIX));
  if (mcp.length === 0) return undefined;
  const others = tools.filter((tool) => !mcp.includes(tool));
  let left = (room - sizeOfPrompt({ system, tools: others, messages: [] })) * MCP_SHARE;
  const leftOut = new Set<ToolSpec>();
  for (const tool of byNeed(mcp, stored)) {
    const size = tokensIn(JSON.stringify(tool));
    if (size <= left) left -= size;
    else leftOut.add(tool);
  }
  if (leftOut.size === 0) return undefined;
  const note = `There is room for the definitions of only ${mcp.length - leftOut.size} of the ${mcp.length} MCP tools. \
Call another by the name that its skill lists, and its definition is added if it fits.`;
  // In their first order, so that the request's prefix changes only when the choice does.
  return { system: `${system}\n\n${note}`, tools: tools.filter((tool) => !leftOut.has(tool)) };
}

/** Those that were called, the latest first, and then each server's, from the one that was read last. */
function byNeed(tools: ToolSpec[], stored: readonly BaseMessage[]): Set<ToolSpec> {
  const latest = stored.toReversed();
  const called = new Set(latest.flatMap((message) => (message as AIMessage).tool_calls ?? []).map(({ name }) => name));
  const prefixes = new Set(latest.flatMap((message) => toolPrefixOf(skillIn(message) ?? "") ?? []));
  return new Set([
    ...[...called].flatMap((each) => tools.filter(({ name }) => name === each)),
    ...[...prefixes].flatMap((prefix) => tools.filter(({ name }) => name.startsWith(prefix))),
    ...tools,
  ]);
}
