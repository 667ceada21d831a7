/** Text that stays inside one cell of a Markdown table. */
export function cellText(text: string): string {
  return text
    .trim()
    .replaceAll("|", "\\|")
    .replace(/\r\n|[\r\n]/g, "<br>");
}

/** The cells must have been through `cellText`. */
export function tableRow(cells: string[]): string {
  return `| ${cells.join(" | ")} |`;
}

export function tableHead(cells: string[]): string[] {
  return [tableRow(cells), `|${"---|".repeat(cells.length)}`];
}

export function table([head = [], ...rows]: string[][]): string[] {
  const width = rows.reduce((most, row) => Math.max(most, row.length), head.length);
  const cells = (row: string[]): string[] => Array.from({ length: width }, (_, index) => cellText(row[index] ?? ""));
  return width > 0 ? [...tableHead(cells(head)), ...rows.map((row) => tableRow(cells(row)))] : [];
}
