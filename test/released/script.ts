import type { Reply, RequestBody } from "../support/model-server.js";

export type Calls = [name: string, args: object][];

/** A script that answers each known message with its calls, and anything else, results included, with "Done." */
export function scriptOf(turns: Record<string, Calls>) {
  return ({ messages }: RequestBody): Reply => {
    // A message that starts with `/skill` reaches the model with that skill read.
    const skillRead = messages.at(-2)?.tool_calls?.[0].function.name === "read_skill";
    const { role, content } = messages.at(skillRead ? -3 : -1);
    const known = role === "user" && Object.keys(turns).find((text) => JSON.stringify(content).includes(text));
    return known ? { reasoning: "This needs a tool.", calls: turns[known] } : "Done.";
  };
}
