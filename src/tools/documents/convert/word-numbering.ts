import { all, attribute, child, type Element, setting } from "./xml.js";

const LEVELS = 9;
const ROMAN = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});

/** Word stores no list numbers, only rules for counting. People cite those numbers, as in "clause 3.2" or "第三条". */
export class Numbering {
  readonly #lists: Map<string | undefined, Element>;
  readonly #definitions: Map<string | undefined, Element>;
  /** The count at each level. Lists that share a definition go on from one another. */
  readonly #counts = new Map<Element, number[]>();
  readonly #begun = new Set<string>();

  constructor(root: Element | undefined) {
    const byId = (name: string) => new Map(all(root, name).map((each) => [attribute(each, `${name}Id`), each]));
    this.#lists = byId("num");
    this.#definitions = byId("abstractNum");
  }

  /** Counts one more paragraph of a list, and gives its label. Outside a list that is empty. */
  next(id: string | undefined, level: number): string {
    const list = this.#lists.get(id);
    const definition = this.#definitions.get(setting(list, "abstractNumId"));
    if (!list || !definition || !(level >= 0 && level < LEVELS)) return "";
    const atLevel = (parent: Element, name: string, at: number) =>
      all(parent, name).find((each) => attribute(each, "ilvl") === String(at));
    const ruleAt = (at: number) => atLevel(list, "lvl", at) ?? atLevel(definition, "lvl", at);
    const startAt = (at: number): number => Number(setting(ruleAt(at), "start") ?? 1);

    const counts = this.#counts.get(definition)?.slice(0, level + 1) ?? [];
    const restart = this.#begun.has(`${id} ${level}`)
      ? undefined
      : setting(atLevel(list, "lvlOverride", level), "startOverride");
    counts[level] = restart ? Number(restart) : (counts[level] ?? startAt(level) - 1) + 1;
    this.#counts.set(definition, counts);
    this.#begun.add(`${id} ${level}`);

    const rule = ruleAt(level);
    if (setting(rule, "numFmt") === "bullet") return "-";
    return (setting(rule, "lvlText") ?? "").replace(/%(\d)/g, (_, place) => {
      const style = child(rule, "isLgl") ? "decimal" : setting(ruleAt(place - 1), "numFmt");
      return numeral(counts[place - 1] ?? startAt(place - 1), style ?? "decimal");
    });
  }
}

function numeral(count: number, style: string): string {
  if (style === "none") return "";
  if (!(count >= 1 && count < 1000)) return String(count);
  if (/^(chinese|japanese|taiwanese)Counting/.test(style)) return chinese(count);
  if (style === "ideographTraditional") return "甲乙丙丁戊己庚辛壬癸"[count - 1] ?? String(count);
  if (style.startsWith("decimalEnclosedCircle") && count <= 20) return String.fromCharCode(0x245f + count);
  if (style === "decimalZero") return String(count).padStart(2, "0");
  const letters = String.fromCharCode(65 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  const text = style.endsWith("Letter") ? letters : style.endsWith("Roman") ? roman(count) : String(count);
  return style.startsWith("lower") ? text.toLowerCase() : text;
}

function roman(count: number): string {
  const [letters, value] = ROMAN.find(([, value]) => value <= count) ?? [];
  return value ? letters + roman(count - value) : "";
}

function chinese(count: number): string {
  const places = [...String(count)]
    .reverse()
    .map((digit, place) =>
      digit === "0" ? "零" : `${"零一二三四五六七八九"[Number(digit)]}${["", "十", "百"][place]}`,
    );
  return places.reverse().join("").replace(/零+$/, "").replace(/^一十/, "十");
}
