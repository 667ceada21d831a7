import { z } from "zod";
import { SANDBOX_USES } from "../config/rules.js";

/** The front end that a decision came through, and who made it. `threads` sets both, whatever it was given. */
const origin = { via: z.string().optional(), user: z.string().nullish() };

export const decisionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve"), remember: z.enum(["thread", "always"]).optional(), ...origin }),
  z.object({
    type: z.literal("edit"),
    editedAction: z.object({ name: z.string(), args: z.record(z.string(), z.unknown()) }),
    ...origin,
  }),
  z.object({ type: z.literal("reject"), message: z.string().optional() }),
  // It approves nothing. It switches on a use of the sandbox that the request offered, and the call is judged again.
  z.object({ type: z.literal("sandbox"), use: z.enum(SANDBOX_USES), remember: z.enum(["thread", "always"]) }),
]);

/** A person's answer to one request, in the shape of LangChain's `Decision`. `sandbox` is ours. */
export type Decision = z.infer<typeof decisionSchema>;

/** Decisions by request id, as the server takes them. A bare word stands for the decision of that type. */
export const decisionsByIdSchema = z.record(
  z.string(),
  z.preprocess(
    (given: Decision | "approve" | "reject") => (typeof given === "string" ? { type: given } : given),
    decisionSchema,
  ),
);

/** Clients that were written for LangChain's Python send `edited_action`. */
function withEditedAction(given: unknown): unknown {
  return given instanceof Object && "edited_action" in given ? { editedAction: given.edited_action, ...given } : given;
}

const responseSchema = z.object({ decisions: z.array(z.preprocess(withEditedAction, decisionSchema)) });

/** One decision for each of `count` requests, from whatever a graph was resumed with. An unreadable answer is a no. */
export function readAnswer(answer: unknown, count: number): Decision[] {
  const word = typeof answer === "string" ? answer.trim().toLowerCase() : undefined;
  if (word === "approve" || word === "reject") return Array(count).fill({ type: word });
  const decisions = responseSchema.safeParse(answer).data?.decisions;
  if (decisions?.length === count) return decisions;
  return Array(count).fill({ type: "reject", message: "The answer to the approval request could not be read." });
}
