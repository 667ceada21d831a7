import { createInterface, type Interface, type ReadLineOptions } from "node:readline";
import { PassThrough } from "node:stream";
import { oneLine, printable } from "../screen/printable.js";

/** What arrived in one go: a key, the word that an input method committed, or a whole paste. */
export interface Input {
  text: string;
  pasted: boolean;
}

export const CTRL_C = "\x03";
export const CTRL_D = "\x04";
export const ESCAPE = "\x1b";
export const ALT_ENTER = `${ESCAPE}\r`;

const LINE_BREAK = "↵";
const LONGEST_SHOWN = 1000;

/**
 * Readline, fed by us. It edits a single line, so longer text is shown as a short label, and put back when the line is
 * read. Without an `output` it draws nothing.
 */
export class Editor {
  readonly readline: Interface;
  readonly #input = new PassThrough();
  readonly #folded = new Map<string, string>();

  constructor({ history = [], ...options }: Omit<ReadLineOptions, "input">) {
    this.readline = createInterface({
      ...options,
      input: this.#input,
      terminal: true,
      history: history.map((entry) => this.#fold(entry)),
      historySize: history.length + 1,
    });
    // Readline would stop the process with the terminal still in raw mode.
    this.readline.on("SIGTSTP", () => {});
  }

  type({ text, pasted }: Input): void {
    if (pasted) this.readline.write(this.#fold(text));
    else if (text === ALT_ENTER) this.readline.write(this.#fold("\n"));
    else this.#input.emit("data", text);
  }

  /** Inserts text that was typed elsewhere, so that its lines can still be edited. */
  insert(text: string): void {
    for (const part of text.length > LONGEST_SHOWN ? [text] : text.split(/(\n)/))
      this.type({ text: part, pasted: true });
  }

  clear(): void {
    this.readline.write("", { ctrl: true, name: "e" });
    this.readline.write("", { ctrl: true, name: "u" });
  }

  unfold(line: string): string {
    return line.replace(/\[#\d+ [^[\]]*\]|↵/g, (label) => this.#folded.get(label) ?? label);
  }

  #fold(text: string): string {
    if (text.length <= LONGEST_SHOWN && !/[\n\t]/.test(text) && printable(text) === text) return text;
    const lines = text.trimEnd().split("\n").length;
    const start = oneLine(text, 30).replace(/[[\]]/g, "");
    const label = text === "\n" ? LINE_BREAK : `[#${this.#folded.size + 1} ${start} ${LINE_BREAK}${lines}]`;
    this.#folded.set(label, text);
    return label;
  }
}
