import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { APPROVAL_MODES, type ApprovalMode, createJudge, hiddenIn } from "./approval/policy.js";
import { Rulebook } from "./approval/rulebook.js";
import { postgresOf } from "./config/cluster.js";
import { UsageError } from "./config/errors.js";
import { absolutePath, existingFolder } from "./config/paths.js";
import { loadSettings, type ModelSettings, secretsOf } from "./config/settings.js";
import { delegateTool } from "./graph/delegate.js";
import { type AgentGraph, buildGraph } from "./graph/graph.js";
import { instructionsFor, SUB_AGENT_ROLE } from "./graph/instructions.js";
import { toolSpecs } from "./graph/specs.js";
import type { Parts } from "./graph/step.js";
import { contextKeeper } from "./hooks/context/index.js";
import type { Hook } from "./hooks/hook.js";
import { localTime, messageNotes } from "./hooks/notes.js";
import { maskOf, redactSecrets } from "./hooks/redact.js";
import { loopBreaker, repeatedCalls } from "./hooks/spending/breaker.js";
import { tokenBudget } from "./hooks/spending/budget.js";
import { openTelemetry } from "./hooks/telemetry/index.js";
import { workspaceInstructions } from "./hooks/workspace-instructions.js";
import { workspaceListing } from "./hooks/workspace-listing.js";
import { createModel } from "./model/ask.js";
import type { Model } from "./model/types.js";
import { withModules } from "./modules.js";
import { type Agent, agentOf } from "./runs/agent.js";
import { openStore, type Store } from "./store/store.js";
import { createToolbox, type ToolOptions } from "./toolbox.js";

export interface AgentOptions extends ToolOptions {
  /** Names the graph, and is the `agent` of its events. */
  name?: string;
  /** Replaces the butler's role. The facts about the computer and the safety rules stay. */
  systemPrompt?: string;
  /** Where new threads work. Defaults to the current folder. */
  workspace?: string;
  /** Holds settings, threads and snapshots. Defaults to `CLAWGRAPH_HOME`, or `~/.clawgraph`. */
  home?: string;
  model?: BaseChatModel | ModelSettings;
  hooks?: Hook[];
  checkpointer?: BaseCheckpointSaver;
  /** Model calls per turn; the last one is spent on a summary. Defaults to 100. */
  maxSteps?: number;
  /** `"sandboxed"` runs code unasked in a sandbox, and `"auto"` approves whatever would ask. Defaults to `"ask"`. */
  approval?: ApprovalMode;
}

/** Makes a butler. Every option has a default, from the environment and the home's `config.yaml`. */
export function createAgent(options: AgentOptions = {}): Promise<Agent> {
  return assembleAgent(options);
}

/** `createAgent` for our own front ends, which may switch `metrics` on whatever the settings say, or lend a model. */
export async function assembleAgent(
  given: AgentOptions,
  { metrics = false, model: lent }: { metrics?: boolean; model?: Model } = {},
): Promise<Agent> {
  const settings = await loadSettings(given.home && absolutePath(given.home));
  const options = await withModules(given, settings);
  const { home, say, config } = settings;
  const {
    name = "clawgraph",
    approval = config.sandbox.required ? "sandboxed" : config.approval,
    maxSteps = config.maxSteps,
  } = options;
  if (!APPROVAL_MODES.includes(approval)) throw new UsageError(`approval is one of: ${APPROVAL_MODES.join(", ")}.`);
  if (!(maxSteps >= 1)) throw new UsageError("maxSteps is at least 1.");
  const workspace = await existingFolder(options.workspace ?? ".");
  const secrets = secretsOf(settings).concat((options.model as ModelSettings | undefined)?.apiKey ?? []);

  const description = "Hand a large, self-contained task to a sub-agent with a fresh context.";
  const delegate = delegateTool({ name: "delegate", description, home }, subAgent);
  const toolbox = await createToolbox({ ...options, approval }, settings, secrets, {
    more: [delegate],
    store: () => store,
  });
  const model = lent ?? createModel(options.model, settings);
  const hooks: Hook[] = [
    ...(options.hooks ?? []),
    ...toolbox.hooks,
    workspaceInstructions(toolbox.boundary, say),
    tokenBudget(config.spending.tokensPerTurn, say),
    loopBreaker(say),
    messageNotes(
      [localTime, workspaceListing(toolbox.boundary, (row) => hiddenIn(rulebook, row)), repeatedCalls],
      (text) => maskOf(hooks)(text),
    ),
    // After every hook that adds to a request, so that it measures what is really sent.
    contextKeeper(model, say),
    redactSecrets(secrets),
  ];
  const telemetry = await openTelemetry(settings, hooks, metrics);
  const store: Store = await openStore(home, toolbox.boundary.leavesOut, postgresOf(settings.env, config.cluster));
  const rulebook = new Rulebook(store);
  const saver = options.checkpointer ?? store.saver;

  const confined = config.sandbox.required ? toolbox.reaching : [];
  const parts: Parts = {
    name,
    workspace,
    instructions: instructionsFor(options.systemPrompt),
    ask: model.ask,
    tools: toolbox.tools,
    specOf: toolSpecs(),
    hooks: telemetry.around(name),
    judge: createJudge({ mode: approval, rulebook, boundary: toolbox.boundary, store, confined, say }),
    maxSteps,
    store,
    say,
  };

  /** The same butler with a fresh context, which cannot delegate in its turn. */
  function subAgent(): AgentGraph {
    const tools = parts.tools.filter(({ delegates }) => !delegates);
    const own = { name: "sub-agent", instructions: instructionsFor(SUB_AGENT_ROLE), tools };
    return buildGraph({ ...parts, ...own, hooks: telemetry.around(own.name) }, saver);
  }

  return agentOf(
    buildGraph(parts, saver),
    { store, rulebook, saver, workspace, say, prices: config.spending.prices, metrics: telemetry.metrics },
    async () => {
      await Promise.all([toolbox.close(), lent ?? model.close(), telemetry.close()]);
      await store.db.close();
    },
  );
}
