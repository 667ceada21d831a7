// On Windows, the system's own programs print in the console's code page, such as GBK, and most others in UTF-8.
import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import type { Readable } from "node:stream";
import { windowsProgram } from "./shell.js";

const ENCODINGS: Record<number, string> = {
  866: "ibm866",
  874: "windows-874",
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  1258: "windows-1258",
};
/** Bytes 128 to 255 in the code pages of America and Europe, which `TextDecoder` lacks. */
const UPPER_HALVES: Record<number, string> = {
  437: "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0",
  850: "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐└┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u00ad±‗¾¶§÷¸°¨·¹³²■\u00a0",
  852: "ÇüéâäůćçłëŐőîŹÄĆÉĹĺôöĽľŚśÖÜŤťŁ×čáíóúĄąŽžĘę¬źČş«»░▒▓│┤ÁÂĚŞ╣║╗╝Żż┐└┴┬├─┼Ăă╚╔╩╦╠═╬¤đĐĎËďŇÍÎě┘┌█▄ŢŮ▀ÓßÔŃńňŠšŔÚŕŰýÝţ´\u00ad˝˛ˇ˘§÷¸°¨˙űŘř■\u00a0",
};
const LONGEST_HELD = 16_384;

/** Passes on what a child prints, as text. */
export function readOutput(stream: Readable, onText: (text: string) => void): void {
  if (process.platform !== "win32") return void stream.setEncoding("utf8").on("data", onText);
  const decode = mixedDecoder(consoleCodePage);
  const pass = (bytes?: Buffer): void => {
    const text = decode(bytes);
    if (text) onText(text);
  };
  stream.on("data", pass).on("end", pass);
}

/**
 * Decodes each line as UTF-8 if it is that, and otherwise in the code page, since one command may run programs of both
 * kinds. Called with nothing, it gives what it has held back.
 */
export function mixedDecoder(codePage: () => number): (bytes?: Buffer) => string {
  let held = Buffer.alloc(0);
  const decode = (line: Buffer): string => (isUtf8(line) ? line.toString() : fromCodePage(line, codePage()));
  return (bytes) => {
    const all = bytes ? Buffer.concat([held, bytes]) : held;
    let [text, start] = ["", 0];
    for (let end = all.indexOf("\n") + 1; end > 0; end = all.indexOf("\n", start) + 1) {
      text += decode(all.subarray(start, end));
      start = end;
    }
    // An unfinished line is shown as far as it is UTF-8. The rest may be part of a character.
    const rest = all.subarray(start);
    const whole = bytes && [0, 1, 2, 3].find((cut) => isUtf8(rest.subarray(0, Math.max(0, rest.length - cut))));
    const kept = whole ?? (bytes && rest.length < LONGEST_HELD ? rest.length : 0);
    held = Buffer.from(rest.subarray(rest.length - kept));
    return text + decode(rest.subarray(0, rest.length - kept));
  };
}

function fromCodePage(bytes: Buffer, page: number): string {
  const upper = UPPER_HALVES[page];
  if (!upper) return new TextDecoder(ENCODINGS[page]).decode(bytes);
  return Array.from(bytes, (byte) => upper[byte - 128] ?? String.fromCharCode(byte)).join("");
}

let known: number | undefined;

/** That of a new, hidden console, which is what each command gets. Ours is left as it is. */
function consoleCodePage(): number {
  const options = { encoding: "latin1", windowsHide: true, timeout: 5000 } as const;
  known ??= Number(spawnSync(windowsProgram("chcp.com"), options).stdout?.match(/\d{3,}/)?.[0]);
  return known;
}
