import { basename } from "node:path";
import type { ReadStream } from "node:tty";
import { Screen } from "../screen/screen.js";
import { Draft } from "./draft.js";
import { ALT_ENTER, CTRL_C, CTRL_D, ESCAPE, type Input } from "./editor.js";

type Listener = (input: Input) => void;

/** The keys that listeners act on. Each is sent by itself, also when it comes in one read with others. */
const ACTING_KEYS = new RegExp(`(${ALT_ENTER}|[\\r\\n\\t${CTRL_C}${CTRL_D}])`);
const PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l", start: "\x1b[200~", end: "\x1b[201~" };

/** Owns the terminal's input while anyone listens. Only the newest listener hears it. */
export class Keyboard {
  readonly draft = new Draft();
  readonly #listeners: Listener[] = [];
  /** The parts of a paste whose end has not come yet. */
  #paste: string[] | undefined;
  /** The start of a paste marker that was split between two reads. */
  #carry = "";

  constructor(
    private readonly stdin: ReadStream,
    readonly screen = new Screen(process.stderr),
  ) {}

  /** Shows the draft at the foot of the screen, below `notes`. */
  showDraft(notes: string[]): void {
    const { before, after, candidates } = this.draft;
    const { bold, cyan, dim } = this.screen.colors;
    const above = [...notes, candidates.map((path) => basename(path)).join("  ")].filter(Boolean).map(dim);
    this.screen.input({ above, prompt: bold(cyan("» ")), before, after });
  }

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
    const parts = pasted ? [text.replace(/\r\n?/g, "\n")] : text.split(ACTING_KEYS);
    for (const part of parts) if (part) this.#listeners.at(-1)?.({ text: part, pasted });
  }
}

/** Keys count only after this long a pause, so that one meant for something else chooses nothing. */
const QUIET_MS = 350;
/** A key counts once no other has followed it for this long. An input method takes longer over the next word. */
const ALONE_MS = { key: 800, word: 2000 };

export const YES = ["1", "y", "yes", "是", "好"] as const;
export const NO = ["2", "n", "no", "否", "不"] as const;

/** The choices on one line, each with its first two keys. */
export function menuOf(choices: readonly { keys: readonly string[]; label: string }[], { colors }: Screen): string {
  return choices.map(({ keys, label }) => `${colors.bold(`[${keys[0]}/${keys[1]}]`)} ${label}`).join("  ");
}

/** What becomes of a sentence that is typed at a menu. */
export interface Sentences {
  /** Shown above it while it is typed. */
  note?: string;
  /** Takes it, and tells whether that closes the menu. By default it is queued, and does. */
  submit?(text: string, key: "enter" | "tab"): boolean;
}

/**
 * Waits until typing has stopped, calls `offer`, and returns the choice whose key is then typed on an empty line and
 * followed by Enter or a pause. All else is text, and goes to the draft. It is undefined after Ctrl-C, Ctrl-D, Esc or a
 * sentence.
 */
export function readChoice<Choice extends { keys: readonly string[] }>(
  keyboard: Keyboard,
  choices: readonly Choice[],
  offer: () => void,
  signal: AbortSignal,
  { note = "", submit = (text) => keyboard.draft.queued.push(text) > 0 }: Sentences = {},
): Promise<Choice | undefined> {
  if (signal.aborted) return Promise.resolve(undefined);
  const { draft, screen } = keyboard;
  return new Promise((resolve) => {
    let offered = false;
    /** What was typed since the menu was on screen with an empty line. Any paste or editing key makes it undefined. */
    let typed: string | undefined;
    let timer = setTimeout(open, QUIET_MS);

    function open(): void {
      offer();
      offered = true;
      typed = draft.isEmpty ? "" : undefined;
    }

    function finish(choice?: Choice): void {
      clearTimeout(timer);
      if (choice) draft.take();
      screen.input();
      stop();
      signal.removeEventListener("abort", abandon);
      resolve(choice);
    }

    // NFKC turns the full-width letters and digits of an input method into plain ones.
    const choiceOf = (text = ""): Choice | undefined =>
      choices.find(({ keys }) => keys.includes(text.normalize("NFKC").toLowerCase()));

    function draw(): void {
      if (draft.isEmpty) screen.input();
      else keyboard.showDraft(choiceOf(typed) ? [] : [note]);
    }

    function hear(input: Input): void {
      const key = input.pasted ? "" : input.text;
      const leaves = key === CTRL_C || (offered && (key === ESCAPE || (key === CTRL_D && draft.isEmpty)));
      const confirmed = /^[\r\n]$/.test(key) ? choiceOf(typed?.trim()) : undefined;
      const entered = leaves || confirmed ? undefined : draft.type(input);
      if (leaves || confirmed || (entered && submit(entered.text, entered.key))) finish(confirmed);
      else awaitPause(key);
    }

    function awaitPause(key: string): void {
      if (offered && draft.isEmpty) typed = "";
      else typed = typed !== undefined && /^\P{Cc}+$/u.test(key) ? typed + key : undefined;
      const choice = choiceOf(typed);
      clearTimeout(timer);
      if (!offered) timer = setTimeout(open, QUIET_MS);
      else if (choice) timer = setTimeout(finish, ALONE_MS[/\p{Script=Han}/u.test(key) ? "word" : "key"], choice);
      draw();
    }

    const abandon = (): void => finish();
    const stop = keyboard.listen(hear);
    signal.addEventListener("abort", abandon);
    draw();
  });
}
