/** Like `slice`, but leaves out a character that either end would split, as an emoji takes two places in a string. */
export function cut(text: string, start: number, end?: number): string {
  const part = text.slice(start, end);
  return part.slice(isHalf(part, 0, 0xdc00) ? 1 : 0, isHalf(part, part.length - 1, 0xd800) ? -1 : undefined);
}

/** Whether a surrogate stands at `index`: a leading one (from U+D800) or a trailing one (from U+DC00). */
function isHalf(text: string, index: number, first: 0xd800 | 0xdc00): boolean {
  return (text.charCodeAt(index) & 0xfc00) === first;
}
