// What the engine uses of node-llama-cpp and Jinja. The types are written out, because depending on the package would
// bring its binaries into every install. The tests in test/system hold them to the real thing.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export interface Library {
  getLlama(options: {
    gpu: false | { type: "auto"; exclude: string[] };
    build: "never";
    skipDownload: true;
    logger(level: string, message: string): void;
  }): Promise<Backend>;
  LlamaGrammarEvaluationState: new (options: { model: Weights; grammar: object }) => object;
  Template: new (source: string) => { render(variables: Record<string, unknown>): string };
}

export interface Backend {
  gpu: string | false;
  /** Physical cores, without the efficiency cores where it can tell. */
  cpuMathCores: number;
  maxThreads: number;
  createGrammar(options: { grammar: string }): Promise<object>;
  loadModel(options: {
    modelPath: string;
    gpuLayers: number | { fitContext: { contextSize: number } };
  }): Promise<Weights>;
}

export interface Weights {
  trainContextSize: number;
  fileInfo: { metadata: { tokenizer: { chat_template?: string; ggml: { model: string; tokens: string[] } } } };
  tokens: { bos: number | null; bosString: string | null; eosString: string | null; shouldPrependBosToken: boolean };
  getTokenAttributes(token: number): Record<"control" | "userDefined" | "byte" | "lstrip" | "rstrip", boolean>;
  tokenize(text: string, controlTokens: boolean): number[];
  createContext(options: {
    contextSize: number;
    threads: number;
    flashAttention: "auto" | false;
  }): Promise<{ getSequence(): Sequence }>;
}

export interface Sampling {
  temperature: number;
  topK: number;
  topP: number;
  minP: number;
  seed: number;
  grammarEvaluationState?: object;
}

/** The tokens that the model has processed, with their state. */
export interface Sequence {
  contextSize: number;
  nextTokenIndex: number;
  adaptStateToTokens(tokens: number[], allowShift: boolean): Promise<void>;
  takeCheckpoint(): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
  /** It ends when the model ends its turn. */
  evaluate(tokens: number[], sampling: Sampling): AsyncIterable<number>;
}

/** `folder` holds the `node_modules` that was fetched. */
export async function loadLibrary(folder: string): Promise<Library> {
  const { resolve } = createRequire(join(folder, "package.json"));
  const load = (name: string) => import(pathToFileURL(resolve(name)).href);
  const { getLlama, LlamaGrammarEvaluationState } = await load("node-llama-cpp");
  const { Template } = await load("@huggingface/jinja");
  return { getLlama, LlamaGrammarEvaluationState, Template };
}
