// An empty cell draws nothing, so only their places tell which columns the other cells of its row are in.

interface Span {
  left: number;
  right: number;
}

interface Cell extends Span {
  text: string;
}

/** Text with no gap in it, other than a typed space. */
export interface Piece extends Cell {
  /** It starts its line, or follows a gap so wide that it must start a cell. */
  isApart: boolean;
}

export const CELL_BREAK = " | ";
const UNCLEAR = " [Some cells of this row are empty, and it is unclear which.]";

/** The text of each line, with a blank for each empty cell of a table's row. */
export function textsOf(lines: Piece[][]): string[] {
  const joined = (cells: Cell[]): string => cells.map(({ text }) => text).join(CELL_BREAK);
  const texts = lines.map((pieces) => joined(cellsOf(pieces)));
  for (const table of tablesIn(lines)) {
    const rows = rowsOf(table.map((index) => lines[index] ?? []));
    const columns = columnsOf(rows);
    for (const [at, index] of table.entries()) {
      const cells = rows[at] ?? [];
      const placed = cells.length < columns.length ? placedIn(columns, cells) : cells;
      texts[index] = placed ? joined(placed) : joined(cells) + UNCLEAR;
    }
  }
  return texts;
}

/** For each table, the places of its rows among the lines. */
function tablesIn(lines: Piece[][]): number[][] {
  const tables: number[][] = [];
  let firstCell: Cell | undefined;
  for (const [index, pieces] of lines.entries()) {
    const [first, second] = cellsOf(pieces);
    if (second) {
      if (!firstCell) tables.push([]);
      tables.at(-1)?.push(index);
      firstCell = first;
    } else if (first && firstCell && first.left < firstCell.right) {
      // A line that starts further right is the rest of a cell, and the table goes on.
      firstCell = undefined;
    }
  }
  return tables;
}

function cellsOf(pieces: Piece[], startsCell = (piece: Piece): boolean => piece.isApart): Cell[] {
  const cells: Cell[] = [];
  for (const piece of pieces) {
    const last = cells.at(-1);
    if (!last || startsCell(piece)) cells.push({ ...piece });
    else Object.assign(last, { text: `${last.text} ${piece.text}`, right: piece.right });
  }
  return cells;
}

/** Full cells almost touch. A narrow gap parts two cells if it runs through the whole table, and is wide in some row. */
function rowsOf(table: Piece[][]): Cell[][] {
  const pieces = table.flat();
  const stacks = stacksOf(pieces);
  const stackOf = (piece?: Piece): number => stacks.findIndex((stack) => piece && overlap(stack, piece));
  const columnStarts = new Set(pieces.filter(({ isApart }) => isApart).map(stackOf));
  return table.map((row) =>
    cellsOf(row, (piece) => {
      const [stack, before] = [stackOf(piece), stackOf(row[row.indexOf(piece) - 1])];
      return piece.isApart || (stack !== before && columnStarts.has(stack));
    }),
  );
}

function columnsOf(rows: Cell[][]): Span[] {
  const most = Math.max(...rows.map(({ length }) => length));
  // A head is often aligned otherwise than the figures below it. A table that goes on from another page has none.
  const hasHead = !rows[0]?.some(({ text }) => /^[^\p{L}]*\d[^\p{L}]*$/u.test(text));
  const stacks = stacksOf(rows.slice(hasHead ? 1 : 0).flat());
  if (stacks.length === most || (stacks.length > most && !hasHead)) return stacks;
  const full = rows.filter(({ length }) => length === most);
  return Array.from({ length: most }, (_, at) => around(full.flatMap((cells) => cells[at] ?? [])));
}

/** From left to right, the spans of the cells that stand above one another. */
function stacksOf(cells: Span[]): Span[] {
  const stacks: Span[] = [];
  for (const cell of cells.toSorted((a, b) => a.left - b.left)) {
    const last = stacks.at(-1);
    if (last && overlap(last, cell)) last.right = Math.max(last.right, cell.right);
    else stacks.push(around([cell]));
  }
  return stacks;
}

/** Undefined unless each cell stands in a column of its own. */
function placedIn(columns: Span[], cells: Cell[]): Cell[] | undefined {
  const row = columns.map((column) => ({ ...column, text: "" }));
  let previous = -1;
  for (const cell of cells) {
    const at = columns.findIndex((column) => overlap(column, cell));
    if (at <= previous) return undefined;
    row[at] = cell;
    previous = at;
  }
  return row;
}

function around(spans: Span[]): Span {
  return { left: Math.min(...spans.map(({ left }) => left)), right: Math.max(...spans.map(({ right }) => right)) };
}

function overlap(a: Span, b: Span): boolean {
  return a.left < b.right && b.left < a.right;
}
