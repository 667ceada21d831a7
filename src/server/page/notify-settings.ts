// Where notifications go, as the settings screen shows and changes it. A webhook's address is kept like a key.
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import { webhookOf } from "../../config/notify.js";
import { saveSection, saveVariable } from "../../config/save.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { sendTest } from "../../service/notifications.js";
import { refusal, route } from "../route.js";
import { overriddenBy } from "./keys.js";

const WEBHOOK = "CLAWGRAPH_WEBHOOK_URL";

const placesSchema = z.strictObject({
  desktop: z.boolean(),
  chat: z.string().optional(),
  webhook: z.boolean(),
  /** Left out, the stored one stays. */
  address: z.url({ protocol: /^https?$/ }).optional(),
});

export const notifyRoutes = [
  route({
    at: "GET /api/settings/notify",
    callers: "operator",
    summary: "Where notifications go, without the webhook's address",
    async handle(_request, { settings }) {
      const { config, env } = await loadSettings(settings.home);
      const { desktop, chat } = config.notify;
      const webhook = webhookOf(config.notify, env) !== undefined;
      return {
        desktop,
        chat,
        webhook,
        apps: Object.keys(config.channels),
        addressSetBy: process.env[WEBHOOK] ? WEBHOOK : undefined,
      };
    },
  }),
  route({
    at: "POST /api/settings/notify/test",
    callers: "operator",
    summary: "Send a test notification, and save nothing",
    body: placesSchema,
    async handle({ body }, { settings, schedules, say }) {
      const after = withPlaces(await loadSettings(settings.home), body);
      const text = say("Clawgraph's notifications will arrive here.", "Clawgraph 的通知会发到这里。");
      const places = (["desktop", "webhook"] as const).filter((place) => body[place]);
      await Promise.all(places.map((place) => sendTest(place, after, text))).catch((error) => {
        throw refusal(502, messageOf(error));
      });
      if (!body.chat || (await (await schedules()).testChat(body.chat, text))) return;
      const english = `Your chat in ${body.chat} is not known yet. Pair it, and send the bot a message.`;
      throw refusal(409, say(english, `还不知道你在 ${body.chat} 中的私聊。请先配对，再给机器人发一条消息。`));
    },
  }),
  route({
    at: "POST /api/settings/notify",
    callers: "operator",
    summary: "Change where notifications go",
    body: placesSchema,
    handle: ({ body }, { settings: { home }, changeSettings }) =>
      changeSettings(async () => {
        const { config, env } = withPlaces(await loadSettings(home), body);
        if (body.webhook && body.address) await saveVariable(home, WEBHOOK, env[WEBHOOK] ?? "");
        await saveSection(home, "notify", config.notify);
      }),
  }),
];

/** The settings as they would be once the places are saved. */
function withPlaces(settings: Settings, { desktop, chat, webhook, address }: z.infer<typeof placesSchema>): Settings {
  const { config, env, say } = settings;
  if (chat && !Object.hasOwn(config.channels, chat))
    throw refusal(400, say(`${chat} is not set up.`, `还没有设置 ${chat}。`));
  const typed = webhook && address;
  if (typed && process.env[WEBHOOK]) throw overriddenBy(WEBHOOK);
  const written = typed || process.env[WEBHOOK] ? `\${${WEBHOOK}}` : undefined;
  const notify = {
    desktop,
    chat,
    webhook: webhook ? (typed ? written : (config.notify.webhook ?? written)) : undefined,
  };
  if (webhook && !notify.webhook) throw refusal(400, say("Type the webhook's address.", "请输入 Webhook 地址。"));
  return { ...settings, config: { ...config, notify }, env: typed ? { ...env, [WEBHOOK]: new URL(typed).href } : env };
}
