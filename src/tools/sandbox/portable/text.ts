// just-bash takes all text for UTF-8. So that a GBK file survives sed or grep, each of its bytes above ASCII travels as
// a lone surrogate, as in Python's "surrogateescape", and becomes the same byte again on the way out.
import { isUtf8 } from "node:buffer";

const ESCAPE = 0xdc00;
const ESCAPED = /([\udc80-\udcff]+)/u;

export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
}

export function encode(text: string): Buffer {
  // Latin-1 keeps the low byte of each character.
  return Buffer.concat(text.split(ESCAPED).map((part, index) => Buffer.from(part, index % 2 ? "latin1" : "utf8")));
}

/** Decodes what just-bash sends through a pipe, a character for each byte. Other text stays as it is. */
export function decodeIfBytes(text: string): string {
  return /[\u0100-\uffff]/.test(text) ? text : decode(Buffer.from(text, "latin1"));
}
