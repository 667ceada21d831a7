// A PDF holds only characters and their places. Cells, headings and paragraphs are told from those.
import { CELL_BREAK, type Piece, textsOf } from "./pdf-columns.js";

export interface Glyph {
  character: string;
  left: number;
  right: number;
  top: number;
  height: number;
  /** PDFium put it in for a gap, and the file does not draw it. */
  isGenerated: boolean;
}

interface Line extends Pick<Glyph, "left" | "right" | "height"> {
  text: string;
}

/** These are in multiples of the height of the text. */
const CELL_GAP = 1.1;
const HEADING_HEIGHT = 1.25;
const SHORTEST_WRAPPED = 10;

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\uff00-\uffef]/u;
const LIST_ITEM = /^([•·●■◆\-–*]|[(（]?[\d一二三四五六七八九十]+([)）、]|\.\D)|第.{1,5}[章节条])/;
/** Ligatures, and the radicals that some fonts give for ordinary Chinese characters. No search would match them. */
const LOOKALIKES = /[\u2e80-\u2fdf\uf900-\ufb06]/g;

/** The lines of a page. Wrapped lines are joined, so that a search finds a phrase that runs across them. */
export function layOut(glyphs: Glyph[]): string[] {
  const lines = linesOf(glyphs);
  const usualHeight = glyphs
    .map(({ height }) => height)
    .filter(Boolean)
    .sort((a, b) => a - b);
  const headingHeight = (usualHeight[usualHeight.length >> 1] ?? 0) * HEADING_HEIGHT;
  const result: string[] = [];
  for (const [index, line] of lines.entries()) {
    const previous = lines[index - 1];
    if (previous && wraps(previous, line, lines.slice(Math.max(0, index - 10), index + 10))) {
      const space = UNSPACED.test(previous.text.slice(-1) + line.text[0]) ? "" : " ";
      result.push(result.pop() + space + line.text);
    } else {
      const isHeading = line.height > headingHeight && line.text.length < 80 && !line.text.includes(CELL_BREAK);
      result.push(isHeading ? `### ${line.text}` : line.text);
    }
  }
  return result.map((text) => text.replace(LOOKALIKES, (character) => character.normalize("NFKC")).toWellFormed());
}

function linesOf(glyphs: Glyph[]): Line[] {
  const lines: { pieces: Piece[]; top: number; height: number }[] = [];
  let line: (typeof lines)[number] | undefined;
  let space: Glyph | undefined;
  for (const glyph of glyphs) {
    const { character, left, right, top, height } = glyph;
    if (character === "\n" || character === "\r") line = undefined;
    else if (character.trim() === "") space = glyph;
    else {
      const gap = left - (line?.pieces.at(-1)?.right ?? left);
      // PDFium misses the end of a line after a cell of one character.
      if (!line || (gap < -2 * height && Math.abs(top - line.top) > height / 2)) {
        line = { pieces: [], top, height };
        lines.push(line);
      }
      const piece = line.pieces.at(-1);
      const isApart = !piece || gap > CELL_GAP * Math.max(height, line.height);
      if (isApart || space?.isGenerated) line.pieces.push({ text: character, left, right, isApart });
      else Object.assign(piece, { text: piece.text + (space ? " " : "") + character, right });
      line.height = Math.min(line.height, height) || height;
      space = undefined;
    }
  }
  const texts = textsOf(lines.map(({ pieces }) => pieces));
  return lines.map(({ pieces, height }, index) => ({
    text: texts[index] ?? "",
    left: pieces[0]?.left ?? 0,
    right: pieces.at(-1)?.right ?? 0,
    height,
  }));
}

/** Whether `line` ran to the edge of its column in mid-sentence, and `next` goes on with it. */
function wraps(line: Line, next: Line, nearby: Line[]): boolean {
  const { height } = line;
  if (line.right - line.left < SHORTEST_WRAPPED * height) return false;
  if (Math.max(height, next.height) > Math.min(height, next.height) * HEADING_HEIGHT) return false;
  // The rows of a list of figures, or of a table of contents.
  if (/\d$/.test(line.text) && /^\d/.test(next.text)) return false;
  if ((line.text + next.text).includes(CELL_BREAK) || /[.!?:。！？：；]$/.test(line.text)) return false;
  const inColumn = ({ left }: Line): boolean => Math.abs(left - line.left) < 3 * height;
  const edge = Math.max(...nearby.filter(inColumn).map(({ right }) => right));
  return inColumn(next) && !LIST_ITEM.test(next.text) && line.right > edge - 2 * height;
}
