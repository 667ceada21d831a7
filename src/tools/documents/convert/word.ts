import { type Archive, type Relation, targetsOf } from "./archive.js";
import { table } from "./table.js";
import { Numbering } from "./word-numbering.js";
import { all, attribute, child, type Element, setting } from "./xml.js";

const MOST_COLUMNS = 63;
const MOST_INHERITED_STYLES = 20;
const CHARACTERS = new Map(Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }));
/** The check boxes and ticks of the Wingdings fonts, which forms are full of. */
const SYMBOLS = new Map(
  Object.entries({ FE: "☑", "52": "☑", FD: "☒", "53": "☒", A8: "☐", A3: "☐", "6F": "☐", FC: "✓" }),
);
const MERGED = " (merged with above)";
const NOTES = ["footnote", "endnote", "comment"];

export async function* wordLines(archive: Archive, part: string, root: Element): AsyncGenerator<string> {
  const relations = await archive.relations(part);
  const related = (type: string) => archive.xml(targetsOf(relations, type)[0]);
  const styles = new Map(all(await related("styles"), "style").map((style) => [attribute(style, "styleId"), style]));
  const numbering = new Numbering(await related("numbering"));
  yield new Writer(styles, numbering, relations).blocks(root).join("\n\n");

  // These parts have links of their own, whose ids mean something else in the main one.
  const writer = new Writer(styles, numbering, new Map());
  for (const type of ["header", "footer"]) {
    const texts = new Set<string>();
    for (const target of targetsOf(relations, type)) texts.add(writer.blocks(await archive.xml(target)).join(" "));
    for (const text of texts) if (text) yield `\n[Page ${type}: ${text}]`;
  }
  for (const type of NOTES) {
    for (const note of all(await related(`${type}s`), type)) {
      const [author, text] = [attribute(note, "author"), writer.blocks(note).join(" ")];
      if (text) yield `\n[^${type}${attribute(note, "id")}]: ${author ? `${author}: ` : ""}${text}`;
    }
  }
}

class Writer {
  constructor(
    private readonly styles: Map<string | undefined, Element>,
    private readonly numbering: Numbering,
    private readonly relations: Map<string | undefined, Relation>,
  ) {}

  /** The paragraphs and tables inside an element, through any wrappers such as content controls. */
  blocks(parent: Element | undefined): string[] {
    return (parent?.children ?? [])
      .flatMap((element) => {
        if (element.name === "p") return this.#paragraph(element);
        if (element.name === "altChunk") return "[An embedded document is not shown. Convert the file with soffice.]";
        return element.name === "tbl" ? this.#table(element) : this.blocks(element);
      })
      .filter(Boolean);
  }

  #paragraph(paragraph: Element): string {
    // Its own properties come first, then its style's, then those of the styles that that is based on.
    const sources = [paragraph];
    let style = this.styles.get(setting(paragraph, "pPr", "pStyle") ?? "");
    for (; style && sources.length < MOST_INHERITED_STYLES; style = this.styles.get(setting(style, "basedOn") ?? "")) {
      sources.push(style);
    }
    const property = (...path: string[]) => sources.map((source) => setting(source, "pPr", ...path)).find(Boolean);

    const listLevel = Number(property("numPr", "ilvl") ?? 0);
    const label = this.numbering.next(property("numPr", "numId"), listLevel);
    const text = this.#inline(paragraph).trim();
    if (!text) return label === "-" ? "" : label;
    const styleName = setting(sources[1], "name")?.toLowerCase() ?? "";
    const level =
      styleName === "title" ? 1 : Number(/^heading (\d)$/.exec(styleName)?.[1] ?? Number(property("outlineLvl")) + 1);
    const labelled = label ? `${label} ${text}` : text;
    // Word's tenth level is body text.
    if (level <= 9) return `${"#".repeat(Math.min(level, 6))} ${labelled}`;
    return label ? "  ".repeat(listLevel) + labelled : text;
  }

  #inline(element: Element): string {
    const { name } = element;
    if (name === "t" || name === "delText") return element.text;
    // Properties, and the guide to pronunciation above a word.
    if (name.endsWith("Pr") || name === "rt") return "";
    if (name === "sym") return SYMBOLS.get(attribute(element, "char")?.slice(-2).toUpperCase() ?? "") ?? "[symbol]";
    if (name === "txbxContent") return `[Text box: ${this.blocks(element).join(" ")}]`;
    const note = NOTES.find((type) => name === `${type}Reference`);
    if (note) return `[^${note}${attribute(element, "id")}]`;

    const text = CHARACTERS.get(name) ?? element.children.map((each) => this.#inline(each)).join("");
    if (["drawing", "pict", "object"].includes(name) && !text) {
      return `[Picture${all(element, "docPr")[0]?.attributes.descr?.replace(/^./, ": $&") ?? ""}]`;
    }
    if (!text.trim()) return text;
    if (name === "ins" || name === "moveTo") return `[inserted: ${text}]`;
    if (name === "del" || name === "moveFrom") return `[deleted: ${text}]`;
    // The parts of an equation, which would otherwise run together as one number.
    if (name === "den") return `/(${text})`;
    if (name === "num") return `(${text})`;
    if (name === "sup" || (setting(element, "rPr", "vertAlign") === "superscript" && !text.startsWith("[^")))
      return `^${text}`;
    const strike = child(element, "rPr", "strike");
    if (strike && !["0", "false"].includes(setting(strike) ?? "")) return `~~${text}~~`;
    const address = name === "hyperlink" && this.relations.get(attribute(element, "id") ?? "")?.target;
    return address ? `[${text}](${address})` : text;
  }

  /** A cell that is merged down is repeated, so that each row can be read alone, and marked, so that a sum takes it once. */
  #table(element: Element): string {
    const rows: string[][] = [];
    const blanks = (count: number): string[] => Array.from({ length: Math.min(count, MOST_COLUMNS) }, () => "");
    for (const row of all(element, "tr")) {
      const cells = blanks(Number(setting(row, "trPr", "gridBefore") ?? 0));
      for (const cell of all(row, "tc")) {
        const merge = child(cell, "tcPr", "vMerge");
        const above = merge && setting(merge) !== "restart" ? rows.at(-1)?.[cells.length] : undefined;
        cells.push(
          above ? above.replace(MERGED, "") + MERGED : this.blocks(cell).join("\n"),
          ...blanks(Number(setting(cell, "tcPr", "gridSpan") ?? 1) - 1),
        );
      }
      rows.push(cells);
    }
    return table(rows).join("\n");
  }
}
