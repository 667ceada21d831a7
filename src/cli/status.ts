import { describeMode } from "../approval/modes.js";
import { usageFigures } from "./screen/describe.js";
import { inline } from "./screen/printable.js";
import type { Session } from "./session.js";

/** The model, the mode, the context used and, where prices are set, the thread's cost. */
export async function statusLine({ service, say }: Session, thread: string): Promise<string> {
  const { model, context, contextWindow, usage } = await service.threads.modelUse(thread);
  const mode = describeMode(await service.approvals.mode(thread), say);
  const short = (tokens: number): string => tokens.toLocaleString("en", { notation: "compact" });
  const used = contextWindow ? `${Math.round((100 * context) / contextWindow)}%` : short(context);
  const cost = usageFigures(usage).at(-1);
  const parts = [
    model,
    mode,
    say(`context ${used}`, `上下文 ${used}`),
    usage.cost !== undefined && say(`cost ${cost}`, `费用 ${cost}`),
  ];
  return inline(parts.filter(Boolean).join(" · "));
}
