import type { ReadStream } from "node:tty";
import type { Screen } from "../screen/screen.js";

/** What arrived in one go: a key, the word that an input method committed, or a whole paste. */
export interface Input {
  text: string;
  pasted: boolean;
}

type Listener = (input: Input) => void;

export const CTRL_C = "\x03";
const CTRL_D = "\x04";
export const ESCAPE = "\x1b";
const PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l", start: "\x1b[200~", end: "\x1b[201~" };

/** Owns the terminal's input while anyone listens. Only the newest listener hears it. */
export class Keyboard {
  /** What was typed during a turn. The next prompt takes it, unless a question throws it away first. */
  readonly typedAhead: Input[] = [];
  readonly #listeners: Listener[] = [];
  /** The parts of a paste whose end has not come yet. */
  #paste: string[] | undefined;
  /** The start of a paste marker that was split between two reads. */
  #carry = "";

  constructor(private readonly stdin: ReadStream) {}

  /** Returns the function that stops listening. */
  listen(listener: Listener): () => void {
    if (this.#listeners.push(listener) === 1) this.#take();
    return () => {
      const index = this.#listeners.indexOf(listener);
      if (index < 0) return;
      this.#listeners.splice(index, 1);
      if (this.#listeners.length === 0) this.#release();
    };
  }

  /** Gives the terminal to something that reads it for itself, such as an editor or a picker. */
  async lend<T>(borrower: () => Promise<T>): Promise<T> {
    if (this.#listeners.length === 0) return borrower();
    this.#release();
    try {
      return await borrower();
    } finally {
      this.#take();
    }
  }

  #take(): void {
    this.stdin.setRawMode(true).setEncoding("utf8").on("data", this.#read).resume();
    process.stderr.write(PASTE.on);
    process.on("exit", this.#release);
  }

  readonly #release = (): void => {
    process.off("exit", this.#release);
    process.stderr.write(PASTE.off);
    // A terminal that has hung up reports an error here, and there is nothing left to restore.
    const ignore = (): void => {};
    this.stdin.off("data", this.#read).pause().on("error", ignore).setRawMode(false).off("error", ignore);
  };

  readonly #read = (chunk: string): void => {
    let text = this.#carry + chunk;
    const marker = (): string => (this.#paste ? PASTE.end : PASTE.start);
    for (let at = text.indexOf(marker()); at >= 0; at = text.indexOf(marker())) {
      const before = text.slice(0, at);
      text = text.slice(at + marker().length);
      if (this.#paste) this.#send(this.#paste.join("") + before, true);
      else this.#send(before, false);
      this.#paste = this.#paste ? undefined : [];
    }
    const tail = text.slice(Math.max(0, text.lastIndexOf(ESCAPE)));
    this.#carry = marker().startsWith(tail) && (this.#paste || tail !== ESCAPE) ? tail : "";
    text = text.slice(0, text.length - this.#carry.length);
    if (this.#paste) this.#paste.push(text);
    // Where a terminal does not mark pastes, several lines in one read are taken for one.
    else this.#send(text, /[\r\n][^\r\n]/.test(text));
  };

  #send(text: string, pasted: boolean): void {
    if (text) this.#listeners.at(-1)?.({ text: pasted ? text.replace(/\r\n?/g, "\n") : text, pasted });
  }
}

/** Keys count only after this long a pause, so that one meant for something else chooses nothing. */
const QUIET_MS = 350;

export const YES = ["1", "y", "yes", "是", "好"] as const;
export const NO = ["2", "n", "no", "否", "不"] as const;

/** The choices on one line, each with its first two keys. */
export function menuOf(choices: readonly { keys: readonly string[]; label: string }[], { colors }: Screen): string {
  return choices.map(({ keys, label }) => `${colors.bold(`[${keys[0]}/${keys[1]}]`)} ${label}`).join("  ");
}

/**
 * Waits until typing has stopped, calls `offer`, and returns the choice whose key is then pressed. Earlier keys,
 * pastes and Enter choose nothing. It is undefined after Ctrl-C, Ctrl-D or Esc.
 */
export function readChoice<Choice extends { keys: readonly string[] }>(
  keyboard: Keyboard,
  choices: readonly Choice[],
  offer: () => void,
  signal: AbortSignal,
): Promise<Choice | undefined> {
  if (signal.aborted) return Promise.resolve(undefined);
  keyboard.typedAhead.length = 0;
  return new Promise((resolve) => {
    let offered = false;
    let ready = false;
    const quiet = setTimeout(() => {
      if (!offered) offer();
      offered = ready = true;
    }, QUIET_MS);

    function finish(choice?: Choice): void {
      clearTimeout(quiet);
      stop();
      signal.removeEventListener("abort", abandon);
      resolve(choice);
    }

    const abandon = (): void => finish();
    const stop = keyboard.listen(({ text, pasted }) => {
      if (!pasted && (text.includes(CTRL_C) || (ready && [CTRL_D, ESCAPE].includes(text)))) return finish();
      // NFKC turns the full-width letters and digits of an input method into plain ones.
      const key = text.normalize("NFKC").trim().toLowerCase();
      const choice = choices.find(({ keys }) => keys.includes(key));
      if (choice && ready && !pasted) return finish(choice);
      if (ready && /^[\r\n]+$/.test(text)) return;
      ready = false;
      quiet.refresh();
    });
    signal.addEventListener("abort", abandon);
  });
}
