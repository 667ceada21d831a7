import type { CompleterResult } from "node:readline";
import { Editor } from "./editor.js";
import type { Keyboard } from "./keyboard.js";

interface LineOptions {
  prompt: string;
  initial?: string;
  /** Newest first. */
  history?: string[];
  /** What Tab does with the text before the cursor. */
  complete?(before: string): CompleterResult;
  /** Called for Ctrl-C on an empty line. Returning true keeps the prompt open. */
  onInterrupt?(): boolean;
  signal?: AbortSignal;
}

/**
 * Reads a line, with the usual editing keys, and starts with the keyboard's draft. It is undefined after Ctrl-D, or
 * Ctrl-C on an empty line.
 */
export function readLine(keyboard: Keyboard, options: LineOptions): Promise<string | undefined> {
  const { prompt, initial = "", history, complete, onInterrupt, signal } = options;
  const completer = (before: string): CompleterResult => complete?.(before) ?? [[], before];
  const editor = new Editor({ output: process.stderr, prompt, signal, history, completer });
  const { readline } = editor;

  return new Promise((resolve) => {
    const stop = keyboard.listen((input) => editor.type(input));
    let answer: string | undefined;
    readline.once("line", (line) => {
      answer = editor.unfold(line);
      readline.close();
    });
    readline.on("SIGINT", () => {
      if (readline.line) editor.clear();
      else if (onInterrupt?.()) readline.prompt();
      else readline.close();
    });
    readline.once("close", () => {
      stop();
      if (answer === undefined) process.stderr.write("\n");
      resolve(answer);
    });
    readline.prompt();
    const { after } = keyboard.draft;
    editor.insert(initial + keyboard.draft.take());
    for (const _ of after) readline.write("", { name: "left" });
  });
}
