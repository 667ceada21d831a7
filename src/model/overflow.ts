import type { Say } from "../base/text.js";

/** How each provider says that a prompt is too long. A group captures the window that it states. */
const wordings = [
  /range of input length should be(?: \[\d+, ?(\d+)\])?/i, // DashScope
  /exceeded model token limit(?:: ?(\d+))?|input token length too long/i, // Kimi
  /with (\d[\d,]*) maximum context length/i, // Mistral
  /maximum context length(?: (?:is |of |\()?(\d[\d,]*))?/i, // DeepSeek, vLLM, OpenRouter, OpenAI, GLM
  /prompt ?(?:too long|exceeds max length|超长)|more than max tokens allowed|"code":"?1261\b/i, // GLM, Ollama
  /exceeds the available context size(?: \((\d+) tokens\)|.*"n_ctx":(\d+))?/i, // llama.cpp
  /exceeds the maximum number of tokens allowed(?: \(?(\d+))?/i, // Gemini
  /prompt is too long(?:: \d+ tokens > (\d+))?|max_tokens\W* exceed context limit/i, // Anthropic
  /input is too long for requested model/i, // Bedrock
  /maximum prompt length is (\d[\d,]*)/i, // xAI
  /maximum allowed input length of (\d[\d,]*)/i, // OpenRouter
  /longer than the model.?s context length(?: \((\d[\d,]*))?/i, // Together
  /token count of \d+ exceeds the limit of (\d+)/i, // Copilot
  /reduce the length of the messages/i, // Groq
  /(?:greater than|exceeds) the context length/i, // LM Studio, Ollama
  /context_(?:length|window)_exceeded|context (?:size|window)/i,
];

interface Overflow {
  kind: "overflow";
  window?: number;
  /** Set only where the request had too many bytes, for which its images may be to blame. */
  status?: 413;
}

/** Whether an error says that the prompt was too long, and for what window. */
export function overflowIn(text: string, status?: number): Overflow | undefined {
  // Groq refuses a request that is over its tokens per minute with a 413.
  if (status === 429 || (status === 413 && /rate.?limit|per minute/i.test(text))) return undefined;
  const match = wordings.map((wording) => wording.exec(text)).find(Boolean);
  if (!match) return status === 413 ? { kind: "overflow", status } : undefined;
  return { kind: "overflow", window: Number((match[1] ?? match[2])?.replaceAll(",", "")) || undefined };
}

/** A word, a number or four Chinese characters take at least a token each, so a whole prompt never counts fewer. */
export function leastTokens(texts: string[]): number {
  const pieces = /[a-z]+|\d+|\p{Script=Han}{1,4}/giu;
  return texts.reduce((sum, text) => sum + (text.match(pieces)?.length ?? 0), 0);
}

/** For a server that cut the prompt without saying so. `variable` sets its window. */
export function cutAdvice(variable: string, say: Say): string {
  return say(
    `Start it with ${variable}=32768, and set the model's contextWindow to the same in config.yaml.`,
    `请用 ${variable}=32768 启动它，并在 config.yaml 中把模型的 contextWindow 设为同一数值。`,
  );
}
