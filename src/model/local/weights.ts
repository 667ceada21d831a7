import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../base/errors.js";
import { absolutePath } from "../../base/files.js";
import type { LocalOptions } from "./types.js";

const DEFAULT_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf";

/** No part starts with a dot, so that `./a/b/c.gguf` is a file and no name leads out of the models folder. */
const ON_HUB = /^(\w[\w.+-]*\/){2,}\w[\w.+-]*\.gguf$/i;

/**
 * Where the model's file is or will be. The name alone decides whether it is the hub's: a workspace has no say.
 * `hubName` is set when the file has yet to be downloaded.
 */
export function locateWeights(options: LocalOptions): { file: string; hubName?: string } {
  const { home, say } = options.settings;
  const name = options.name?.trim() || DEFAULT_MODEL;
  const onHub = ON_HUB.test(name);
  const file = onHub ? join(home, "models", name) : absolutePath(name);
  if (existsSync(file) && /\.gguf$/i.test(file)) return { file };
  if (!onHub) {
    throw new UsageError(
      say(
        `There is no .gguf file at ${file}. Name one, or a model on Hugging Face as local:OWNER/REPO/FILE.gguf.`,
        `${file} 不是现有的 .gguf 文件。请指定一个这样的文件，或用 local:作者/仓库/文件名.gguf 指定 Hugging Face 上的模型。`,
      ),
    );
  }
  if (/-\d{5}-of-\d{5}\.gguf$/i.test(name)) {
    throw new UsageError(
      say(
        "This model comes in several files. Download them all into one folder, and name the first by its path.",
        "这个模型分成了多个文件。请把它们全部下载到同一个文件夹，再指定第一个文件的路径。",
      ),
    );
  }
  return { file, hubName: name };
}
