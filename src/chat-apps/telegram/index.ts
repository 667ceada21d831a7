import { z } from "zod";
import { type ChatApp, serviceUrl } from "../contract.js";
import type { TelegramSettings } from "./api.js";

export const telegram = {
  settings: z.strictObject({
    token: z
      .string()
      .trim()
      .regex(/^\d+:[\w-]+$/, "A bot's token is digits, a colon and letters"),
    baseURL: serviceUrl("https://api.telegram.org"),
  }),
  secrets: ["token"],
  connect: async (settings, port) => (await import("./connect.js")).openTelegram(settings, port),
  guide: (say) => ({
    title: "Telegram",
    steps: [
      say("In Telegram, send /newbot to @BotFather.", "在 Telegram 中向 @BotFather 发送 /newbot。"),
      say("Name the bot, and copy the token from the reply.", "为机器人起名，然后复制回复中的令牌（token）。"),
    ],
    fields: [
      {
        key: "token",
        label: "Token",
        mistake: say("A token looks like 123456:ABC-def. Copy all of it.", "令牌形如 123456:ABC-def，请完整复制。"),
      },
    ],
  }),
} satisfies ChatApp<TelegramSettings>;
