import { messageOf } from "../../base/errors.js";
import type { Settings } from "../../config/settings.js";
import type { Engine } from "./engine.js";

export interface ChosenEngine {
  engine: Engine;
  /** Why it is not `native`, where the settings leave the choice to us. */
  whyNotNative?: string;
}

/** The engine that the settings name, or else the best that works here. Throws why the named one does not. */
export async function chooseEngine(settings: Settings & { secrets: string[] }): Promise<ChosenEngine> {
  const named = settings.config.sandbox.engine;
  let whyNotNative: string | undefined;
  try {
    if (named !== "portable") return { engine: await (await import("./native/index.js")).createNativeEngine(settings) };
  } catch (error) {
    if (named === "native") throw error;
    whyNotNative = messageOf(error);
  }
  return { engine: (await import("./portable/index.js")).createPortableEngine(settings), whyNotNative };
}
