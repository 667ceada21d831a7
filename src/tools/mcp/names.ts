import { createHash } from "node:crypto";

/** The longest tool name that every provider takes. */
const LONGEST = 64;
const LONGEST_SERVER = 24;

export const TOOL_PREFIX = "mcp__";

/** A server's name in tool names and paths. It has no `__`, so the rule `mcp__a__*` reaches no other server's tools. */
export function serverSlug(name: string): string {
  if (name.length <= LONGEST_SERVER && /^[a-z\d]+([_-][a-z\d]+)*$/i.test(name)) return name;
  return respelled(name, LONGEST_SERVER);
}

/** How the names of a server's tools begin. */
function serverPrefix(server: string): string {
  return `${TOOL_PREFIX}${serverSlug(server)}__`;
}

/** What the model and the user's rules call a tool. Rules ignore letter case, so that alone tells no two apart. */
export function toolName(server: string, tool: string, siblings: string[]): string {
  const prefix = serverPrefix(server);
  const room = LONGEST - prefix.length;
  const clashesInCase = siblings.some((other) => other !== tool && other.toLowerCase() === tool.toLowerCase());
  return prefix + (tool.length <= room && /^[\w-]+$/.test(tool) && !clashesInCase ? tool : respelled(tool, room));
}

export function fingerprint(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** The readable part of a name, and a hash of all of it, so that it is the same in every process. */
function respelled(name: string, length: number): string {
  const readable = name.replace(/[^a-z\d]+/gi, "_").slice(0, length - 7);
  return [...readable.split("_").filter(Boolean), fingerprint(name).slice(0, 6)].join("_");
}

/** Begins the name of a server's skill, so that it does not hide a folder skill about how to use that server. */
export const SKILL_PREFIX = "mcp:";

/** How the names of a skill's tools begin, if the skill is a server's. */
export function toolPrefixOf(skill: string): string | undefined {
  return skill.startsWith(SKILL_PREFIX) ? serverPrefix(skill.slice(SKILL_PREFIX.length)) : undefined;
}
