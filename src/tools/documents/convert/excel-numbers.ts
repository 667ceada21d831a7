import { format, getFormatDateInfo, isDateFormat, isValidFormat } from "numfmt";
import { all, child, type Element } from "./xml.js";

/** From a number as it is stored, to the text that the model reads. */
export type NumberFormat = (stored: string) => string;

const DAYS_1900_TO_1904 = 1462;
/** The year 10000. */
const END_OF_DATES = 2_958_466;

/** The formats that a file names by number alone. Dates differ by country, so only their kind is given here. */
const BUILT_IN: [pattern: string, ids: number[]][] = [
  ["0", [1]],
  ["0.00", [2]],
  ["#,##0", [3, 5, 6, 37, 38, 41, 42]],
  ["#,##0.00", [4, 7, 8, 39, 40, 43, 44]],
  ["0%", [9]],
  ["0.00%", [10]],
  ["yyyy-mm-dd", [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58]],
  ["hh:mm:ss", [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56]],
  ["[h]:mm:ss", [46]],
];

/** The format of each cell style. There is always a first one. */
export function numberFormats(styles: Element | undefined, from1904: boolean): NumberFormat[] {
  const patterns = new Map(BUILT_IN.flatMap(([pattern, ids]) => ids.map((id) => [id, pattern])));
  for (const { attributes } of all(child(styles, "numFmts"), "numFmt")) {
    // A request for Chinese numerals changes only how the digits look.
    patterns.set(Number(attributes.numFmtId), attributes.formatCode?.replace(/\[(DB|Nat)Num[^\]]*\]/gi, "") ?? "");
  }
  const ids = all(child(styles, "cellXfs"), "xf").map(({ attributes }) => Number(attributes.numFmtId));
  return ids.length > 0 ? ids.map((id) => formatFor(patterns.get(id), from1904)) : [plain];
}

function formatFor(pattern: string | undefined, from1904: boolean): NumberFormat {
  if (!pattern || /^(general|@)$/i.test(pattern)) return plain;
  // `aaa` is the weekday in Chinese and Japanese formats.
  const known = pattern.replace(/a{3,4}(?=[^"]*("[^"]*"[^"]*)*$)/g, "ddd");
  if (!isValidFormat(known)) return (stored) => `${plain(stored)} (format ${pattern})`;
  return isDateFormat(known) ? dateFormat(known, from1904) : (stored) => displayed(known, stored);
}

/** Excel's 15 digits hide the noise of binary fractions. Whole numbers, such as long IDs, keep every digit. */
function plain(stored: string): string {
  const value = Number(stored);
  return /^-?\d+$/.test(stored) || Number.isNaN(value) ? stored : String(Number(value.toPrecision(15)));
}

/** Always year first, because 01/02/24 can be read in three ways. */
function dateFormat(pattern: string, from1904: boolean): NumberFormat {
  const { year, month, day } = getFormatDateInfo(pattern);
  const isDuration = /\[(h+|m+|s+)\]/i.test(pattern);
  return (stored) => {
    const days = Number(stored);
    if (isDuration) return (days < 0 ? "-" : "") + format("[h]:mm:ss", Math.abs(days));
    if (!(days >= 0 && days < END_OF_DATES)) return plain(stored);
    if (days < 1 && !(from1904 && (year || month || day))) return format("hh:mm:ss", days);
    return format("yyyy-mm-dd hh:mm:ss", from1904 ? days + DAYS_1900_TO_1904 : days).replace(" 00:00:00", "");
  };
}

/** As Excel shows it, with its unit. Where that rounds the number or hides its sign, the number follows. */
function displayed(pattern: string, stored: string): string {
  const exact = plain(stored);
  const value = Number(exact);
  if (Number.isNaN(value) || Math.abs(value) >= 1e15) return exact;
  const text = format(pattern, value, { nbsp: false }).trim().replace(/ +/g, " ");
  const digits = Number(text.replace(/[^\d.]/g, "") || Number.NaN) / (text.includes("%") ? 100 : 1);
  const shown = Number(digits.toPrecision(15)) * (value < 0 && text.includes("-") ? -1 : 1);
  return shown === value ? text : `${text} (exactly ${exact})`;
}
