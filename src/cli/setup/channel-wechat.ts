import { log, text } from "@clack/prompts";
import colors from "picocolors";
import { renderUnicodeCompact } from "uqr";
import { logIn } from "../../chat-apps/wechat/login.js";
import { type ChannelSettings, channelsSchema } from "../../config/channels.js";
import type { Settings } from "../../config/settings.js";
import { printable } from "../screen/printable.js";
import { answer, onStderr } from "./wizard.js";

/** Logs in to WeChat by a QR code in the terminal. */
export function scanWechat({ config, say }: Settings): Promise<ChannelSettings<"wechat">> {
  return logIn(loginAddress(config.channels.wechat?.baseURL), {
    say,
    show(content, again) {
      if (again) log.warn(say("That code is no longer valid. Scan this one.", "二维码已失效，请扫描新的。"), onStderr);
      // The blocks are the light squares, so the colours are fixed whatever the terminal's theme.
      const rows = renderUnicodeCompact(content, { border: 2 }).split("\n");
      const link = say(`Or open: ${printable(content)}`, `也可以打开：${printable(content)}`);
      log.message([...rows.map((row) => colors.bgBlack(colors.whiteBright(row))), link], onStderr);
    },
    askDigits(again) {
      const message = again
        ? say("Those did not match. The digits on your phone", "数字不匹配，请重新输入手机上显示的数字")
        : say("The digits on your phone", "手机上显示的数字");
      const validate = (typed = ""): string | undefined =>
        /^\d+$/.test(typed.trim()) ? undefined : say("Type only digits.", "请只输入数字。");
      return answer(text({ message, validate, ...onStderr }));
    },
  });
}

/** A login starts at the usual host, not at the one of Tencent's that the last login ended on. */
function loginAddress(configured?: string): string {
  if (configured && !new URL(configured).hostname.endsWith(".qq.com")) return configured;
  return channelsSchema.shape.wechat.unwrap().shape.baseURL.parse(undefined);
}
