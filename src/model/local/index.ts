import { basename } from "node:path";
import { UsageError } from "../../config/errors.js";
import { findLlama, llamaInstallHint } from "../../platform/llama.js";
import { startServer } from "./server.js";
import type { LocalModel, LocalOptions } from "./types.js";
import { weightsFor } from "./weights.js";

export type { LocalModel } from "./types.js";

/** Every token of the window costs memory: for the default model, this many take 2.4 GB. */
const DEFAULT_WINDOW = 16_384;

/** Runs a model on this computer, downloading it first if need be. The server ends with `close`, or when we do. */
export async function startLocalModel(options: LocalOptions): Promise<LocalModel> {
  const { settings, onProgress, contextWindow = DEFAULT_WINDOW } = options;
  const { say } = settings;
  // Before the download, so that nobody waits for gigabytes only to learn this.
  const llama = await findLlama(settings);
  if (!llama) throw new UsageError(llamaInstallHint(say));
  const file = await weightsFor(options);
  const name = basename(file).replace(/\.gguf$/i, "");

  onProgress({ type: "notice", text: say(`Loading ${name}…`, `正在加载 ${name}…`) });
  return { ...(await startServer(llama, { file, contextWindow }, options)), name };
}
