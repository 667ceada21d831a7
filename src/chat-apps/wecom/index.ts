import { z } from "zod";
import { type ChatApp, credential, serviceUrl } from "../contract.js";
import type { WecomSettings } from "./connect.js";

export const wecom = {
  settings: z.strictObject({
    botId: credential,
    secret: credential,
    baseURL: serviceUrl("wss://openws.work.weixin.qq.com", /^wss?$/),
  }),
  secrets: ["secret"],
  connect: async (settings, port) => (await import("./connect.js")).openWecom(settings, port),
  guide: (say) => ({
    title: say("WeCom", "企业微信"),
    steps: [
      say(
        "Create a smart robot in the console at work.weixin.qq.com.",
        "在 work.weixin.qq.com 的管理后台创建智能机器人。",
      ),
      say("Choose API mode, and then the long connection.", "选择“API 模式”，连接方式选择“长连接”。"),
      say("Copy its Bot ID and Secret, and save the robot.", "复制 Bot ID 和 Secret，然后保存机器人。"),
    ],
    fields: [
      { key: "botId", label: "Bot ID" },
      { key: "secret", label: "Secret" },
    ],
  }),
} satisfies ChatApp<WecomSettings>;
