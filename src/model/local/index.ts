import { basename } from "node:path";
import { download } from "./download.js";
import { programFor } from "./program.js";
import { startServer } from "./server.js";
import type { LocalModel, LocalOptions } from "./types.js";
import { locateWeights } from "./weights.js";

export type { LocalModel } from "./types.js";

/** Every token of the window costs memory: for the default model, this many take 2.4 GB. */
const DEFAULT_WINDOW = 16_384;

/** Runs a model on this computer, first downloading what is missing. The server ends with `close`, or when we do. */
export async function startLocalModel(options: LocalOptions): Promise<LocalModel> {
  const { settings, onProgress, contextWindow = DEFAULT_WINDOW } = options;
  const { say } = settings;
  const { file, hubName } = locateWeights(options);
  // Before the weights, so that nobody waits for gigabytes only to learn that nothing can run them.
  const llama = await programFor(options);
  if (hubName) await download(hubName, file, options);
  const name = basename(file).replace(/\.gguf$/i, "");

  onProgress({ type: "notice", text: say(`Loading ${name}…`, `正在加载 ${name}…`) });
  return { ...(await startServer(llama, { file, contextWindow }, options)), name };
}
