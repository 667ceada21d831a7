/** What Markdown would hide or turn into something else: within a line, and at its start. */
const INLINE = /[*`\\<~]|\][(:[]|\[[^[\]]*$|&#?\w+;|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|\$.*\$/u;
const LEADING = /^([#>+|\s]|[-=:| ]+$|(-|\d+[.)])\s+([-#>+\s]|\d+[.)]|$))/;

/**
 * Markdown that shows `text` as it is, for apps that render every message. The lines from the first to the last with
 * markup go in one code block, which WeCom and WeChat both document; neither documents backslash escapes.
 * It adds at most 8 characters, and one for each line that would close the block.
 */
export function literal(text: string): string {
  const lines = text.split(/\r\n?|\n/);
  const marked = lines.map((line) => INLINE.test(line) || LEADING.test(line));
  const [first, last] = [marked.indexOf(true), marked.lastIndexOf(true)];
  if (first < 0) return text;
  const block = lines.slice(first, last + 1).map((line) => (/^\s*```/.test(line) ? `\u200b${line}` : line));
  return [...lines.slice(0, first), "```", ...block, "```", ...lines.slice(last + 1)].join("\n");
}
