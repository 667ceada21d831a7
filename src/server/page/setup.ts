import { z } from "zod";
import type { AgentOptions } from "../../agent.js";
import { saveChoice } from "../../config/save.js";
import { presets } from "../../model/presets.js";
import { resolveModel } from "../../model/resolve.js";
import type { Status } from "../page-types.js";
import { type Route, refusal, route, type Site } from "../route.js";

interface SetupOptions {
  model: AgentOptions["model"];
  demo?: string[];
  /** Opens the agent again, with the settings as they now are. */
  reopen(): Promise<Site>;
}

export function setupRoutes({ model, demo, reopen }: SetupOptions): Route[] {
  function modelName({ settings }: Site): string | null {
    if (model && "invoke" in model) return model._llmType();
    try {
      return resolveModel(model, settings)?.name ?? null;
    } catch {
      // A model that is half set is set up again.
      return null;
    }
  }

  function statusOf(site: Site): Status {
    const providers = presets.map(({ id, label, baseURL, keyPage, defaultModel, keyVariables }) => {
      return { id, label, baseURL, keyPage, defaultModel, needsKey: keyVariables.length > 0 };
    });
    return { model: modelName(site), workspace: site.workspace, user: site.user?.name, providers, demo };
  }

  return [
    route({
      at: "GET /api/status",
      summary: "The model and the workspace",
      handle: (_request, site) => statusOf(site),
    }),
    route({
      at: "POST /api/setup",
      callers: "operator",
      summary: "Choose the model, while none is set",
      body: z.strictObject({
        provider: z.string().optional(),
        name: z.string().trim().min(1),
        baseURL: z.url({ protocol: /^https?$/ }).optional(),
        apiKey: z
          .string()
          .trim()
          .regex(/^[!#-~]*$/, "a key has no spaces, quotes or full-width characters")
          .optional(),
        /** Try the choice first. A refused key is then a 400, any other failure a 502, and nothing is saved. */
        check: z.boolean().optional(),
      }),
      async handle({ body: { check, ...body } }, site) {
        if (modelName(site) !== null)
          throw refusal(409, "A model is set already. Change it with `setup` in a terminal.");
        const { home, config, env, say } = site.settings;
        // This throws what is wrong with the choice, before anything is saved.
        const [variable] =
          resolveModel(undefined, { home, config: { ...config, model: body }, env, say })?.preset?.keyVariables ?? [];
        const key = body.provider && variable && body.apiKey ? { variable, value: body.apiKey } : undefined;
        const choice = { model: key ? { ...body, apiKey: undefined } : body, key };
        const failure = check && (await (await import("../../model/probe.js")).tryChoice(choice, site.settings));
        if (failure) throw refusal(failure.keyRefused ? 400 : 502, failure.message);
        await saveChoice(home, choice);
        return statusOf(await reopen());
      },
    }),
  ];
}
