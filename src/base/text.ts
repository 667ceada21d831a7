// Text for people: its language, and cutting and showing it safely. The web page uses this too, so it imports nothing.

/** Picks the English or the Chinese wording of something that a person will read. The model is addressed in English. */
export type Say = (english: string, chinese: string) => string;

/** Speaks the system's language: POSIX variables where they are set, otherwise the locale that the OS reports. */
export function sayFor(env: NodeJS.ProcessEnv): Say {
  const locale = env.LC_ALL || env.LC_MESSAGES || env.LANG || Intl.DateTimeFormat().resolvedOptions().locale;
  return /^zh/i.test(locale) ? (_english, chinese) => chinese : (english) => english;
}

/** Patterns of English wording, each with its Chinese. */
export type Translations = [english: RegExp, chinese: string][];

/** For text that exists only in English, such as a library's or what was written for the model. */
export function translate(text: string, translations: Translations, say: Say): string {
  return say(
    text,
    translations.reduce((sofar, [english, chinese]) => sofar.replace(english, chinese), text),
  );
}

/** Like `slice`, but leaves out a character that either end would split, as an emoji takes two places in a string. */
export function cut(text: string, start: number, end?: number): string {
  const part = text.slice(start, end);
  return part.slice(isHalf(part, 0, 0xdc00) ? 1 : 0, isHalf(part, part.length - 1, 0xd800) ? -1 : undefined);
}

/** Whether a surrogate stands at `index`: a leading one (from U+D800) or a trailing one (from U+DC00). */
function isHalf(text: string, index: number, first: 0xd800 | 0xdc00): boolean {
  return (text.charCodeAt(index) & 0xfc00) === first;
}

/** Control characters but tab and newline, and the invisible ones that reorder, hide or break text. */
const DISGUISES = /(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]/gu;

/** Spells out every character that could make text look like something it is not, such as ESC as `\u{1b}`. */
export function visible(text: string): string {
  return text.replace(DISGUISES, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const [size, unit] = bytes < 1e6 ? [1e3, "KB"] : bytes < 1e9 ? [1e6, "MB"] : [1e9, "GB"];
  return `${(bytes / size).toFixed(1)} ${unit}`;
}

/** The paths in what a person typed after `/undo`, as in `--only a.txt --only "my notes"`. Spaces need no quotes. */
export function onlyPathsIn(typed: string): string[] {
  const paths = typed.trim().split(/(?:^|\s+)--only(?:[\s=]+|$)/);
  return paths.filter(Boolean).map((path) => path.replace(/^["'“](.*)["'”]$/, "$1"));
}

/** This computer's date and time, in ISO's form. `Intl` could give it too, but takes 10 ms to start. */
export function localNow(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}
