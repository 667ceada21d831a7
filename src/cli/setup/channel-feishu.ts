import { confirm, log, select } from "@clack/prompts";
import { hasSdk, installSdk } from "../../chat-apps/feishu/sdk.js";
import type { Settings } from "../../config/settings.js";
import { hint } from "../hint.js";
import { answer, onStderr } from "./wizard.js";

const FEISHU = "https://open.feishu.cn";
const LARK = "https://open.larksuite.com";

/** Feishu's address or Lark's. A private deployment's is kept. */
export async function askFeishuAddress({ config, say }: Settings): Promise<string> {
  const current = config.channels.feishu?.baseURL ?? FEISHU;
  if (current !== FEISHU && current !== LARK) return current;
  const options = [
    { value: FEISHU, label: say("Feishu (feishu.cn)", "飞书（feishu.cn）") },
    { value: LARK, label: say("Lark (larksuite.com)", "Lark（larksuite.com）") },
  ];
  const message = say("Feishu or Lark? (↑ ↓ Enter)", "飞书还是 Lark？（↑ ↓ 选择，回车确认）");
  return answer(select<string>({ message, options, initialValue: current, ...onStderr }));
}

export async function offerFeishuSdk({ home, say }: Settings): Promise<void> {
  if (hasSdk(home)) return;
  const agreed = await confirm({
    message: say(
      "Feishu needs its SDK (about 40 MB). Install it with npm now?",
      "飞书需要官方 SDK（约 40 MB）。现在用 npm 安装吗？",
    ),
    active: say("Yes", "是"),
    inactive: say("No", "否"),
    ...onStderr,
  });
  if (agreed !== true) {
    const again = hint("setup", "feishu");
    log.warn(say(`To install it later: ${again}`, `之后再安装：${again}`), onStderr);
    return;
  }
  log.step(say("Installing…", "正在安装……"), onStderr);
  await installSdk(home);
}
