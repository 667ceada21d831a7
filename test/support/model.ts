import { onTestFinished } from "vitest";
import { type Format, type Script, serveModel } from "./model-server.js";

export type { Reply, RequestBody, Script } from "./model-server.js";

/** A scripted model server that closes when the test ends. Each reply reports 100 input and 10 output tokens. */
export async function startModel(script: Script, format?: Format) {
  const { close, ...model } = await serveModel(script, { format });
  onTestFinished(close);
  return model;
}
