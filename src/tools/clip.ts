import { cut } from "../base/text.js";

/** The most characters of one result that the model gets. Tools that can page stay below it. */
export const RESULT_LIMIT = 16_000;

/** The one truncation rule: keep the head and the tail, and never leave half of a character. */
export function clip(text: string, limit: number = RESULT_LIMIT): string {
  if (text.length <= limit) return text.toWellFormed();
  const keep = Math.floor(limit / 2);
  const [head, tail] = [cut(text, 0, keep), cut(text, text.length - keep)];
  return `${head}\n[… ${text.length - head.length - tail.length} characters left out …]\n${tail}`.toWellFormed();
}

/** At most `length` characters of a line, from a little before `position`. */
export function excerpt(line: string, position: number, length: number): string {
  if (line.length <= length) return line;
  const start = Math.max(0, position - Math.floor(length / 4));
  const end = start + length;
  return (start > 0 ? "…" : "") + cut(line, start, end) + (end < line.length ? "…" : "");
}

/** The start of a text as one line of at most `length` characters. */
export function oneLine(text: string, length: number): string {
  const line = cut(text, 0, 4 * length)
    .trim()
    .replace(/\s+/g, " ");
  return (line.length > length ? `${cut(line, 0, length - 1)}…` : line).toWellFormed();
}
