// The built-in engine: a program that stands where llama-server would, with its flags, variables and protocol.
// It has a process of its own, so that a crash in native code or a lack of memory does not take Clawgraph down.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { serve } from "@hono/node-server";
import { z } from "zod";
import { messageOf } from "../../../base/errors.js";
import { loadLibrary } from "./library.js";
import { type LoadedModel, loadModel } from "./model.js";
import { engineRoutes } from "./routes.js";

const text = { type: "string" } as const;
const flagsSchema = z.object({
  packages: z.string(),
  model: z.string(),
  host: z.string(),
  port: z.coerce.number(),
  "ctx-size": z.coerce.number(),
});

/** llama-server also takes words and negative numbers, such as `auto` and -1, which leave the choice to it. */
const variablesSchema = z.object({
  LLAMA_API_KEY: z.string(),
  LLAMA_ARG_THREADS: z.coerce.number().int().min(1).optional().catch(undefined),
  LLAMA_ARG_N_GPU_LAYERS: z.coerce.number().int().min(0).optional().catch(undefined),
  LLAMA_ARG_CHAT_TEMPLATE_FILE: z.string().optional(),
});

const options = { packages: text, model: text, host: text, port: text, "ctx-size": text };
const flags = flagsSchema.parse(parseArgs({ options, strict: false }).values);
const variables = variablesSchema.parse(process.env);

async function load(): Promise<LoadedModel> {
  const templateFile = variables.LLAMA_ARG_CHAT_TEMPLATE_FILE;
  return loadModel(await loadLibrary(flags.packages), {
    file: flags.model,
    contextWindow: flags["ctx-size"],
    threads: variables.LLAMA_ARG_THREADS,
    gpuLayers: variables.LLAMA_ARG_N_GPU_LAYERS,
    template: templateFile ? readFileSync(templateFile, "utf8") : undefined,
  });
}

const loading = load().catch((error) => {
  console.error(messageOf(error));
  process.exit(1);
});
serve({ fetch: engineRoutes(loading, variables.LLAMA_API_KEY).fetch, hostname: flags.host, port: flags.port });
