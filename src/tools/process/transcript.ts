import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { cut } from "../../config/cut.js";
import { outputFolder } from "../../config/paths.js";
import { clip, RESULT_LIMIT } from "../clip.js";
import { plain } from "./plain.js";

/** Leaves room in a result for the exit code and notes. */
const SHOWN = RESULT_LIMIT - 2000;
/** Characters kept at each end: more than are shown, because colours and redrawn lines fall away. */
const KEPT = 64_000;
const FILE_MB = 10;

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

  get hasNews(): boolean {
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
