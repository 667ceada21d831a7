import { randomUUID } from "node:crypto";
import type { TemplateCard } from "@wecom/aibot-node-sdk";
import type { Say } from "../../config/language.js";
import type { Incoming } from "../contract.js";

/** Only the buttons: a card cuts its text off after about 100 characters. */
export function cardFor(request: string, say: Say): TemplateCard {
  return {
    card_type: "button_interaction",
    main_title: { title: say("Approve the request above?", "是否批准上面的请求？") },
    button_list: [
      { text: say("Approve", "批准"), style: 1, key: `approve:${request}` },
      { text: say("Reject", "拒绝"), style: 2, key: `reject:${request}` },
    ],
    // WeCom refuses an id that the bot has ever used.
    task_id: randomUUID(),
  };
}

export function pressOf(key = ""): Incoming["press"] {
  const [, choice, request] = /^(approve|reject):(.+)$/s.exec(key) ?? [];
  return request ? { request, approve: choice === "approve" } : undefined;
}
