// A loaded model, which writes one reply at a time.
import { randomInt } from "node:crypto";
import { availableParallelism } from "node:os";
import { z } from "zod";
import type { Library, Sampling } from "./library.js";
import { bytesOf, promptEncoder } from "./tokens.js";

export interface ModelOptions {
  file: string;
  contextWindow: number;
  threads?: number;
  gpuLayers?: number;
  /** In place of the file's own. */
  template?: string;
}

const textParts = z
  .array(z.object({ text: z.string() }))
  .transform((parts) => parts.map(({ text }) => text).join("\n"));
const limit = z.int().positive().nullish();

/** The part of llama-server's request that is understood. The sampling defaults are those that Qwen3's makers advise. */
export const requestSchema = z.object({
  messages: z.array(z.object({ role: z.string(), content: z.union([z.string(), textParts]) })).min(1),
  stream: z.literal(true),
  tools: z.array(z.unknown()).max(0, "Tools must be written into the messages").nullish(),
  grammar: z.string().optional(),
  chat_template_kwargs: z.record(z.string(), z.unknown()).optional(),
  max_tokens: limit,
  max_completion_tokens: limit,
  temperature: z.number().min(0).default(0.7),
  top_p: z.number().min(0).max(1).default(0.8),
  top_k: z.int().min(0).default(20),
  min_p: z.number().min(0).max(1).default(0),
  seed: z.int().min(0).optional(),
});

export interface Ending {
  reason: "stop" | "length";
  promptTokens: number;
  cachedTokens: number;
  replyTokens: number;
}

/** Waits for its turn, then writes the reply piece by piece. */
export type Reply = (write: (text: string) => Promise<void>, signal: AbortSignal) => Promise<Ending>;

export interface LoadedModel {
  contextWindow: number;
  /** It rejects, without waiting for other replies, if the request cannot be answered. */
  prepare(request: z.infer<typeof requestSchema>): Promise<Reply>;
}

export async function loadModel(library: Library, options: ModelOptions): Promise<LoadedModel> {
  const backend = await library.getLlama({
    gpu: options.gpuLayers === 0 ? false : { type: "auto", exclude: ["cuda"] },
    build: "never",
    skipDownload: true,
    logger: (_level, message) => console.error(message.trimEnd()),
  });
  // The library uses at least four threads. They wait for each other by spinning, so more threads than cores is slow.
  const threads = options.threads ?? Math.max(1, Math.min(backend.cpuMathCores, availableParallelism()));
  backend.maxThreads = threads;
  const gpuLayers = options.gpuLayers ?? { fitContext: { contextSize: options.contextWindow } };
  const weights = await backend.loadModel({ modelPath: options.file, gpuLayers });
  const encode = promptEncoder(weights, library.Template, options.template);
  const contextSize = Math.min(options.contextWindow, weights.trainContextSize);
  // Flash attention is made for graphics cards. On a processor it took a third of the time.
  const flashAttention = backend.gpu ? "auto" : false;
  const sequence = (await weights.createContext({ contextSize, threads, flashAttention })).getSequence();
  const contextWindow = sequence.contextSize;
  // A cancel is seen between batches, and a processor may take many seconds over one.
  const batch = backend.gpu ? 512 : 128;
  let queue: Promise<unknown> = Promise.resolve();

  /** Processes `tokens`, apart from the start that they share with the last request. Returns that start's length. */
  async function read(tokens: number[], signal: AbortSignal): Promise<number> {
    signal.throwIfAborted();
    await sequence.adaptStateToTokens(tokens, false);
    const cached = sequence.nextTokenIndex;
    for (let start = cached; start < tokens.length; start += batch) {
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + batch));
      signal.throwIfAborted();
    }
    // A recurrent model can go back only to a checkpoint. For others this does nothing.
    await sequence.takeCheckpoint();
    return cached;
  }

  function replyTo(prompt: number[], sampling: Sampling, maxTokens: number): Reply {
    return async (write, signal) => {
      // The last token is always processed anew, as it is what gives the reply's first.
      const cachedTokens = await read(prompt.slice(0, -1), signal);
      const ending: Ending = { reason: "stop", promptTokens: prompt.length, cachedTokens, replyTokens: 0 };
      const decoder = new TextDecoder();
      for await (const token of sequence.evaluate(prompt.slice(-1), sampling)) {
        signal.throwIfAborted();
        const text = decoder.decode(bytesOf(weights, token), { stream: true });
        if (text) await write(text);
        if (++ending.replyTokens >= maxTokens) return { ...ending, reason: "length" };
      }
      return ending;
    };
  }

  return {
    contextWindow,
    async prepare(request) {
      // Thinking is off unless asked for, as it would come back as part of the answer.
      const prompt = encode(request.messages, { enable_thinking: false, ...request.chat_template_kwargs });
      // A reply that went past the window would make the library drop the prompt's start without a word.
      const room = contextWindow - prompt.length;
      if (room <= 0) {
        throw new Error(
          `request (${prompt.length} tokens) exceeds the available context size (${contextWindow} tokens), try increasing it`,
        );
      }
      const grammar = request.grammar ? await backend.createGrammar({ grammar: request.grammar }) : undefined;
      const sampling: Sampling = {
        temperature: request.temperature,
        topK: request.top_k,
        topP: request.top_p,
        minP: request.min_p,
        seed: request.seed ?? randomInt(2 ** 31),
        grammarEvaluationState: grammar && new library.LlamaGrammarEvaluationState({ model: weights, grammar }),
      };
      const maxTokens = Math.min(room, request.max_completion_tokens ?? request.max_tokens ?? room);
      const reply = replyTo(prompt, sampling, maxTokens);
      return (write, signal) => {
        const turn = queue.then(() => reply(write, signal));
        queue = turn.catch(() => undefined);
        return turn;
      };
    },
  };
}
