import { cut } from "../../base/text.js";
import { excerpt } from "../clip.js";
import { ALIKE, likenessTo, loosely } from "../nearest.js";
import { REDACTED } from "./seen.js";

/** About how many characters of the file an error shows. A file that is no longer is shown whole. */
const SHOWN_LENGTH = 2000;
const MOST_LINES = 30;
const MOST_PLACES = 5;
/** Past this many characters, a file is not searched for text that only resembles old_text. */
const MAX_SEARCHED = 2_000_000;

/** A position in the file. Both count from 0. */
interface Position {
  line: number;
  column: number;
}

/** What to copy instead of text that is not in the file. Both have LF endings. */
export function adviceOnAbsent(text: string, wanted: string): string {
  if (!text) return "The file is empty. Call write_file.";
  if (wanted.includes(REDACTED)) return `${REDACTED} stands for hidden text. Choose old_text from before or after it.`;
  if (text.length > MAX_SEARCHED) return "Call search_files on the file to find the text.";
  const lines = text.split("\n");
  const sought = wanted.trim();
  const same = findLoosely(lines, sought);
  const place = same ?? findAlike(lines, sought);
  const rest = place ? lines.slice(place.line).join("\n").slice(place.column) : "";
  const spacesOnly = same && rest.replace(/\s/g, "").startsWith(sought.replace(/\s/g, ""));
  const notes = [
    spacesOnly && "It differs only in spaces, tabs or line breaks.",
    place && difference(place, rest, sought),
  ];
  const advice = [...notes.filter(Boolean), "Call edit_file again with old_text copied exactly from"].join(" ");

  if (text.length <= SHOWN_LENGTH) return `${advice} the file, which is:\n${text.replace(/\n$/, "")}`;
  if (!place) return `Nothing in it is like that. Call read_file to see all of it. It starts:\n${cut(text, 0, 500)}`;
  const first = Math.max(0, place.line - 2);
  const shown = lines.slice(first, place.line + Math.min(sought.split("\n").length, MOST_LINES) + 2);
  const length = Math.max(SHOWN_LENGTH / shown.length, 300);
  const parts = shown.map((line, index) => excerpt(line, first + index === place.line ? place.column : 0, length));
  return `${advice} the nearest lines, ${first + 1} to ${first + shown.length}:\n${parts.join("\n")}`;
}

/** The places of text that is there several times, each with the fewest lines around it that tell them apart. */
export function adviceOnRepeated(text: string, wanted: string): string {
  const lines = text.split("\n");
  const places: Position[] = [];
  for (let at = text.indexOf(wanted); at >= 0 && places.length <= MOST_PLACES; at = text.indexOf(wanted, at + 1)) {
    const before = text.slice(0, at);
    places.push({ line: before.split("\n").length - 1, column: at - before.lastIndexOf("\n") - 1 });
  }
  const shown = places.slice(0, MOST_PLACES);
  const height = wanted.split("\n").length;
  function around({ line, column }: Position, reach: number): string {
    const above = lines.slice(Math.max(0, line - reach), line).map((each) => excerpt(each, each.length - 120, 160));
    const middle = height > 3 ? ["[… the rest of old_text …]"] : lines.slice(line + 1, line + height);
    const below = [...middle, ...lines.slice(line + height, line + height + reach)];
    return [...above, excerpt(lines[line] ?? "", column, 160), ...below.map((each) => excerpt(each, 0, 160))].join(
      "\n",
    );
  }
  const onePerLine = [...new Map(shown.map((place) => [place.line, place])).values()];
  const tellsApart = (reach: number): boolean =>
    new Set(onePerLine.map((place) => around(place, reach))).size === onePerLine.length;
  const reach = [1, 2, 3, 4, 5, 6].find(tellsApart) ?? 2;
  const blocks = new Set(shown.map((place) => `[At line ${place.line + 1}]\n${around(place, reach).trimEnd()}`));
  return [...blocks, ...(places.length > MOST_PLACES ? ["[There are more.]"] : [])].join("\n");
}

/** Where the text is, but for case, spaces, quotes and the like. */
function findLoosely(lines: string[], sought: string): Position | undefined {
  const loose = lines.map(loosely);
  let left = loosely(sought) ? loose.join("").indexOf(loosely(sought)) : -1;
  if (left < 0) return undefined;
  let line = 0;
  for (; left >= (loose[line]?.length ?? Infinity); line++) left -= loose[line]?.length ?? 0;
  let column = 0;
  for (const character of lines[line] ?? "") {
    left -= loosely(character).length;
    if (left < 0) break;
    column += character.length;
  }
  return { line, column };
}

/** The start of the lines that are most like the text's first three. */
function findAlike(lines: string[], sought: string): Position | undefined {
  const start = sought.split("\n", 3);
  const likeness = likenessTo(start.join("\n"));
  let best = { line: -1, score: ALIKE / 2 };
  for (const [line, text] of lines.entries()) {
    const score = text.trim() ? likeness(lines.slice(line, line + start.length).join("\n")) : 0;
    if (score > best.score) best = { line, score };
  }
  const text = lines[best.line];
  if (text === undefined) return undefined;
  const column = text.indexOf(sought.slice(0, 8));
  return { line: best.line, column: column < 0 ? text.search(/\S/) : column };
}

/** Names the first character that differs, unless the two texts have too little in common for that to help. */
function difference(place: Position, found: string, sought: string): string | undefined {
  const [theirs, ours] = [[...found.slice(0, sought.length + 2)], [...sought]];
  const at = ours.findIndex((character, index) => character !== theirs[index]);
  const [there, given] = [theirs[at], ours[at]];
  if (!there || !given || likenessTo(sought)(theirs.join("")) < ALIKE) return undefined;
  const line = place.line + theirs.slice(0, at).join("").split("\n").length;
  return `Line ${line} has ${nameOf(there)} where old_text has ${nameOf(given)}.`;
}

function nameOf(character: string): string {
  const name = { " ": "a space", "\t": "a tab", "\n": "a line break" }[character];
  const code = `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return name ?? (/[\p{C}\p{Z}\p{M}]/u.test(character) ? code : `${character} (${code})`);
}
