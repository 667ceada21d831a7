import { hostCheckOf } from "../approval/addresses.js";
import type { Rulebook } from "../approval/rulebook.js";
import { remotesOf } from "../config/a2a.js";
import { loginTokens } from "../config/mcp.js";
import type { Settings } from "../config/settings.js";
import { contextWindow } from "../hooks/context/index.js";
import { tokenBudget } from "../hooks/limits.js";
import { loopBreaker, repeatedCalls } from "../hooks/loop-breaker.js";
import { memoryPrompt } from "../hooks/memory.js";
import { localTime, messageNotes } from "../hooks/notes.js";
import { type Mask, maskOf, redactSecrets } from "../hooks/redact.js";
import { filesTakenBack } from "../hooks/taken-back.js";
import { workspaceInstructions, workspaceListing } from "../hooks/workspace.js";
import type { Model } from "../model/types.js";
import type { Store } from "../store/store.js";
import type { Boundary } from "../tools/boundary.js";
import { browserTools } from "../tools/browser/index.js";
import { type DelegateOptions, delegateTool } from "../tools/delegate.js";
import { deleteFilesTool } from "../tools/files/delete.js";
import { fileTools } from "../tools/files/index.js";
import { moveFilesTool } from "../tools/files/move.js";
import { mcpSkills } from "../tools/mcp/index.js";
import { rememberTool } from "../tools/memory.js";
import { planTool } from "../tools/plan.js";
import { pythonTool } from "../tools/python/index.js";
import { remoteTool } from "../tools/remote/index.js";
import type { Sandbox } from "../tools/sandbox/index.js";
import { scheduleTools } from "../tools/schedules/index.js";
import { searchThreadsTool } from "../tools/search-threads.js";
import { sendFileTool } from "../tools/send-file.js";
import { shellTools } from "../tools/shell/index.js";
import type { Jobs } from "../tools/shell/jobs.js";
import { installTools } from "../tools/skills/install.js";
import { webTools } from "../tools/web/index.js";
import type { BuiltinFeature } from "./feature.js";

/** What the built-in features are made from. */
export interface FeatureContext extends Settings {
  /** The values of the keys that we hold. */
  secrets: string[];
  /** Hides those, and whatever the user's own `redact` hooks hide. */
  mask: Mask;
  store: Store;
  jobs: Jobs;
  model: Model;
  rulebook: Rulebook;
  boundary: Boundary;
  sandbox: Sandbox;
  /** Whether the agent's mode runs code unasked in the sandbox. */
  sandboxed: boolean;
  /** Gives a task to a copy of this agent. */
  runAgent: DelegateOptions["runAgent"];
}

/** Every built-in feature, a line each. Their tools are offered, and their hooks nested, in this order. */
export function builtinFeatures(context: FeatureContext): BuiltinFeature[] {
  const { home, config, env, say, secrets, mask, store, model, rulebook, boundary, sandbox, runAgent } = context;
  const hostCheck = hostCheckOf(rulebook);
  const redaction = redactSecrets(secrets, loginTokens(home));
  return [
    { tools: fileTools(context) },
    shellTools(context),
    { tools: [pythonTool(context)] },
    { close: sandbox.close },
    { tools: webTools({ ...context, hostCheck, account: model.account?.() }) },
    browserTools({ ...context, hostCheck, settings: config.browser }),
    { tools: [planTool()] },
    { tools: [delegateTool({ home, runAgent })] },
    { tools: remotesOf(config.agents, env).map((remote) => remoteTool(remote, context)) },
    { skills: [{ name: "file-organizer", tools: [moveFilesTool(context), deleteFilesTool(context)] }] },
    { skills: [{ name: "find-skills", tools: installTools({ ...context, hostCheck }) }] },
    { tools: [sendFileTool(context)] },
    { skills: [{ name: "memory", tools: [rememberTool(context)] }], hooks: [memoryPrompt(home)] },
    { skills: [{ name: "memory", tools: [searchThreadsTool(store)] }] },
    { skills: [{ name: "schedules", tools: scheduleTools(context) }] },
    mcpSkills(context, maskOf([redaction])),
    { hooks: [workspaceInstructions(boundary, say)] },
    { hooks: [tokenBudget(config.spending.tokensPerTurn, say)] },
    { hooks: [loopBreaker(say)] },
    { hooks: [messageNotes([localTime, workspaceListing(boundary, rulebook), repeatedCalls, filesTakenBack], mask)] },
    // After every hook that adds to a request, so that it measures what is really sent.
    { hooks: [contextWindow(model, say)] },
    { hooks: [redaction] },
  ];
}
