// From messages to tokens, and from tokens back to text.
import type { Library, Weights } from "./library.js";

export interface Message {
  role: string;
  content: string;
}

/** For a file without a template, as in llama-server. */
const CHATML = `{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}<|im_start|>assistant
{{ "" }}`;

/** Messages are meant to hold these, and some vocabularies count them among the control tokens. */
const TAG = /^<\/?(tools|tool_call|tool_response|think)>$/;

/** A code point that Unicode keeps for a program's own use. Put inside a control token's name, it hides the name. */
const BREAK = "\uFDD0";

/**
 * Returns the function that writes a conversation in the model's chat template. Only the template can write a control
 * token: where a message spells one out, as a file might in order to pose as the user, it stays ordinary text.
 */
export function promptEncoder(
  weights: Weights,
  Template: Library["Template"],
  source = weights.fileInfo.metadata.tokenizer.chat_template ?? CHATML,
): (messages: Message[], variables: Record<string, unknown>) => number[] {
  const template = new Template(source);
  const { bos, bosString, eosString, shouldPrependBosToken } = weights.tokens;
  const controls = new Map<string, number>();
  for (const [token, name] of weights.fileInfo.metadata.tokenizer.ggml.tokens.entries()) {
    if (name && weights.getTokenAttributes(token).control) controls.set(name, token);
  }
  const names = [...controls.keys()].sort((a, b) => b.length - a.length);
  const anyControl = new RegExp(`(${anyOf(names)})`);
  const startOfForgery = new RegExp(`(?=${anyOf(names.filter((name) => !TAG.test(name)))}).`, "gs");

  /** Some control tokens swallow the white space beside them. */
  function encodeText(text: string, before = "", after = ""): number[] {
    const strips = (name: string, side: "lstrip" | "rstrip"): boolean => {
      const token = controls.get(name);
      return token !== undefined && weights.getTokenAttributes(token)[side];
    };
    const rest = strips(before, "rstrip") ? text.trimStart() : text;
    return weights.tokenize((strips(after, "lstrip") ? rest.trimEnd() : rest).replaceAll(BREAK, ""), false);
  }

  return (messages, variables) => {
    const text = template.render({
      bos_token: bosString ?? "",
      eos_token: eosString ?? "",
      add_generation_prompt: true,
      ...variables,
      messages: messages.map(({ role, content }) => ({ role, content: content.replace(startOfForgery, `$&${BREAK}`) })),
    });
    const tokens = text
      .split(anyControl)
      .flatMap((part, index, parts) => controls.get(part) ?? encodeText(part, parts[index - 1], parts[index + 1]));
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  };
}

function anyOf(texts: string[]): string {
  return texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
}

/** GPT-2's vocabulary spells each of these bytes as a letter from U+0100 on, in this order, and the rest as Latin-1. */
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

/**
 * The bytes that a token stands for. The library's `detokenize` will not do: for many vocabularies it drops the space
 * before punctuation, which turns `find . -name` into `find. -name`.
 */
export function bytesOf(weights: Weights, token: number): Uint8Array {
  const { model, tokens } = weights.fileInfo.metadata.tokenizer.ggml;
  const name = tokens[token] ?? "";
  const { control, userDefined, byte } = weights.getTokenAttributes(token);
  if (control || userDefined) return Buffer.from(name);
  if (byte) return Buffer.from(name.slice("<0x".length, -1), "hex");
  if (model !== "gpt2") return Buffer.from(name.replaceAll("▁", " "));
  return Uint8Array.from(name, (letter) => UNPRINTABLE[letter.charCodeAt(0) - 0x100] ?? letter.charCodeAt(0));
}
