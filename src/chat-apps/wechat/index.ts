import { z } from "zod";
import { type ChatApp, credential, serviceUrl } from "../contract.js";
import type { WechatSettings } from "./api.js";

const WECHAT = "https://ilinkai.weixin.qq.com";

export const wechat = {
  settings: z.strictObject({ token: credential, baseURL: serviceUrl(WECHAT) }),
  secrets: ["token"],
  connect: async (settings, port) => (await import("./connect.js")).openWechat(settings, port),
  guide: (say) => ({
    title: say("WeChat (experimental)", "微信（实验性）"),
    steps: [
      say("Scan the QR code with WeChat on your phone.", "用手机微信扫描二维码。"),
      say("Confirm there. It may replace a bot that you bound before.", "在手机上确认。之前绑定的机器人可能会被替换。"),
    ],
    async ask(prompts, current, network) {
      // A login may end on another of Tencent's hosts, which is saved. The next one starts at the usual host again.
      const custom = current && !new URL(current.baseURL).hostname.endsWith(".qq.com");
      return (await import("./login.js")).logIn(custom ? current.baseURL : WECHAT, prompts, { say, network });
    },
    fields: [],
  }),
} satisfies ChatApp<WechatSettings>;
