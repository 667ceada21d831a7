import type { Settings } from "../../config/settings.js";

export interface LocalOptions {
  /** A .gguf file, or `owner/repo/file.gguf` on Hugging Face. Without it, the default model. */
  name?: string;
  /** The window to ask for, in tokens. */
  contextWindow?: number;
  settings: Settings;
  /** Stops the download or the start. It has no hold on a server that is up. */
  signal?: AbortSignal;
  onProgress(event: { type: "notice"; text: string }): void;
}

/** An OpenAI-compatible endpoint on loopback. */
export interface LocalModel {
  baseURL: string;
  apiKey: string;
  name: string;
  /** What the server gave, which may be less than was asked for. */
  contextWindow: number;
  /** Whether the server takes `tools` and shows the model its earlier calls. If not, both must be written as text. */
  nativeCalls: boolean;
  close(): Promise<void>;
}
