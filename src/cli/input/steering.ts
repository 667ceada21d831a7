import { oneLine } from "../screen/printable.js";
import type { Session } from "../session.js";
import { CTRL_C } from "./editor.js";

/** A path such as /tmp/a.txt is no command. An input method may type the slash as ／ or 、. */
export const SLASH_COMMAND = /^[/／、]([\w-]+)(?:\s+(.*))?$/s;

const MOST_SHOWN = 3;

/** The input line under a turn's output. Enter steers the turn; Tab, or a slash command, waits for its end. */
export class SteeringLine {
  /** Sent to the turn, and not yet read by the model. */
  readonly unread: string[] = [];
  #sending = Promise.resolve();
  #status = "";
  #visible = false;
  readonly #stop: (() => void) | undefined;

  /** Unless it `listens`, it gets only what is typed at a request. */
  constructor(
    private readonly session: Session,
    private readonly thread: string,
    listens: boolean,
  ) {
    if (!listens) return;
    const { keyboard } = session;
    this.#stop = keyboard.listen((input) => {
      if (!input.pasted && input.text === CTRL_C) return session.interrupt();
      const entered = keyboard.draft.type(input);
      if (entered) this.submit(entered.text, entered.key);
      this.#draw();
    });
  }

  /** Returns whether the text steers the turn. */
  submit(text: string, key: "enter" | "tab"): boolean {
    const { service, keyboard } = this.session;
    const { queued } = keyboard.draft;
    if (key === "tab" || SLASH_COMMAND.test(text)) {
      queued.push(text);
      return false;
    }
    this.unread.push(text);
    this.#sending = this.#sending
      .then(() => service.threads.steer(this.thread, text))
      // Most likely the turn has just ended. Whatever went wrong, the text becomes the next message.
      .catch(() => {
        queued.push(text);
        this.markRead(text);
      });
    return true;
  }

  markRead(text: string): void {
    if (this.unread.includes(text)) this.unread.splice(this.unread.indexOf(text), 1);
    this.#draw();
  }

  /** Resolves once each message so far is either stored or queued. */
  async sent(): Promise<void> {
    for (let awaited: unknown; awaited !== this.#sending; ) {
      awaited = this.#sending;
      await awaited;
    }
  }

  setStatus(status: string): void {
    this.#status = status;
    this.#draw();
  }

  show(): void {
    this.#visible = this.#stop !== undefined;
    this.#draw();
  }

  hide(): void {
    this.#visible = false;
    this.session.screen.input();
  }

  async close(): Promise<void> {
    await this.sent();
    this.hide();
    this.#stop?.();
  }

  #draw(): void {
    if (!this.#visible) return;
    const { keyboard, say } = this.session;
    const waiting = [
      ...this.unread.map((text) => say("At the next step: ", "下一步送达：") + oneLine(text, 200)),
      ...keyboard.draft.queued.map((text) => say("After this turn: ", "本轮结束后：") + oneLine(text, 200)),
    ];
    const keys = say("Enter steers this turn · Tab waits for its end", "回车：立即调整本轮 · Tab：等本轮结束再发送");
    keyboard.showDraft([...waiting.slice(-MOST_SHOWN), keyboard.draft.isEmpty ? this.#status : keys]);
  }
}
