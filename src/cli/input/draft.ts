import type { CompleterResult } from "node:readline";
import { CTRL_D, Editor, ESCAPE, type Input } from "./editor.js";

/** What is typed while no prompt is open, as during a turn or at a menu. It lasts until it is sent, or a prompt takes it. */
export class Draft {
  /** Whole messages and commands that wait for the end of the turn, oldest first. */
  readonly queued: string[] = [];
  /** What Tab does with the text before the cursor. */
  completer: (before: string) => CompleterResult = (before) => [[], before];
  /** What the last key could have completed to, if there were several. */
  candidates: string[] = [];
  readonly #editor = new Editor({ completer: (before: string) => this.completer(before) });

  /** The line as it is shown, up to the cursor. */
  get before(): string {
    const { line, cursor } = this.#editor.readline;
    return line.slice(0, cursor);
  }

  get after(): string {
    const { line, cursor } = this.#editor.readline;
    return line.slice(cursor);
  }

  get isEmpty(): boolean {
    return this.#editor.readline.line === "";
  }

  /** Takes a key. After Enter, or a Tab with nothing to complete, it gives up its text. */
  type(input: Input): { text: string; key: "enter" | "tab" } | undefined {
    const key = input.pasted ? undefined : input.text;
    const matches = key === "\t" ? this.completer(this.before)[0] : [];
    this.candidates = matches.length > 1 ? matches : [];
    if (key === "\r" || key === "\n" || (key === "\t" && matches.length === 0)) {
      const text = this.take().trim();
      return text ? { text, key: key === "\t" ? "tab" : "enter" } : undefined;
    }
    // Readline would join Esc to the next key, and close at Ctrl-D.
    if (key !== ESCAPE && !(key === CTRL_D && this.isEmpty)) this.#editor.type(input);
    return undefined;
  }

  /** Empties the line, and returns its text. */
  take(): string {
    const text = this.#editor.unfold(this.#editor.readline.line);
    this.#editor.clear();
    return text;
  }

  /** Moves the queued messages back into the line, so that none is sent without another look. */
  unqueue(): void {
    if (this.queued.length === 0) return;
    this.#editor.insert([...this.queued.splice(0), this.take()].filter(Boolean).join("\n"));
  }
}
