import { z } from "zod";
import { CHAT_APPS } from "../chat-apps/index.js";
import { VARIABLE } from "./mcp.js";

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

/** The `notify:` section of `config.yaml`: where the outcomes of unattended work go. */
export const notifySchema = z.strictObject({
  desktop: z.boolean().default(false),
  /** A chat app. Each person hears of their own work, in their direct chat there. */
  chat: z
    .string()
    .toLowerCase()
    .pipe(z.enum([...CHAT_APPS.keys()]))
    .optional(),
  webhook: z
    .string()
    .trim()
    .refine((text) => isWebAddress(text) || text.search(VARIABLE) >= 0, "It should look like https://host/path")
    .optional(),
});

export type NotifySettings = z.infer<typeof notifySchema>;

/** `notify.webhook`, with its variables filled in. */
export function webhookOf({ webhook }: NotifySettings, env: NodeJS.ProcessEnv): string | undefined {
  const fill = (_whole: string, variable: string, fallback = ""): string => env[variable] || fallback;
  return webhook?.replace(VARIABLE, fill).trim() || undefined;
}
