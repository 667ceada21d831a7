import { UsageError } from "../../base/errors.js";
import { loadSettings } from "../../config/settings.js";
import { noModelMessage, resolveModel } from "../../model/resolve.js";
import { type Flags, hasTerminal } from "../flags.js";
import { hint } from "../hint.js";

/** The name of the model to use. With none set, a terminal gets setup; undefined means that it ended without one. */
export async function ensureModel(flags: Flags): Promise<string | undefined> {
  const settings = await loadSettings();
  const model = resolveModel({ name: flags.model }, settings);
  if (model) return model.name;
  if (hasTerminal()) return (await import("./wizard.js")).runSetup();
  const { say } = settings;
  const [setup, demo] = [hint("setup"), hint("demo", "--yes")];
  const ways = say(
    `Or, in a terminal: ${setup}\nFor a model on this computer, with no key (2.5 GB download), add: --model local\nFor a tour that needs no key: ${demo}`,
    `也可以在终端里运行：${setup}\n使用本机模型，无需密钥（需下载 2.5 GB），请加上：--model local\n无需密钥的演示：${demo}`,
  );
  throw new UsageError(`${noModelMessage(say)}\n${ways}`);
}
