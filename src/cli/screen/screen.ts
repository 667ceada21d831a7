import type { WriteStream } from "node:tty";
import stringWidth from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import picocolors from "picocolors";

/** A line that is being typed, split at the cursor, and the notes above it. */
interface InputLine {
  above: string[];
  prompt: string;
  before: string;
  after: string;
}

/**
 * Lines that stay, and below them on a terminal a few live ones that are redrawn, and an input line. Callers pass
 * printable text.
 */
export class Screen {
  readonly animated: boolean;
  readonly colors: ReturnType<typeof picocolors.createColors>;
  #live: string[] = [];
  #input: InputLine | undefined;
  /** How many rows are drawn above the cursor, if anything is. */
  #drawn: number | undefined;
  #afterGap = false;

  constructor(private readonly stream: WriteStream) {
    this.animated = Boolean(stream.isTTY) && process.env.TERM !== "dumb";
    this.colors = picocolors.createColors(this.animated && stream.hasColors());
  }

  get width(): number {
    return this.stream.isTTY ? Math.max(20, this.stream.columns || 80) : Number.POSITIVE_INFINITY;
  }

  print(text: string): void {
    this.#live = [];
    this.stream.write(`${this.#erase()}${text}\n${this.#foot()}`);
    this.#afterGap = text === "";
  }

  /** An empty line, unless there is one already. */
  gap(): void {
    if (!this.#afterGap) this.print("");
  }

  /** Replaces the live lines. */
  live(lines: string[]): void {
    this.#live = lines;
    if (this.animated) this.stream.write(this.#erase() + this.#foot());
  }

  /** Replaces the input line, or removes it. */
  input(line?: InputLine): void {
    this.#input = line;
    this.live(this.#live);
  }

  ring(): void {
    if (this.animated) this.stream.write("\x07");
  }

  /** Breaks a line into rows that fit beside a margin, anywhere, so that every character and space is kept. */
  cut(line: string, margin: number): string[] {
    if (!this.animated) return [line];
    const rows = [""];
    let used = 0;
    for (const character of line) {
      const shown = character === "\t" ? "    " : character;
      const width = stringWidth(shown);
      if (used + width > this.width - margin) {
        rows.push("");
        used = 0;
      }
      rows[rows.length - 1] += shown;
      used += width;
    }
    return rows;
  }

  #erase(): string {
    const rows = this.#drawn;
    this.#drawn = undefined;
    return rows === undefined ? "" : `\r${rows ? `\x1b[${rows}A` : ""}\x1b[J`;
  }

  /** Only as many rows as fit are drawn, because what scrolls away cannot be erased. */
  #foot(): string {
    if (!this.animated || (this.#live.length === 0 && !this.#input)) return "";
    const rows = [...this.#live, ...(this.#input?.above ?? [])].slice(-Math.max(1, (this.stream.rows || 24) - 2));
    this.#drawn = rows.length;
    // With wrapping off, each line takes one row whatever the terminal thinks of its width.
    return `\x1b[?7l${rows.map((row) => `${row}\n`).join("")}${this.#input ? this.#inputRow(this.#input) : ""}\x1b[?7h`;
  }

  /** The part of the line around the cursor. The real cursor is left there, as an input method draws its window at it. */
  #inputRow({ prompt, before, after }: InputLine): string {
    const margin = stringWidth(prompt) + 2;
    const characters = Array.from(before.slice(-2 * this.width));
    let room = this.width - margin;
    const from = characters.findLastIndex((character) => {
      room -= stringWidth(character);
      return room < 0;
    });
    const left = prompt + (from < 0 ? "" : "…") + characters.slice(from + 1).join("");
    const [right] = this.cut(after.slice(0, this.width), stringWidth(left));
    return `${left}${right}\x1b[${stringWidth(left) + 1}G`;
  }
}

/** Breaks styled text at spaces, or inside a run without any, as Chinese is. */
export function wrap(text: string, width: number): string {
  return Number.isFinite(width) ? wrapAnsi(text, Math.max(4, width), { hard: true }) : text;
}
