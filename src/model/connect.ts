import { raceWithSignal } from "@langchain/core/runnables";
import { UsageError } from "../base/errors.js";
import type { Settings } from "../config/settings.js";
import { ModelError } from "./failure.js";
import { withImages } from "./images.js";
import type { LocalModel } from "./local/index.js";
import { localPreset } from "./presets.js";
import { noModelMessage, type ResolvedModel } from "./resolve.js";
import { withRetries } from "./retry.js";
import type { Ask, AskOptions, Model } from "./types.js";

interface Connection {
  model: ResolvedModel;
  ask: Ask;
  close?(): Promise<void>;
}

/** A model behind a URL. Nothing is resolved, loaded or started until it is needed. */
export function connect(resolve: () => ResolvedModel | undefined, settings: Settings): Model {
  const closing = new AbortController();
  let connection: Connection | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  /** One at a time, so that a local model starts once, and a start that one run cancels is left to the next. */
  function opened(options: AskOptions): Promise<Connection> {
    const signal = AbortSignal.any([options.signal, closing.signal]);
    const opening = queue.then(async () => {
      signal.throwIfAborted();
      connection ??= await open(resolve(), settings, { ...options, signal });
      return connection;
    });
    queue = opening.catch(() => undefined);
    return raceWithSignal(opening, signal);
  }

  const ask: Ask = async (prompt, options) => {
    const { say } = settings;
    const used = connection ?? (await opened(options));
    const { baseURL, otherURL } = used.model;
    try {
      return await used.ask(prompt, options);
    } catch (error) {
      if (otherURL && error instanceof ModelError && error.keyRefused) {
        const text = say(
          `${baseURL} refused the key. Trying ${otherURL}; to go straight there, set it as the model's baseURL.`,
          `${baseURL} 不接受该密钥，改试 ${otherURL}。把它设为模型的 baseURL 即可直接连接。`,
        );
        options.onProgress({ type: "notice", text });
        connection = await open({ ...used.model, baseURL: otherURL, otherURL: undefined }, settings, options);
        return ask(prompt, options);
      }
      // A server of ours that no longer answers is started afresh for the next message.
      if (used.close && used === connection && error instanceof ModelError && error.retries > 0) {
        connection = undefined;
        await used.close();
      }
      throw error;
    }
  };

  return {
    ask,
    contextWindow: async () => (connection?.model ?? resolve())?.contextWindow,
    name: () => (connection?.model ?? resolve())?.name,
    async close() {
      closing.abort();
      await queue;
      await connection?.close?.();
    },
  };
}

async function open(given: ResolvedModel | undefined, settings: Settings, options: AskOptions): Promise<Connection> {
  const { say } = settings;
  if (!given) throw new UsageError(noModelMessage(say));
  const { ChatEndpoint } = await import("./endpoint.js");
  const server = given.preset === localPreset ? await startLocal(given, settings, options) : undefined;
  const model = { ...given, ...server };
  const endpoint = new ChatEndpoint(model, settings);
  const ask: Ask = (prompt, options) => withRetries((attempt) => endpoint.ask(prompt, options, attempt), options, say);
  const calling = server && !server.nativeCalls ? (await import("./local/text-calls.js")).withTextCalls(ask) : ask;
  return { model, ask: withImages(calling, model.vision ?? false, say), close: server?.close };
}

async function startLocal(model: ResolvedModel, settings: Settings, options: AskOptions): Promise<LocalModel> {
  const { startLocalModel } = await import("./local/index.js");
  const name = model.name === localPreset.defaultModel ? undefined : model.name;
  return startLocalModel({ ...options, name, contextWindow: model.contextWindow, settings });
}
