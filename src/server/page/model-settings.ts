// The model, as the settings screen shows and changes it.
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { type Choice, saveChoice } from "../../config/save.js";
import { loadSettings, type ModelSettings, type Settings } from "../../config/settings.js";
import { presets } from "../../model/presets.js";
import { accountOf, fallbackSettings, resolveModel } from "../../model/resolve.js";
import type { ServerAgentOptions } from "../../service/types.js";
import { refusal, route } from "../route.js";
import { keySchema, overriddenBy, typeKeyAgain } from "./keys.js";

export interface ModelView {
  provider?: string;
  name?: string;
  baseURL?: string;
  hasKey: boolean;
  /** What decides these in place of config.yaml: a variable, or an option of the command. */
  setBy: { name?: string; address?: string; key?: string };
}

const choiceSchema = z.strictObject({
  provider: z.string().optional(),
  name: z.string().trim().min(1),
  baseURL: z.url({ protocol: /^https?$/ }).optional(),
  /** Left out, the stored key is used, but only where it has gone before. */
  apiKey: keySchema,
});

type Typed = z.infer<typeof choiceSchema>;

export function modelRoutes(option: ServerAgentOptions["model"]) {
  const given = option && "invoke" in option ? undefined : option;

  async function prepare(typed: Typed, { home, say }: Settings): Promise<{ choice: Choice; after: Settings }> {
    if (option !== given) throw refusal(409, say("This server's model is fixed.", "这个服务器的模型是固定的。"));
    const settings = await loadSettings(home);
    const choice = choiceFor(typed, given, settings);
    return { choice, after: withChoice(settings, choice) };
  }

  return [
    route({
      at: "GET /api/settings/model",
      callers: "operator",
      summary: "The model, without its key. It is null where the server's own code supplies one",
      handle: async (_request, { settings }): Promise<{ model: ModelView | null }> => ({
        model: option === given ? viewOf(given, await loadSettings(settings.home)) : null,
      }),
    }),
    route({
      at: "POST /api/settings/model/test",
      callers: "operator",
      summary: "Ask a model to call a tool, and save nothing",
      body: choiceSchema,
      async handle({ body }, { settings }) {
        const { after } = await prepare(body, settings);
        const { probe } = await import("../../model/probe.js");
        const { reply } = await probe(given, after).catch((error) => Promise.reject(refusal(502, messageOf(error))));
        return { callsTools: Boolean(reply.tool_calls?.length) };
      },
    }),
    route({
      at: "POST /api/settings/model",
      callers: "operator",
      summary: "Change the model or its key",
      body: choiceSchema,
      handle: ({ body }, { settings, changeSettings }) =>
        changeSettings(async () => saveChoice(settings.home, (await prepare(body, settings)).choice)),
    }),
  ];
}

function viewOf(given: ModelSettings | undefined, settings: Settings): ModelView {
  const { env, config } = settings;
  const model = modelIn(given, settings);
  const variables = [...(model?.preset?.keyVariables ?? []), "OPENAI_API_KEY"];
  const setBy = {
    name: given?.name ? "--model" : env.MODEL_NAME ? "MODEL_NAME" : undefined,
    address: ["OPENAI_BASE_URL", "OPENAI_API_BASE_URL", model?.preset?.urlVariable ?? ""].find((name) => env[name]),
    key: variables.find((name) => model?.apiKey && process.env[name]?.trim() === model.apiKey),
  };
  const { name, baseURL } = model ?? config.model;
  return { provider: model ? model.preset?.id : config.model.provider, name, baseURL, hasKey: !!model?.apiKey, setBy };
}

/** Undefined also where it is half set. */
function modelIn(given: ModelSettings | undefined, settings: Settings): ReturnType<typeof resolveModel> {
  return accountOf(given, settings) && resolveModel(given, settings);
}

function fallbackIn(settings: Settings): ReturnType<typeof resolveModel> {
  const { fallbackModel } = settings.config;
  return fallbackModel && modelIn(fallbackModel, fallbackSettings(settings));
}

/** What to save so that `typed` is the model. It is refused if something else would win, or a key would go astray. */
function choiceFor(typed: Typed, given: ModelSettings | undefined, settings: Settings): Choice {
  const { setBy } = viewOf(given, settings);
  const before = modelIn(given, settings);
  const stored = settings.config.model;
  const preset = presets.find(({ id }) => id === typed.provider);
  const address = typed.baseURL ?? preset?.baseURL ?? before?.baseURL;
  const stays = address === before?.baseURL && typed.provider === before?.preset?.id;
  if (setBy.address && !stays) throw overriddenBy(setBy.address);

  // While the provider stays, so does the way in which config.yaml names it. What is overridden is not copied there.
  const where = setBy.address ? stored : { ...typed, api: stays ? stored.api : undefined };
  const model = { ...where, name: setBy.name ? stored.name : typed.name, apiKey: stays ? stored.apiKey : undefined };
  const choice = typed.apiKey ? withKey(model, typed.apiKey) : { model };

  /** The first place where the key would count. */
  function withKey(model: Choice["model"], value: string): Choice {
    const variables = [preset?.keyVariables[0], setBy.address && "OPENAI_API_KEY"];
    const apiKey = setBy.address ? model.apiKey : undefined;
    const places: Choice[] = [
      ...variables.flatMap((variable) => (variable ? { model: { ...model, apiKey }, key: { variable, value } } : [])),
      ...(setBy.address ? [] : [{ model: { ...model, apiKey: value } }]),
    ];
    const place = places.find((each) => resolveModel(given, withChoice(settings, each))?.apiKey === value);
    if (place) return place;
    throw overriddenBy(variables.find((name) => name && process.env[name]) ?? setBy.key ?? "--model");
  }

  const after = resolveModel(given, withChoice(settings, choice));
  const elsewhere = typed.provider !== undefined && after?.preset?.id !== typed.provider;
  if (setBy.name && (elsewhere || after?.name !== typed.name)) throw overriddenBy(setBy.name);
  if (after?.apiKey && !typed.apiKey) {
    // The key in use stays with its address. Another provider's stored key goes only to that provider.
    const isItsOwn = after.apiKey === before?.apiKey ? after.baseURL === before.baseURL : !typed.baseURL && !!preset;
    if (!isItsOwn) throw typeKeyAgain();
  }
  // The fallback model borrows this one's address, and may bring a key of its own.
  const [was, now] = [fallbackIn(settings), fallbackIn(withChoice(settings, choice))];
  if (now?.apiKey && now.apiKey !== after?.apiKey && now.baseURL !== was?.baseURL && now.baseURL === after?.baseURL) {
    const english = "The key of fallbackModel would go to this address too. First give it a baseURL in config.yaml.";
    throw refusal(
      400,
      settings.say(english, "fallbackModel 的密钥也会发往这个地址。请先在 config.yaml 中为它设置 baseURL。"),
    );
  }
  return choice;
}

/** The settings as they would be once the choice is saved. The process's environment stays over `.env`. */
function withChoice(settings: Settings, { model, key }: Choice): Settings {
  const { config, env } = settings;
  const { provider, name, baseURL, apiKey, api } = model;
  return {
    ...settings,
    config: { ...config, model: { ...config.model, provider, name, baseURL, apiKey, api } },
    env: key ? { ...env, [key.variable]: process.env[key.variable] || key.value } : env,
  };
}
