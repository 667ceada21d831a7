import type { ContentBlock } from "@modelcontextprotocol/client";

/**
 * Whether a result's structured part says something that its content does not. Servers repeat it in many shapes: as
 * JSON, as one block for each item, or as a text that the structured part only wraps. So the values are compared.
 */
export function addsTo(content: ContentBlock[], structured: unknown): boolean {
  if (structured === undefined) return false;
  if (content.length === 0) return true;
  const parsed = content.map((block) => (block.type === "text" ? jsonIn(block.text) : undefined));
  const said = valuesIn([content, parsed]);
  return [...valuesIn(structured)].some((value) => !said.has(value));
}

function valuesIn(data: unknown): Set<string> {
  const values = new Set<string>();
  const queue = [data];
  for (const each of queue) {
    if (each instanceof Object) for (const inner of Object.values(each)) queue.push(inner);
    // A long id is exact in the text, and rounded in the structured part.
    else values.add(String(/^-?\d+$/.test(String(each)) ? Number(each) : each));
  }
  return values;
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
