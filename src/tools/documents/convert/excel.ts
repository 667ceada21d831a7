import { type Archive, targetsOf } from "./archive.js";
import { type NumberFormat, numberFormats } from "./excel-numbers.js";
import { cellText, tableHead, tableRow } from "./table.js";
import { all, attribute, child, type Element, isOn } from "./xml.js";

const MOST_COLUMNS = 16_384;
const UNCALCULATED = "(not calculated)";

interface Workbook {
  strings: string[];
  /** By the number of a cell's style. */
  formats: NumberFormat[];
  /** The program that wrote it left the formulas for Excel to calculate, and may have put 0 for their values. */
  awaitsCalculation: boolean;
}

interface Row {
  number: number;
  hidden: boolean;
  /** Joined by NUL, from column A. One string takes a fraction of the memory of an array of them. */
  cells: string;
}

/** Each sheet as a table with Excel's own row numbers and column letters, after a list of where the sheets begin. */
export async function* excelLines(archive: Archive, part: string, root: Element): AsyncGenerator<string> {
  const relations = await archive.relations(part);
  const strings: string[] = [];
  await archive.xml(targetsOf(relations, "sharedStrings")[0], { si: (item) => strings.push(stringOf(item)) });
  const styles = await archive.xml(targetsOf(relations, "styles")[0]);
  const workbook = {
    strings,
    formats: numberFormats(styles, isOn(child(root, "workbookPr")?.attributes.date1904)),
    awaitsCalculation: isOn(child(root, "calcPr")?.attributes.fullCalcOnLoad),
  };

  const sheets = [];
  for (const sheet of all(child(root, "sheets"), "sheet")) {
    const { name = "", state = "visible" } = sheet.attributes;
    const content = await readSheet(archive, relations.get(attribute(sheet, "id"))?.target ?? name, workbook);
    sheets.push({ name: cellText(name) + (state === "visible" ? "" : " (hidden)"), ...content });
  }
  if (sheets.length > 1) {
    let offset = 2;
    const places = sheets.map(({ name, length }) => {
      const place = `${name} at offset ${offset}`;
      offset += length + 2;
      return place;
    });
    yield `[Sheets: ${places.join(", ")}.]`;
  }
  for (const { name, lines } of sheets) {
    yield `## Sheet: ${name}`;
    yield* lines;
    yield "";
  }
}

/** The lines are made one at a time, so that a large sheet is not held twice. */
async function readSheet(
  archive: Archive,
  part: string,
  workbook: Workbook,
): Promise<{ length: number; lines: Iterable<string> }> {
  const rows: Row[] = [];
  const used = new Set<number>();
  let number = 0;
  let uncalculated = 0;
  const sheet = await archive.xml(part, {
    row({ attributes, children }) {
      // Rows and cells may leave out their addresses, and then follow the one before.
      number = Number(attributes.r ?? number + 1);
      const cells: string[] = [];
      let column = -1;
      for (const cell of children) {
        column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
        const text = textOfCell(cell, workbook);
        if (!text) continue;
        if (text.endsWith(UNCALCULATED)) uncalculated++;
        cells[column] = text;
        used.add(column);
      }
      if (cells.length > 0) rows.push({ number, hidden: isOn(attributes.hidden), cells: cells.join("\0") });
    },
  });

  const relations = await archive.relations(part);
  const comments = all(await archive.xml(targetsOf(relations, "comments")[0]), "comment");
  const notes = [
    rows.length === 0
      ? "No cell has a value."
      : `Rows with values: ${rows.length}. The last is row ${rows.at(-1)?.number}.`,
    uncalculated > 0 &&
      `Formulas with no saved value: ${uncalculated}. Excel calculates them on opening, or see the spreadsheets skill.`,
    child(sheet, "drawing") && "Its charts and pictures are not shown.",
  ];
  const columns = [...used].sort((a, b) => a - b);
  function* lines(): Generator<string> {
    yield `[${notes.filter(Boolean).join(" ")}]`;
    if (rows.length > 0) yield* gridLines(sheet, rows, columns);
    for (const comment of comments) yield `[Comment on ${comment.attributes.ref}: ${stringOf(comment)}]`;
  }
  // The notes, the two lines of the table's head, its rows, and the comments.
  return { length: 1 + (rows.length > 0 ? 2 : 0) + rows.length + comments.length, lines: lines() };
}

/** Only the rows and columns that hold something, so that a sparse sheet stays small. */
function* gridLines(sheet: Element | undefined, rows: Row[], columns: number[]): Generator<string> {
  const merged = new Map(all(sheet, "mergeCell").map(({ attributes: { ref = "" } }) => [ref.split(":")[0], ref]));
  const hiddenRanges = all(child(sheet, "cols"), "col")
    .map(({ attributes }) => attributes)
    .filter(({ hidden }) => isOn(hidden));
  const isHidden = (column: number): boolean =>
    hiddenRanges.some(({ min, max }) => column + 1 >= Number(min) && column < Number(max));
  const labelled = (label: string | number, hidden: boolean): string => (hidden ? `${label} (hidden)` : `${label}`);
  yield* tableHead(["Row", ...columns.map((column) => labelled(lettersOf(column), isHidden(column)))]);
  for (const { number, hidden, cells } of rows) {
    const values = cells.split("\0");
    const shown = columns.map((column) => {
      const range = merged.size > 0 && merged.get(lettersOf(column) + number);
      return (values[column] ?? "") + (range ? ` (merged ${range})` : "");
    });
    yield tableRow([labelled(number, hidden), ...shown]);
  }
}

function textOfCell(cell: Element, { strings, formats, awaitsCalculation }: Workbook): string {
  const { t: type = "n", s: style = 0 } = cell.attributes;
  const value = child(cell, "v")?.text;
  const formula = child(cell, "f");
  // Only a formula that gives text can have an empty value.
  const saved = type === "str" ? value !== undefined : value && !(awaitsCalculation && value === "0");
  if (formula && !saved && type !== "inlineStr") return cellText(`=${formula.text || "…"} ${UNCALCULATED}`);
  if (type === "inlineStr") return stringOf(child(cell, "is"));
  if (!value) return "";
  if (type === "s") return strings[Number(value)] ?? "#MISSING!";
  if (type === "b") return isOn(value) ? "TRUE" : "FALSE";
  const format = type === "n" ? (formats[Number(style)] ?? formats[0]) : undefined;
  return cellText(format ? format(value) : unescaped(value));
}

/** Leaves out `rPh`, which is a guide to pronunciation. */
function stringOf(item: Element | undefined): string {
  const textOf = ({ name, text, children }: Element): string =>
    name === "t" ? text : name === "rPh" ? "" : children.map(textOf).join("");
  return item ? cellText(unescaped(textOf(item))) : "";
}

/** Excel writes the characters that XML cannot hold as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code) =>
    code === "0000" ? "" : String.fromCharCode(Number.parseInt(code, 16)),
  );
}

/** 0 for "A7". */
function columnOf(address: string): number {
  let column = 0;
  for (let index = 0; address.charCodeAt(index) >= 65; index++) column = column * 26 + (address.charCodeAt(index) & 31);
  if (column < 1 || column > MOST_COLUMNS) throw new Error(`there is no cell ${address}`);
  return column - 1;
}

function lettersOf(column: number): string {
  return (column >= 26 ? lettersOf(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}
