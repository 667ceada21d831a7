import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ApprovalMode } from "./approval/policy.js";
import { remotesOf } from "./config/a2a.js";
import { UsageError } from "./config/errors.js";
import { existingFolder } from "./config/paths.js";
import type { Settings } from "./config/settings.js";
import type { Hook } from "./hooks/hook.js";
import { memory } from "./hooks/memory.js";
import { fileSender } from "./hooks/send-file.js";
import { codeSkill, type SkillDefinition } from "./hooks/skills/define.js";
import { READ_SKILL, skillSystem } from "./hooks/skills/index.js";
import { installTools } from "./hooks/skills/install.js";
import { mcpSkills } from "./hooks/skills/mcp.js";
import { createCatalog } from "./skills/catalog.js";
import type { Store } from "./store/store.js";
import { type Boundary, createBoundary } from "./tools/boundary.js";
import { browserTools } from "./tools/browser/index.js";
import type { BuiltinTool } from "./tools/builtin.js";
import { fileTools } from "./tools/files/index.js";
import { moveTools } from "./tools/files/move.js";
import { adoptTool } from "./tools/langchain.js";
import { pythonTool } from "./tools/python/index.js";
import { remoteTool } from "./tools/remote/tool.js";
import { createSandbox } from "./tools/sandbox/index.js";
import { scheduleTools } from "./tools/schedules.js";
import { searchThreadsTool } from "./tools/search-threads.js";
import { shellTools } from "./tools/shell/index.js";
import type { Tool } from "./tools/tool.js";

export interface ToolOptions {
  /** Added to the built-in ones, and replacing any of the same name. A LangChain tool always asks. */
  tools?: (Tool | StructuredToolInterface)[];
  /** The names of the built-in tools to keep. Defaults to all. */
  builtinTools?: string[];
  /** Skills in code, and folders of skills. They win over those found, and work without the built-in `read_skill`. */
  skills?: (SkillDefinition | string)[];
}

/** What an agent can work with. */
export interface Toolbox {
  tools: BuiltinTool[];
  /** Those that bring skills, and the tools that come with them. */
  hooks: Hook[];
  boundary: Boundary;
  /** The names of the built-in tools that can reach beyond a workspace. */
  reaching: string[];
  /** Ends jobs, the browser and servers. */
  close(): Promise<unknown>;
}

/** The part of `createAgent` that lists the built-in tools. `more` are built-in ones from the layers above. */
export async function createToolbox(
  options: ToolOptions & { approval: ApprovalMode },
  settings: Settings,
  secrets: string[],
  { more, store }: { more: BuiltinTool[]; store: () => Store },
): Promise<Toolbox> {
  const { home, say, config, env } = settings;
  const chosen = options.skills ?? [];
  const folders = await Promise.all(chosen.filter((skill) => typeof skill === "string").map(existingFolder));
  const discover = options.builtinTools?.includes(READ_SKILL) ?? true;
  const catalog = createCatalog(say, { folders, discover });
  const boundary = createBoundary({ home, skillFolders: catalog.folders });

  const sandbox =
    options.approval === "sandboxed"
      ? createSandbox({ home, say, boundary, skillFolders: catalog.folders, settings: config.sandbox })
      : undefined;
  const shell = shellTools({ home, say, secrets, sandbox });
  const python = pythonTool({ home, say, secrets, sandbox });
  const browser = browserTools({ home, say, secrets, boundary, settings: config.browser });
  const remotes = remotesOf(config.agents, env).map((remote) => remoteTool(remote, settings));
  const builtins = [...fileTools({ boundary, say }), ...shell.tools, python, ...browser.tools, ...more, ...remotes];
  const moving = moveTools({ boundary, say });
  const installing = installTools({ home, say, secrets, env });
  const [remembering, sending] = [memory(home, store, say), fileSender({ boundary, say }, store)];
  const recalling = [remembering.tool, searchThreadsTool(store)];
  const scheduling = scheduleTools(store, say);
  const reaching = [...builtins, ...moving, ...installing, sending.tool];
  requireKnown(options.builtinTools, [...reaching, { name: READ_SKILL }, ...recalling, ...scheduling]);

  const added = (options.tools ?? []).map(adoptTool);
  const stranger = added.find(({ delegates }) => delegates && delegates.home !== home);
  if (stranger) throw new UsageError(`The agent behind "${stranger.name}" must have this agent's home.`);
  const kept = (tools: BuiltinTool[]): BuiltinTool[] =>
    tools.filter(
      ({ name }) => (options.builtinTools?.includes(name) ?? true) && !added.some((own) => own.name === name),
    );

  const mcp = mcpSkills(settings, secrets);
  const defined = chosen.filter((skill) => typeof skill !== "string").map(codeSkill);
  const given = discover ? [...defined, ...mcp.skills] : defined;
  const bound = {
    "file-organizer": kept(moving),
    "find-skills": kept(installing),
    memory: kept(recalling),
    schedules: kept(scheduling),
  };
  const skills = discover || chosen.length > 0 ? [skillSystem({ catalog, boundary, given, bound })] : [];
  return {
    tools: [...kept(builtins), ...skills.map(({ tool }) => tool), ...added],
    hooks: [...skills, ...[remembering, sending].filter(({ tool }) => kept([tool]).length > 0)].map(({ hook }) => hook),
    reaching: reaching.map(({ name }) => name),
    boundary,
    close: () => Promise.all([shell.close(), browser.close(), mcp.close()]),
  };
}

function requireKnown(names: string[] | undefined, builtins: { name: string }[]): void {
  const known = builtins.map((tool) => tool.name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`There is no built-in tool "${unknown}". There are: ${known.join(", ")}.`);
}
