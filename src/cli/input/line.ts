import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { oneLine, printable } from "../screen/printable.js";
import { ESCAPE, type Input, type Keyboard } from "./keyboard.js";

interface LineOptions {
  prompt: string;
  initial?: string;
  /** Newest first. */
  history?: string[];
  /** What Tab completes. */
  words?: string[];
  /** Called for Ctrl-C on an empty line. Returning true keeps the prompt open. */
  onInterrupt?(): boolean;
  signal?: AbortSignal;
}

const ALT_ENTER = `${ESCAPE}\r`;
const LINE_BREAK = "↵";
const LONGEST_SHOWN = 1000;

/** Reads a line, with the usual editing keys. It is undefined after Ctrl-D, or Ctrl-C on an empty line. */
export function readLine(keyboard: Keyboard, options: LineOptions): Promise<string | undefined> {
  const { prompt, initial = "", history = [], words = [], onInterrupt, signal } = options;
  const { fold, unfold } = folds();
  const input = new PassThrough();
  const editor = createInterface({
    input,
    output: process.stderr,
    terminal: true,
    prompt,
    signal,
    history: history.map(fold),
    historySize: history.length + 1,
    completer: (line: string) => [words.filter((word) => line && word.startsWith(line)), line],
  });
  let open = true;

  function type({ text, pasted }: Input): void {
    if (pasted) editor.write(fold(text));
    else if (text === ALT_ENTER) editor.write(fold("\n"));
    else input.emit("data", text);
  }

  return new Promise((resolve) => {
    const stop = keyboard.listen(type);
    let answer: string | undefined;
    editor.once("line", (line) => {
      answer = unfold(line);
      editor.close();
    });
    editor.on("SIGINT", () => {
      if (editor.line) {
        editor.write("", { ctrl: true, name: "e" });
        editor.write("", { ctrl: true, name: "u" });
      } else if (onInterrupt?.()) editor.prompt();
      else editor.close();
    });
    // Readline would stop the process with the terminal still in raw mode.
    editor.on("SIGTSTP", () => {});
    editor.once("close", () => {
      open = false;
      stop();
      if (answer === undefined) process.stderr.write("\n");
      resolve(answer);
    });
    editor.prompt();
    editor.write(initial);
    for (const early of [...keyboard.typedAhead]) {
      if (!open) break;
      keyboard.typedAhead.shift();
      type(early);
    }
  });
}

/** Readline edits a single line, so longer text is shown as a short label, and put back when the line is sent. */
function folds(): { fold(text: string): string; unfold(line: string): string } {
  const folded = new Map<string, string>();
  return {
    fold(text) {
      if (text.length <= LONGEST_SHOWN && !/[\n\t]/.test(text) && printable(text) === text) return text;
      const lines = text.trimEnd().split("\n").length;
      const start = oneLine(text, 30).replace(/[[\]]/g, "");
      const label = text === "\n" ? LINE_BREAK : `[#${folded.size + 1} ${start} ${LINE_BREAK}${lines}]`;
      folded.set(label, text);
      return label;
    },
    unfold: (line) => line.replace(/\[#\d+ [^[\]]*\]|↵/g, (label) => folded.get(label) ?? label),
  };
}
