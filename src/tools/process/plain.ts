import { cut } from "../../config/cut.js";

/** A control sequence with its parameters and command, a title or link, a shorter escape, or one control character. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*|\x1b[ -/]*[0-~]|(?!\t)\p{Cc}/gu;

/** Output as it would be left on a screen: no colours, and only the last state of a line that was redrawn. */
export function plain(output: string): string {
  const lines = [""];
  let row = 0;
  let redraw = false;
  let position = 0;

  function print(text: string): void {
    if (!text) return;
    lines[row] = redraw ? text : (lines[row] ?? "") + text;
    redraw = false;
  }

  for (const { 0: control, 1: parameters, 2: command, index } of output.matchAll(CONTROL)) {
    print(output.slice(position, index));
    position = index + control.length;
    // `find -print0` and its kin end their items with NUL.
    if (control === "\n" || control === "\0") row++;
    if (command === "A" || command === "F") row = Math.max(0, row - (Number(parameters) || 1));
    if ("\n\0\r".includes(control) || (command && "AFG".includes(command))) redraw = true;
    if (command === "K" && (redraw || parameters === "2")) lines[row] = "";
    if (control === "\b") lines[row] = cut(lines[row] ?? "", 0, -1);
  }
  print(output.slice(position));
  lines[row] ??= "";
  return lines.join("\n");
}
