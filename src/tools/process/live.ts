import { stripVTControlCharacters } from "node:util";
import { cut } from "../../config/cut.js";
import type { Say } from "../../config/language.js";

const INTERVAL_MS = 100;
const EVENT_LIMIT = 8000;
const TOTAL_LIMIT = 1_000_000;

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
