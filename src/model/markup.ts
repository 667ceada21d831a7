import type { RawCall } from "./calls.js";
import { malformed, readTextCall } from "./text-calls.js";

/** `retraction` says that all the text so far was reasoning, and repeats it. */
export interface Piece {
  type: "text" | "reasoning" | "retraction";
  text: string;
}

const TAGS = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<function=", "</function>", "</parameter>"];
const TOKEN = new RegExp(`\`+|~{3,}|\n|${TAGS.join("|")}`);
const CALL_START = /^<tool_call>\s*([{[]|<function=)|^<function=[^<>\s]+>\s*<(parameter=|\/function>)/;

/**
 * Takes apart a reply's text as it streams, for servers that leave the model's own markup in it: `<think>` holds
 * reasoning, and `<tool_call>` or `<function=…>` a call. Markup that is quoted, as code or with `>`, is plain text.
 */
export class MarkupReader {
  text = "";
  reasoning = "";
  calls: RawCall[] = [];
  /** Whether `text` differs from what came in. */
  found = false;
  /** Whether reasoning has been seen, here or in a field of its own, so that no template can have opened it. */
  reasoned = false;

  private unread = "";
  private pieces: Piece[] = [];
  /** From the start of a call, the rest waits for the end of the reply. */
  private state: "text" | "thinking" | "call" = "text";
  /** White space that is kept only if text follows it directly. */
  private indent = "";
  private afterMarkup = false;
  private line = "";
  /** The backticks or tildes that opened the code which the text is in. */
  private code?: { mark: string; block: boolean };

  /** Returns what can be shown by now. */
  add(text: string): Piece[] {
    this.unread += text;
    if (this.state !== "call") this.read(false);
    return this.pieces.splice(0);
  }

  end(): Piece[] {
    this.read(true);
    return this.pieces.splice(0);
  }

  private read(ended: boolean): void {
    const held = ended ? "" : unfinishedToken(this.unread);
    this.unread = this.unread.slice(0, this.unread.length - held.length);
    while (this.unread && (ended || this.state !== "call")) {
      const match = (this.state === "thinking" ? /<\/think>/ : TOKEN).exec(this.unread);
      const plain = this.take(match?.index ?? this.unread.length);
      if (this.state === "thinking") this.think(plain);
      else this.show(plain);
      if (match) this.readToken(match[0], ended);
    }
    this.unread += held;
  }

  private readToken(token: string, ended: boolean): void {
    if (this.state === "thinking") {
      this.state = "text";
      this.skip(token);
    } else if (!token.startsWith("<")) {
      this.trackCode(token);
      this.show(this.take(token.length));
    } else if (this.quoted || !this.readTag(token, ended)) {
      this.show(this.take(token.length));
    }
  }

  /** False where the tag is only mentioned in a sentence. */
  private readTag(tag: string, ended: boolean): boolean {
    if (tag === "<think>") {
      this.reasoned = true;
      if (/[\p{L},，、] ?$/u.test(this.line.slice(-3))) return false;
      this.state = "thinking";
    } else if (tag === "</think>") {
      if (this.text && (this.reasoned || this.line.endsWith(" "))) return false;
      this.retract();
    } else if (tag.startsWith("</")) {
      const last = this.calls.at(-1);
      if (!last) return false;
      // The call was taken to end at tags that were part of a value.
      if (tag === "</parameter>") last.fault = malformed;
    } else {
      return this.readCall(ended);
    }
    this.skip(tag);
    return true;
  }

  private readCall(ended: boolean): boolean {
    this.state = ended ? "text" : "call";
    if (!ended) return true;
    const bare = /^<tool_call>\s*$/.test(this.unread);
    if (this.line.trim() && !bare && !CALL_START.test(this.unread)) return false;
    const { calls, rest } = readTextCall(this.unread);
    this.calls.push(...calls);
    this.unread = rest;
    this.skip("");
    return true;
  }

  /** Some templates end the prompt with `<think>`, so the reply holds only the closing tag. */
  private retract(): void {
    if (this.text) this.pieces = [{ type: "retraction", text: this.text }];
    this.reasoning += this.text;
    this.reasoned = true;
    this.text = this.line = "";
    this.calls = [];
  }

  private get quoted(): boolean {
    return this.code !== undefined || /^( {0,3}>| {4}|\t)/.test(this.line);
  }

  private trackCode(token: string): void {
    const { code } = this;
    const fence = token.length >= 3 && /^\s*([-*]|\d+\.)?\s*$/.test(this.line);
    if (token === "\n") {
      // A fence that was opened in the middle of a line goes on all the same.
      if (code && code.mark.length < 3) this.code = undefined;
    } else if (!code) {
      if (fence || token.startsWith("`")) this.code = { mark: token, block: fence };
    } else if (code.block ? fence && token.startsWith(code.mark) : token === code.mark) {
      this.code = undefined;
    }
  }

  private take(length: number): string {
    const taken = this.unread.slice(0, length);
    this.unread = this.unread.slice(length);
    return taken;
  }

  private skip(tag: string): void {
    this.take(tag.length);
    this.found = this.afterMarkup = true;
    this.indent = "";
  }

  private show(given: string): void {
    if ((this.afterMarkup || !this.text) && !given.trim()) {
      this.indent += given;
      return;
    }
    const text = this.afterMarkup && !this.text ? given.trimStart() : this.indent + given;
    this.indent = "";
    this.afterMarkup = false;
    this.text += text;
    const start = text.lastIndexOf("\n") + 1;
    const line = start > 0 ? text.slice(start) : this.line + text;
    // Only a line's start and end are ever looked at.
    this.line = line.length > 80 ? line.slice(0, 40) + line.slice(-40) : line;
    this.push("text", text);
  }

  private think(text: string): void {
    this.reasoning += text;
    this.push("reasoning", text);
  }

  private push(type: Piece["type"], text: string): void {
    const last = this.pieces.at(-1);
    if (last?.type === type) last.text += text;
    else if (text) this.pieces.push({ type, text });
  }
}

/** The end of `text`, if the next chunk could make a token of it, or a longer one. */
function unfinishedToken(text: string): string {
  const [tail = ""] = /(`+|~+|<[\w/]*)$/.exec(text.slice(-20)) ?? [];
  return !tail.startsWith("<") || TAGS.some((tag) => tag.startsWith(tail)) ? tail : "";
}
