import { isCrlf, withNewline } from "./encoding.js";

const MAX_LENGTH = 2_000_000;
const TIMEOUT_MS = 500;

/** A whole unified diff, without file headers. Nothing for texts so large that the change is better told in words. */
export async function unifiedDiff(before: string, after: string): Promise<string | undefined> {
  if (Math.max(before.length, after.length) > MAX_LENGTH) return undefined;
  // Endings that stay as they are would show as an escape on every line.
  if (isCrlf(before) && isCrlf(after)) return unifiedDiff(withNewline(before, "\n"), withNewline(after, "\n"));
  const { createPatch, OMIT_HEADERS } = await import("diff");
  const options = { context: 3, timeout: TIMEOUT_MS, headerOptions: OMIT_HEADERS };
  const patch = createPatch("", before, after, undefined, undefined, options) ?? everyLineReplaced(before, after);
  return patch.replace(/\n$/, "");
}

/** The shortest diff can take quadratic time to find. This one is longer, and just as true. */
function everyLineReplaced(before: string, after: string): string {
  const [removed, added] = [marked("-", before), marked("+", after)];
  return [`@@ -1,${removed.length} +1,${added.length} @@`, ...removed, ...added].join("\n");
}

export function marked(sign: "-" | "+", text: string): string[] {
  const lines = text ? text.replace(/\n$/, "").split("\n") : [];
  return lines.map((line) => sign + line);
}
