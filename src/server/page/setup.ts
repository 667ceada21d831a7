import { z } from "zod";
import { saveChoice } from "../../config/save.js";
import { presets } from "../../model/presets.js";
import { resolveModel } from "../../model/resolve.js";
import type { ServerAgentOptions, ServerService } from "../../service/types.js";
import { refusal, route } from "../route.js";
import { keySchema } from "./keys.js";

export interface Status {
  /** `null` until one is set up. */
  model: string | null;
  /** A named user. The operator has none. */
  user?: string;
  /** Where new threads work. */
  workspace: string;
  providers: { id: string; label: string; baseURL: string; keyPage: string; defaultModel: string; needsKey: boolean }[];
  /** In the demo: the requests that its scripted model knows. */
  demo?: string[];
}

export interface SetupOptions {
  model: ServerAgentOptions["model"];
  approval: ServerAgentOptions["approval"];
  demo?: string[];
}

export function setupRoutes({ model, demo }: SetupOptions) {
  function modelName({ settings }: ServerService): string | null {
    if (model && "invoke" in model) return model._llmType();
    try {
      return resolveModel(model, settings)?.name ?? null;
    } catch {
      // A model that is half set is set up again.
      return null;
    }
  }

  function statusOf(service: ServerService): Status {
    const providers = presets.map(({ id, label, baseURL, keyPage, defaultModel, keyVariables }) => {
      return { id, label, baseURL, keyPage, defaultModel, needsKey: keyVariables.length > 0 };
    });
    const { user, workspace } = service;
    return { model: modelName(service), workspace, user, providers, demo };
  }

  return [
    route({
      at: "GET /api/status",
      summary: "The model and the workspace",
      handle: (_request, service) => statusOf(service),
    }),
    route({
      at: "POST /api/setup",
      callers: "operator",
      summary: "Choose the model, while none is set",
      body: z.strictObject({
        provider: z.string().optional(),
        name: z.string().trim().min(1),
        baseURL: z.url({ protocol: /^https?$/ }).optional(),
        apiKey: keySchema,
        /** Try the choice first. A refused key is then a 400, any other failure a 502, and nothing is saved. */
        check: z.boolean().optional(),
      }),
      async handle({ body: { check, ...body } }, service) {
        const { home, config, env, say } = service.settings;
        if (modelName(service) !== null)
          throw refusal(
            409,
            say("A model is set already. Change it in the settings.", "已经设置了模型，请到“设置”中更改。"),
          );
        // This throws what is wrong with the choice, before anything is saved.
        const [variable] =
          resolveModel(undefined, { home, config: { ...config, model: body }, env, say })?.preset?.keyVariables ?? [];
        const key = body.provider && variable && body.apiKey ? { variable, value: body.apiKey } : undefined;
        const choice = { model: key ? { ...body, apiKey: undefined } : body, key };
        const failure = check && (await (await import("../../model/probe.js")).tryChoice(choice, service.settings));
        if (failure) throw refusal(failure.keyRefused ? 400 : 502, failure.message);
        await service.changeSettings(() => saveChoice(home, choice));
        return statusOf(service);
      },
    }),
  ];
}
