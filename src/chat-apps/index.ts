import type { ChatApp } from "./contract.js";
import { dingtalk } from "./dingtalk/index.js";
import { feishu } from "./feishu/index.js";
import { telegram } from "./telegram/index.js";
import { wechat } from "./wechat/index.js";
import { wecom } from "./wecom/index.js";

/** Every chat app, by its name in config.yaml and in `clawgraph setup`. No other code names one. */
export const CHAT_APPS = new Map<string, ChatApp>([
  ["feishu", feishu],
  ["dingtalk", dingtalk],
  ["wecom", wecom],
  ["wechat", wechat],
  ["telegram", telegram],
]);
