import type { Say } from "../../base/text.js";
import type { AgentEvent } from "../../graph/events.js";
import { CallView } from "./call.js";
import { patchLines } from "./patch.js";
import { oneLine, printable } from "./printable.js";
import { type Screen, wrap } from "./screen.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 80;
const DIFF_LINES = 30;

/** Shows a run's events. Streaming text is laid out once a frame, however fast it comes. */
export class Progress {
  /** Whether the latest reply's text came as events. */
  answered = false;
  readonly #reasoning: StreamingText;
  readonly #calls = new Map<string, CallView>();
  readonly #started = Date.now();
  readonly #timer: NodeJS.Timeout | undefined;
  /** The call whose heading was printed last. */
  #current: CallView | undefined;
  /** A call whose heading waits a frame. If others start beside it, the heading would stand above their results. */
  #unannounced: { callId: string; agent: string } | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly say: Say,
    private readonly answer: StreamingText,
    private readonly verbose = false,
  ) {
    const faint = (text: string): string =>
      wrap(printable(text).trim(), screen.width).replace(/.+/g, screen.colors.dim);
    this.#reasoning = new StreamingText((source) => {
      const at = Math.max(0, source.lastIndexOf("\n\n"));
      return { settled: faint(source.slice(0, at)), open: faint(source.slice(at)), rest: source.slice(at) };
    });
    if (screen.animated) this.#timer = setInterval(() => this.#draw(), FRAME_MS);
  }

  show(event: AgentEvent): void {
    // A sub-agent's words are its report to the butler, and come back as that call's result.
    if (event.agent !== "clawgraph" && (event.type === "text" || event.type === "reasoning")) return;
    if (event.type === "call" && event.agent === this.#unannounced?.agent) this.#unannounced = undefined;
    this.#announce();
    switch (event.type) {
      case "reasoning":
        if (this.screen.animated || this.verbose) this.#reasoning.add(event.text);
        break;
      case "text":
        this.#paragraph(this.#reasoning.finish());
        this.answer.add(event.text);
        this.answered = true;
        break;
      case "notice":
        this.#flush();
        this.screen.print(this.screen.colors.yellow(printable(event.text)));
        this.answered = false;
        break;
      case "steering":
        this.#flush();
        this.#paragraph(`${this.screen.colors.bold(this.screen.colors.cyan(">"))} ${oneLine(event.text, 1000)}`);
        this.answered = false;
        break;
      case "call":
        this.#flush();
        this.#calls.set(event.callId, new CallView(this.screen, this.say, event, this.verbose));
        if (this.#calls.size === 1) this.#unannounced = event;
        if (!this.screen.animated) this.#announce();
        this.answered = false;
        break;
      case "output":
        this.#focus(event.callId)?.output(event.text);
        break;
      case "result":
        // A call that an earlier run left open ends without having started in this one.
        if (!this.#calls.has(event.callId)) this.show({ ...event, type: "call", args: {} });
        for (const line of this.#focus(event.callId)?.result(event) ?? []) this.screen.print(line);
        this.#calls.delete(event.callId);
        break;
      case "diff":
        for (const { patch } of event.files) {
          const lines = patch ? patchLines(patch, this.screen, this.verbose ? undefined : DIFF_LINES) : [];
          for (const line of lines) this.screen.print(`    ${line}`);
        }
        break;
    }
  }

  end(): void {
    clearInterval(this.#timer);
    this.screen.live([]);
    for (const [id, call] of this.#calls) {
      this.#focus(id);
      for (const line of call.rest()) this.screen.print(line);
    }
    this.#flush();
  }

  #announce(): void {
    if (this.#unannounced) this.#focus(this.#unannounced.callId);
    this.#unannounced = undefined;
  }

  /** Calls may run side by side, so a heading is printed whenever the output switches to another call. */
  #focus(callId: string): CallView | undefined {
    const call = this.#calls.get(callId);
    if (call && call !== this.#current) {
      if (this.screen.animated && !this.#current) this.screen.gap();
      this.screen.print(call.heading());
      this.#current = call;
    }
    return call;
  }

  #flush(): void {
    this.#paragraph(this.#reasoning.finish());
    this.#paragraph(this.answer.finish());
  }

  #paragraph(text: string): void {
    if (!text) return;
    if (this.screen.animated) this.screen.gap();
    this.screen.print(text);
    this.#current = undefined;
  }

  #draw(): void {
    this.#announce();
    const lines = [this.#reasoning, this.answer].flatMap((stream) => {
      const { settled, open } = stream.advance();
      this.#paragraph(settled);
      return open ? ["", ...open.split("\n")] : [];
    });
    const calls = [...this.#calls.values()].flatMap((call) => (call === this.#current ? call.rest() : call.heading()));
    const elapsed = Date.now() - this.#started;
    const seconds = Math.floor(elapsed / 1000);
    const frame = SPINNER.charAt(Math.floor(elapsed / FRAME_MS) % SPINNER.length);
    const status = this.say(`${seconds}s · Ctrl-C cancels`, `${seconds} 秒 · Ctrl-C 取消`);
    this.screen.live([...lines, ...calls, `${this.screen.colors.cyan(frame)} ${this.screen.colors.dim(status)}`]);
  }
}

/** Splits streaming text into what is `settled` and what is still `open`, both laid out. `rest` is the source of `open`. */
export type Layout = (source: string) => { settled: string; open: string; rest: string };

/** An answer or a line of reasoning, while it streams. */
export class StreamingText {
  #source = "";
  #held: string[] = [];
  #open = "";
  #changed = false;

  /** With `hold`, nothing is released before `finish`, because the text may turn out to belong on stdout. */
  constructor(
    private readonly layout: Layout,
    private readonly hold = false,
  ) {}

  add(text: string): void {
    this.#source += text;
    this.#changed = true;
  }

  /** The text that can be printed for good, which is given only once, and the text to show live. */
  advance(): { settled: string; open: string } {
    if (this.#changed) {
      const { settled, open, rest } = this.layout(this.#source);
      if (settled) this.#held.push(settled);
      this.#source = rest;
      this.#open = open;
      this.#changed = false;
    }
    const settled = this.hold ? "" : this.#held.splice(0).join("\n\n");
    return { settled, open: [...this.#held, this.#open].filter(Boolean).join("\n\n") };
  }

  /** All that has not been printed yet. What is added next starts afresh. */
  finish(): string {
    const { settled, open } = this.advance();
    this.#source = this.#open = "";
    this.#held = [];
    return [settled, open].filter(Boolean).join("\n\n");
  }
}
