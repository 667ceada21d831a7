import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { outputFolder } from "../../base/files.js";
import { cut, type Say } from "../../base/text.js";
import { clip, RESULT_LIMIT } from "../clip.js";

/** Leaves room in a result for the exit code and notes. */
const SHOWN = RESULT_LIMIT - 2000;
/** Characters kept at each end: more than are shown, because colours and redrawn lines fall away. */
const KEPT = 64_000;
const FILE_MB = 10;
const INTERVAL_MS = 100;
const EVENT_LIMIT = 8000;
const TOTAL_LIMIT = 1_000_000;
/** A control sequence with its parameters and command, a title or link, a shorter escape, or one control character. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*|\x1b[ -/]*[0-~]|(?!\t)\p{Cc}/gu;

/** What a process prints, in bounded memory: the head and the tail for the model, and long output in a file. */
export class Transcript {
  readonly #file: string;
  #head = "";
  #tail = "";
  #length = 0;
  #unsaved = "";
  #savedBytes = 0;
  #saveFailed = false;

  constructor(home: string, thread: string) {
    this.#file = join(outputFolder(home, thread), `${randomUUID().slice(0, 8)}.log`);
  }

  get hasNewOutput(): boolean {
    return this.#length > 0;
  }

  write(text: string): void {
    const room = KEPT - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * KEPT) this.#tail = this.#tail.slice(-KEPT);
    this.#length += text.length;
    this.#save(text);
  }

  /** What was printed since the last time, as plain text that fits in a result. */
  take(): string {
    const dropped = this.#length > this.#head.length + this.#tail.length;
    const whole = dropped
      ? `${cut(plain(this.#head), 0, SHOWN / 2)}\n[… left out …]\n${cut(plain(this.#tail), -SHOWN / 2)}`
      : plain(this.#head + this.#tail);
    const text = (dropped ? whole.toWellFormed() : clip(whole, SHOWN)).trimEnd();
    const note = dropped || whole.length > SHOWN ? `\n[${this.#length} characters in all. ${this.#whereSaved()}]` : "";
    this.#head = this.#tail = "";
    this.#length = 0;
    return text + note;
  }

  #whereSaved(): string {
    if (this.#saveFailed) return "They could not be saved.";
    return `${this.#savedBytes < FILE_MB * 1e6 ? "Saved" : `The first ${FILE_MB} MB are`} in ${this.#file}`;
  }

  /** Writing synchronously holds back a process that prints faster than the disk takes it. */
  #save(text: string): void {
    const room = FILE_MB * 1e6 - this.#savedBytes;
    if (room <= 0 || this.#saveFailed) return;
    this.#unsaved += text;
    if (this.#savedBytes === 0 && this.#unsaved.length <= SHOWN) return;
    const all = Buffer.from(this.#unsaved);
    // The decoder holds back a character that the limit splits.
    const bytes = all.length > room ? Buffer.from(new StringDecoder().write(all.subarray(0, room))) : all;
    this.#unsaved = "";
    try {
      if (this.#savedBytes === 0) mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      appendFileSync(this.#file, bytes, { mode: 0o600 });
      this.#savedBytes += Math.min(all.length, room);
    } catch {
      this.#saveFailed = true;
    }
  }
}

/** Shows output as it comes, but no faster and no more than a front end can take. */
export class LiveOutput {
  #waiting = "";
  #room = TOTAL_LIMIT;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly emit: (text: string) => void,
    private readonly say: Say,
  ) {}

  write(text: string): void {
    if (this.#room <= 0) return;
    this.#waiting += text;
    if (this.#waiting.length > EVENT_LIMIT) this.#waiting = `\n[…]\n${cut(this.#waiting, -EVENT_LIMIT)}`;
    this.#timer ??= setTimeout(() => this.#flush(), INTERVAL_MS);
  }

  /** Shows what is left. A job prints on after its call, when nobody listens any more. */
  end(): void {
    this.#flush();
    this.#room = 0;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#waiting) return;
    this.emit(stripVTControlCharacters(this.#waiting).toWellFormed());
    this.#room -= this.#waiting.length;
    this.#waiting = "";
    if (this.#room <= 0) this.emit(this.say("\n[Further output is not shown live.]\n", "\n[后续输出不再实时显示。]\n"));
  }
}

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
    // `find -print0` and similar commands end their items with NUL.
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
