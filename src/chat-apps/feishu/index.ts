import { z } from "zod";
import { type ChatApp, credential, serviceUrl } from "../contract.js";
import type { FeishuSettings } from "./api.js";

const FEISHU = "https://open.feishu.cn";
const LARK = "https://open.larksuite.com";

export const feishu = {
  settings: z.strictObject({
    appId: z.string().regex(/^cli_[0-9a-f]{16}$/i, "An App ID is cli_ and 16 hexadecimal digits"),
    appSecret: credential,
    baseURL: serviceUrl(FEISHU),
    webhook: z.strictObject({ verificationToken: credential, encryptKey: credential }).optional(),
  }),
  secrets: ["appSecret", "webhook"],
  connect: async (settings, port) => (await import("./connect.js")).openFeishu(settings, port),
  guide: (say) => ({
    title: say("Feishu or Lark", "飞书或 Lark"),
    steps: [
      say(
        "Create a custom app at open.feishu.cn/app (or open.larksuite.com/app).",
        "在 open.feishu.cn/app（或 open.larksuite.com/app）创建企业自建应用。",
      ),
      say("Add the Bot feature to it.", "为应用添加“机器人”能力。"),
      say(
        "Grant im:message.p2p_msg:readonly, im:message.group_at_msg:readonly,\n   im:message:send_as_bot, im:message:readonly and im:resource.",
        "开通 im:message.p2p_msg:readonly、im:message.group_at_msg:readonly、\n   im:message:send_as_bot、im:message:readonly 和 im:resource 权限。",
      ),
      say("Open Credentials & Basic Info.", "打开“凭证与基础信息”。"),
    ],
    async ask(prompts, current) {
      const baseURL = current?.baseURL ?? FEISHU;
      // A private deployment keeps its address.
      if (baseURL !== FEISHU && baseURL !== LARK) return { baseURL };
      const options = [
        { value: FEISHU, label: say("Feishu (feishu.cn)", "飞书（feishu.cn）") },
        { value: LARK, label: say("Lark (larksuite.com)", "Lark（larksuite.com）") },
      ];
      const question = say("Feishu or Lark? (↑ ↓ Enter)", "飞书还是 Lark？（↑ ↓ 选择，回车确认）");
      return { baseURL: await prompts.select(question, options, baseURL) };
    },
    fields: [
      {
        key: "appId",
        label: "App ID",
        mistake: say("An App ID is cli_ and 16 hexadecimal digits.", "App ID 由 cli_ 和 16 位十六进制数字组成。"),
      },
      { key: "appSecret", label: "App Secret" },
    ],
    afterSaving: async (prompts, home) => (await import("./sdk.js")).offerSdk(prompts, home, say),
    whileServing: say(
      "In Events & Callbacks, choose the long connection, add the event\n   im.message.receive_v1 and the callback card.action.trigger, and publish.",
      "在“事件与回调”中选择长连接，添加事件 im.message.receive_v1\n   和回调 card.action.trigger，然后发布应用。",
    ),
  }),
} satisfies ChatApp<FeishuSettings>;
