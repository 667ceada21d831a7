import { z } from "zod";
import { type ChatApp, credential, serviceUrl } from "../contract.js";
import type { DingtalkSettings } from "./api.js";

export const dingtalk = {
  settings: z.strictObject({
    clientId: credential,
    clientSecret: credential,
    baseURL: serviceUrl("https://api.dingtalk.com"),
  }),
  secrets: ["clientSecret"],
  connect: async (settings, port) => (await import("./connect.js")).openDingtalk(settings, port),
  guide: (say) => ({
    title: say("DingTalk", "钉钉"),
    steps: [
      say("Create an internal app at open-dev.dingtalk.com.", "在 open-dev.dingtalk.com 创建企业内部应用。"),
      say("Add a robot that receives messages in Stream mode.", "添加“机器人”能力，消息接收模式选择 Stream 模式。"),
      say(
        "Grant qyapi_robot_sendmsg and qyapi_base, and publish the app.",
        "开通权限 qyapi_robot_sendmsg 和 qyapi_base，然后发布应用。",
      ),
      say("Open Credentials & Basic Info.", "打开“凭证与基础信息”。"),
    ],
    fields: [
      { key: "clientId", label: "Client ID" },
      { key: "clientSecret", label: "Client Secret" },
    ],
  }),
} satisfies ChatApp<DingtalkSettings>;
