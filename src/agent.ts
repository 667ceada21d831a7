import type { StructuredToolInterface } from "@langchain/core/tools";
import type { InteropZodType } from "@langchain/core/utils/types";
import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { APPROVAL_MODES, type ApprovalMode } from "./approval/modes.js";
import { createJudge } from "./approval/policy.js";
import { Rulebook } from "./approval/rulebook.js";
import { sandboxPolicy } from "./approval/sandbox.js";
import { unknownToolCheck } from "./approval/unknown-tools.js";
import { UsageError } from "./base/errors.js";
import { absolutePath, existingFolder } from "./base/files.js";
import { postgresOf } from "./config/cluster.js";
import { loginTokens } from "./config/mcp.js";
import { loadSettings, type ModelSettings, secretsOf } from "./config/settings.js";
import {
  closeAll,
  combineFeatures,
  discoversSkills,
  type Feature,
  toolNamesOf,
  watchDeletedThreads,
} from "./features/feature.js";
import { builtinFeatures } from "./features/index.js";
import { withModules } from "./features/modules.js";
import { type AgentGraph, buildGraph } from "./graph/graph.js";
import { instructionsFor, SUB_AGENT_ROLE } from "./graph/instructions.js";
import type { AgentSetup } from "./graph/step.js";
import { runSubAgent } from "./graph/workflows.js";
import type { Hook } from "./hooks/hook.js";
import type { Middleware } from "./hooks/middleware/types.js";
import { maskOf, redactSecrets } from "./hooks/redact.js";
import { ruleWarnings } from "./hooks/rule-warnings.js";
import { openTelemetry } from "./hooks/telemetry/index.js";
import { type ChatModel, createModel } from "./model/ask.js";
import { modelNamed } from "./model/named.js";
import type { Model } from "./model/types.js";
import { type Agent, agentOf } from "./runs/agent.js";
import type { Resources } from "./runs/runner.js";
import { createCatalog } from "./skills/catalog.js";
import { openStore } from "./store/store.js";
import { createBoundary } from "./tools/boundary.js";
import { createSandbox } from "./tools/sandbox/index.js";
import { Jobs } from "./tools/shell/jobs.js";
import type { SkillDefinition } from "./tools/skills/skill.js";
import type { Tool } from "./tools/tool.js";

export interface AgentOptions<Structured = unknown> {
  /** Names the graph, and is the `agent` of its events. */
  name?: string;
  /** Replaces the butler's role. The facts about the computer and the safety rules stay. */
  systemPrompt?: string;
  /** Where new threads work. Defaults to the current folder. */
  workspace?: string;
  /** Holds settings, threads and snapshots. Defaults to `CLAWGRAPH_HOME`, or `~/.clawgraph`. */
  home?: string;
  /** A string is `"preset:name"`, or a name alone. */
  model?: string | ChatModel | ModelSettings;
  /** Added to the built-in ones, and replacing any of the same name. A LangChain tool always asks. */
  tools?: (Tool | StructuredToolInterface)[];
  /** The names of the built-in tools to keep. Defaults to all. */
  builtinTools?: string[];
  /** Skills in code, and folders of skills. They win over those found, and work without the built-in `read_skill`. */
  skills?: (SkillDefinition | string)[];
  hooks?: Hook[];
  /** LangChain's middleware. It runs inside `hooks`, and cannot get around approval either. */
  middleware?: readonly Middleware[];
  /** A zod schema that each turn's answer must fit. The parsed answer is the result's `structured`. */
  responseFormat?: InteropZodType<Structured, unknown>;
  checkpointer?: BaseCheckpointSaver;
  /** Model calls per turn; the last one is spent on a summary. Defaults to 100. */
  maxSteps?: number;
  /** `"sandboxed"` runs code unasked in a sandbox, and `"auto"` approves whatever would ask. Defaults to `"ask"`. */
  approval?: ApprovalMode;
}

/** Makes a butler. Every option has a default, from the environment and the home's `config.yaml`. */
export function createAgent<Structured = unknown>(options: AgentOptions<Structured> = {}): Promise<Agent<Structured>> {
  return assembleAgent(options) as Promise<Agent<Structured>>;
}

/** What our own programs may add to the options. What they pass in, they close themselves. */
export interface AssembleOptions {
  /** Keeps metrics, whatever the settings say. */
  metrics?: boolean;
  model?: Model;
  /** The store and background jobs of an agent that this one takes over from. */
  inherited?: Pick<Resources, "store" | "jobs">;
}

/** `createAgent` for our own programs. */
export async function assembleAgent(
  options: AgentOptions,
  { metrics = false, model: shared, inherited }: AssembleOptions = {},
): Promise<Agent> {
  const settings = await loadSettings(options.home && absolutePath(options.home));
  const { home, say, config, env } = settings;
  const {
    name = "clawgraph",
    approval = config.sandbox.required ? "sandboxed" : config.approval,
    maxSteps = config.maxSteps,
    builtinTools,
  } = options;
  if (!APPROVAL_MODES.includes(approval)) throw new UsageError(`approval is one of: ${APPROVAL_MODES.join(", ")}.`);
  if (!(maxSteps >= 1)) throw new UsageError("maxSteps is at least 1.");
  const workspace = await existingFolder(options.workspace ?? ".");
  const given = typeof options.model === "string" ? modelNamed(options.model, env) : options.model;
  const secrets = secretsOf(settings).concat((given as ModelSettings | undefined)?.apiKey ?? []);

  const own = await withModules(options, settings);
  const opened: Pick<Feature, "close">[] = [own];
  let database: Pick<Feature, "close"> | undefined;
  const close = (): Promise<void> => closeAll(opened).finally(() => database?.close?.());
  try {
    const folders = await Promise.all(own.skills.filter((skill) => typeof skill === "string").map(existingFolder));
    const catalog = createCatalog(say, { folders, discover: discoversSkills(builtinTools) });
    const skillFolders = catalog.folders;
    const boundary = createBoundary({ home, skillFolders });
    const ownModel = shared ?? createModel(given, settings);
    if (!shared) opened.push(ownModel);
    const chatModel = given && "invoke" in given ? given : undefined;
    const middleware = options.middleware?.length
      ? await (await import("./graph/middleware/index.js")).adaptMiddleware(options.middleware, {
          model: ownModel,
          chatModel,
          say,
        })
      : undefined;
    const model = middleware?.model ?? ownModel;
    const structured =
      options.responseFormat && (await import("./hooks/structured.js")).structuredAnswers(options.responseFormat, say);
    own.hooks.push(...[middleware, structured].flatMap((each) => each?.hook ?? []));
    const snapshots = { leavesOut: boundary.leavesOut, budgetBytes: (config.undo.keepMegabytes ?? Infinity) * 1e6 };
    const store = inherited?.store ?? (await openStore(home, snapshots, postgresOf(env, config.cluster)));
    const jobs = inherited?.jobs ?? new Jobs(store.locks);
    if (!inherited) {
      database = store.db;
      opened.push(jobs);
    }
    const rulebook = new Rulebook(store);
    const saver = options.checkpointer ?? store.saver;

    const features = builtinFeatures({
      ...settings,
      secrets,
      mask: maskOf([...own.hooks, redactSecrets(secrets, loginTokens(home))]),
      store,
      jobs,
      model,
      rulebook,
      boundary,
      sandbox: createSandbox({
        ...settings,
        ...sandboxPolicy(approval, rulebook),
        secrets,
        store,
        boundary,
        skillFolders,
      }),
      sandboxed: approval === "sandboxed",
      runAgent: (call, context) => runSubAgent(subAgent(), call, context),
    });
    opened.push(...features, watchDeletedThreads(features, store));
    const { tools, hooks, builtins } = combineFeatures(features, own, { builtinTools, home, catalog, boundary });
    const checkRules = unknownToolCheck(toolNamesOf(features, own), Object.keys(config.mcpServers), say);
    hooks.push(ruleWarnings(rulebook, checkRules));
    const telemetry = await openTelemetry(settings, hooks, metrics);
    opened.push(telemetry);

    const setup: AgentSetup = {
      name,
      workspace,
      instructions: instructionsFor(options.systemPrompt),
      ask: model.ask,
      tools,
      hooks: telemetry.around(name),
      aroundStep: middleware?.aroundStep,
      judge: createJudge({
        mode: approval,
        rulebook,
        boundary,
        store,
        builtins,
        sandboxRequired: config.sandbox.required,
        say,
      }),
      maxSteps,
      store,
      say,
    };

    /** The same butler with a fresh context, which cannot delegate in its turn. */
    function subAgent(): AgentGraph {
      const name = "sub-agent";
      // It answers its caller, in words.
      const hooks = telemetry.around(name).filter((hook) => hook !== structured?.hook);
      const changes = { name, instructions: instructionsFor(SUB_AGENT_ROLE), hooks };
      return buildGraph({ ...setup, ...changes, tools: tools.filter(({ delegates }) => !delegates) }, saver);
    }

    const releaseIdle = (): Promise<unknown> =>
      Promise.all([telemetry.flush(), ...features.map((feature) => feature.releaseIdle?.())]);
    const releaseThread = (thread: string): Promise<unknown> =>
      Promise.all(features.map((feature) => feature.releaseThread?.(thread)));
    const { prices } = config.spending;
    return agentOf(
      buildGraph(setup, saver),
      {
        store,
        jobs,
        rulebook,
        approval,
        checkRules,
        saver,
        workspace,
        say,
        prices,
        model,
        parseAnswer: structured?.parse,
        metrics: telemetry.metrics,
        releaseIdle,
        releaseThread,
      },
      close,
    );
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
}
