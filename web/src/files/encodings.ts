/** By the browser's name for each, the name that people know. GB 18030 includes GBK and GB 2312. */
export const ENCODINGS = {
  "utf-8": "UTF-8",
  gb18030: "GBK",
  big5: "Big5",
  shift_jis: "Shift JIS",
  "euc-kr": "EUC-KR",
  "utf-16le": "UTF-16 LE",
  "utf-16be": "UTF-16 BE",
  "windows-1252": "Windows-1252",
};

/** The likeliest encoding, or none if the bytes are not text. With `partial`, they may end within a character. */
export function guessEncoding(bytes: Uint8Array, partial: boolean): string | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  if (bytes.includes(0)) return undefined;
  return ["utf-8", "gb18030", "windows-1252"].find((encoding) => {
    try {
      new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: partial });
      return true;
    } catch {
      return false;
    }
  });
}
