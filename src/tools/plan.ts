import type { BaseMessage, ToolMessage } from "@langchain/core/messages";
import { z } from "zod";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";
import { oneLine } from "./clip.js";

const MOST_ITEMS = 50;
const ITEM_LENGTH = 200;

const itemSchema = z.object({ text: z.string(), status: z.enum(["todo", "doing", "done"]) });

export type PlanItem = z.infer<typeof itemSchema>;

/** The plan is kept in the `details` of the tool's result, so it is checkpointed and rewound with the conversation. */
export function planTool(): BuiltinTool {
  return defineBuiltin({
    name: "plan",
    description: "Keep a checklist of a long task.",
    schema: z
      .object({ items: z.array(itemSchema) })
      .refine(({ items }) => items.length <= MOST_ITEMS, `A plan has at most ${MOST_ITEMS} items`),
    effect: "read",
    summary: ({ items }) => `${items.filter(({ status }) => status === "done").length}/${items.length}`,
    run({ items }) {
      const plan = items.map(({ text, status }) => ({ text: oneLine(text, ITEM_LENGTH), status }));
      const next = plan.find(({ status }) => status === "doing") ?? plan.find(({ status }) => status === "todo");
      return { text: next ? `Saved. Now do: ${next.text}` : "Saved. Nothing is left.", details: { plan } };
    },
  });
}

/** The plan in a result's `details`, if there is one. Any tool may give details, so their shape is checked. */
export function planIn(details: unknown): PlanItem[] | undefined {
  const { plan } = (details ?? {}) as { plan?: unknown };
  return plan === undefined ? undefined : z.array(itemSchema).safeParse(plan).data;
}

export function planOf(message: BaseMessage): PlanItem[] | undefined {
  return planIn((message as ToolMessage).artifact?.details);
}
