import { type Archive, targetsOf } from "./archive.js";
import { table } from "./table.js";
import { all, attribute, child, type Element } from "./xml.js";

/** Parses the part that a slide refers to by this id. */
type Related = (id: string | undefined) => Promise<Element | undefined>;

/** The slides in the order in which they are shown, which is not that of their parts' names. */
export async function* slideLines(archive: Archive, part: string, root: Element): AsyncGenerator<string> {
  const slides = await archive.relations(part);
  for (const [index, entry] of all(child(root, "sldIdLst"), "sldId").entries()) {
    const target = slides.get(attribute(entry, "id"))?.target ?? `slide ${index + 1}`;
    const [slide, relations] = [await archive.xml(target), await archive.relations(target)];
    const shapes = child(slide, "cSld", "spTree")?.children ?? [];
    const title = shapes.find((shape) => /^(title|ctrTitle)$/.test(roleOf(shape)));
    const hidden = ["0", "false"].includes(slide?.attributes.show ?? "") ? " (hidden)" : "";
    yield `## Slide ${index + 1}${hidden}${title ? `: ${textOf(title).replaceAll("\n", " ")}` : ""}`;
    for (const shape of shapes) {
      if (shape !== title) yield* shapeLines(shape, (id) => archive.xml(relations.get(id)?.target));
    }
    const notes = all(await archive.xml(targetsOf(relations, "notesSlide")[0]), "sp");
    const spoken = notes
      .filter((shape) => roleOf(shape) === "body")
      .map(textOf)
      .join("\n");
    if (spoken) yield `[Notes: ${spoken}]`;
    yield "";
  }
}

async function* shapeLines(shape: Element, related: Related): AsyncGenerator<string> {
  if (shape.name === "pic") {
    yield `[Picture${child(shape, "nvPicPr", "cNvPr")?.attributes.descr?.replace(/^./, ": $&") ?? ""}]`;
  } else if (shape.name === "sp") {
    const text = textOf(shape);
    if (text && roleOf(shape) !== "sldNum") yield text;
  } else if (shape.name === "tbl") {
    yield* ["", ...table(all(shape, "tr").map((row) => all(row, "tc").map(textOf))), ""];
  } else if (shape.name === "chart") {
    yield* chartLines(await related(attribute(shape, "id")));
  } else if (shape.name === "relIds") {
    yield `[Diagram: ${textOf(await related(attribute(shape, "dm"))).replaceAll("\n", "; ")}]`;
  } else {
    for (const inner of shape.children) yield* shapeLines(inner, related);
  }
}

/** A chart keeps a copy of the numbers that it draws. */
function chartLines(chart: Element | undefined): string[] {
  const series = all(chart, "ser").map((each) => {
    const points = (...names: string[]) =>
      new Map(
        names
          .flatMap((name) => all(child(each, name), "pt"))
          .reverse()
          .map((point) => [point.attributes.idx, child(point, "v")?.text]),
      );
    const labels = points("cat", "xVal");
    const values = [...points("val", "yVal")].reverse().map(([at, value]) => `${labels.get(at) ?? at} = ${value}`);
    return `- ${all(child(each, "tx"), "v")[0]?.text ?? "Series"}: ${values.join("; ")}`;
  });
  return [`[Chart${textOf(child(chart, "chart", "title")).replace(/^./, ": $&")}]`, ...series];
}

/** What a placeholder stands for, such as "title". */
function roleOf(shape: Element): string {
  return child(shape, "nvSpPr", "nvPr", "ph")?.attributes.type ?? "";
}

function textOf(element: Element | undefined): string {
  const paragraphs = all(element, "p").map((paragraph) => {
    const text = paragraph.children.map((run) => (run.name === "br" ? "\n" : (child(run, "t")?.text ?? ""))).join("");
    const level = Math.min(8, Number(child(paragraph, "pPr")?.attributes.lvl ?? 0));
    return level > 0 && text ? `${"  ".repeat(level - 1)}- ${text}` : text;
  });
  return paragraphs.filter((text) => text.trim()).join("\n");
}
