import { UsageError } from "../base/errors.js";
import type { ModelSettings } from "../config/settings.js";

/** LangChain's names for providers whose presets have another. */
const PRESET_OF = new Map([
  ["google", "gemini"],
  ["google-genai", "gemini"],
]);

/** LangChain's providers that have no preset. Its `mistral` is left out, as `mistral:7b` is a model of Ollama's. */
const WITHOUT_PRESET =
  /^(aws|azure_openai|bedrock|cerebras|cohere|fireworks|google-vertexai(-web)?|groq|langsmith|mistralai|perplexity|together|xai)$/;

/** Reads `"preset:name"` as `--model` does, and LangChain's prefixes as LangChain does. */
export function modelNamed(text: string, env: NodeJS.ProcessEnv): ModelSettings {
  const [, prefix = "", name] = /^([^:]+):(.+)$/.exec(text.trim()) ?? [];
  if (WITHOUT_PRESET.test(prefix)) {
    throw new UsageError(
      `There is no preset for "${prefix}". Give model as { name, baseURL, apiKey }, or as a LangChain chat model.`,
    );
  }
  if (prefix === "openai" && env.OPENAI_BASE_URL) return { name, baseURL: env.OPENAI_BASE_URL };
  return { name: PRESET_OF.has(prefix) ? `${PRESET_OF.get(prefix)}:${name}` : text };
}
