import { stripVTControlCharacters } from "node:util";
import { visible } from "../../base/text.js";

/** Invisible characters that honest text needs: the joiners in emoji and in Persian, and the tags in some flags. */
const JOINERS = /([\u200c\u200d]|\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f})/u;

/** Text from a model, a tool or a file, with whatever could drive the terminal spelled out. */
export function printable(text: string): string {
  const parts = text.replaceAll("\r\n", "\n").split(JOINERS);
  return parts.map((part, index) => (index % 2 ? part : visible(part))).join("");
}

/** A line of a program's output as it would finally look: no colours, and only the last of its redraws. */
export function outputLine(line: string): string {
  const plain = stripVTControlCharacters(line).trimEnd();
  return printable(plain.slice(plain.lastIndexOf("\r") + 1));
}

/** The start of `text`, on one line. */
export function oneLine(text: string, limit: number): string {
  const characters = Array.from(
    text
      .trim()
      .slice(0, limit * 8)
      .replace(/\s+/g, " "),
  );
  return printable(characters.slice(0, limit).join("")) + (characters.length > limit ? "…" : "");
}

/** Untrusted text on one line. A file's name may hold a newline, which could otherwise fake another line. */
export function inline(text: string): string {
  return visible(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

/** Prints JSON to stdout. The control characters that JSON allows raw are escaped too, which changes no value. */
export function printJson(value: unknown): void {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  console.log(JSON.stringify(value).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped));
}
