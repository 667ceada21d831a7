import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type AgentOptions, type AssembleOptions, assembleAgent } from "../agent.js";
import { inLanguage } from "../base/language.js";
import { loadSettings, type ModelSettings, type Settings } from "../config/settings.js";
import { closeAll } from "../features/feature.js";
import { createModel } from "../model/ask.js";
import { runnerOf } from "../runs/agent.js";
import type { Runner } from "../runs/runner.js";

/** An agent that can take up changed settings while it runs. */
export interface ReloadingAgent {
  /** It stays the same, so the queue, the schedules and the chat apps notice nothing. */
  runner: Runner;
  /** New runs follow the settings as they now are. Runs in progress end with those that they began with. */
  reload(): Promise<void>;
  close(): Promise<void>;
}

interface Generation {
  runner: Runner;
  /** Stops its model, and its idle browser and MCP servers. It is not closed, as all share the user's modules. */
  retire(): Promise<unknown>;
  close(): Promise<void>;
}

/** The settings screen shows and tests the model, and so takes it in no other form. */
export interface ServerAgentOptions extends AgentOptions {
  model?: BaseChatModel | ModelSettings;
}

/** A reload also brings `settings` up to date, in place. */
export async function openReloadingAgent(settings: Settings, options: ServerAgentOptions): Promise<ReloadingAgent> {
  const first = await openGeneration({ ...settings }, options);
  const { runner } = first;
  const generations = [first];

  async function reload(): Promise<void> {
    const current = await loadSettings(settings.home);
    // What an agent words as it opens is for everyone, and not only for whoever changed a setting.
    const next = await inLanguage(undefined, () => openGeneration(current, options, runner.resources));
    const previous = generations.at(-1);
    generations.push(next);
    Object.assign(settings, current);
    // What fails to stop here is tried again by `close`.
    runner
      .switchTo(next.runner)
      .then(previous?.retire)
      .catch(() => {});
  }

  async function close(): Promise<void> {
    await runner.cancelAll();
    // The first has the database, which the others use until they have closed.
    await closeAll(generations.slice(1)).finally(first.close);
  }

  return { runner, reload, close };
}

async function openGeneration(
  settings: Settings,
  options: ServerAgentOptions,
  inherited?: AssembleOptions["inherited"],
): Promise<Generation> {
  const model = createModel(options.model, settings);
  const agent = await assembleAgent(options, { metrics: true, model, inherited });
  const runner = runnerOf(agent);
  return {
    runner,
    retire: () => Promise.all([model.close(), runner.resources.releaseIdle()]),
    close: () => agent.close().finally(() => model.close()),
  };
}
