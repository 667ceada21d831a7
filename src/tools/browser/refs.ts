import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { outputFolder } from "../../base/files.js";
import { type Control, groups, isCardField, type Reading } from "./controls.js";
import { isPassword, shortened, textOf } from "./elements.js";
import { paymentByClick } from "./payment.js";

const MAX_REFS = 3000;

/** What a person is told about an element before it is acted on. */
const subjectSchema = z.object({
  name: z.string(),
  /** Its role, name and row. */
  label: z.string(),
  isSecret: z.boolean(),
  payment: z.object({ button: z.string(), amount: z.string().optional() }).optional(),
});

const shownSchema = subjectSchema.extend({
  ref: z.string(),
  kind: z.string(),
  row: z.string(),
  hasTwin: z.boolean(),
  node: z.string(),
  page: z.string(),
  query: z.string(),
  heading: z.string(),
});

const savedSchema = z.object({
  url: z.string().optional(),
  issued: z.number(),
  // Those of version 0.1.0 have another shape, and expire.
  refs: z.array(shownSchema).catch([]),
});

export type Subject = z.infer<typeof subjectSchema>;
type Saved = z.infer<typeof savedSchema>;
type Shown = z.infer<typeof shownSchema>;

/** What a thread was last shown: its page, and what each ref meant. It is a file, so that it outlives the browser. */
export class PageRefs {
  url: string | undefined;
  #issued: number;
  readonly #byRef: Map<string, Shown>;

  private constructor(
    private readonly file: string,
    saved: Saved,
  ) {
    this.url = saved.url;
    this.#issued = saved.issued;
    this.#byRef = new Map(saved.refs.map((shown) => [shown.ref, shown]));
  }

  static async of(home: string, thread: string): Promise<PageRefs> {
    const file = join(outputFolder(home, thread), "browser.json");
    const saved = await readFile(file, "utf8")
      .then((text) => savedSchema.parse(JSON.parse(text)))
      .catch(() => ({ issued: 0, refs: [] }));
    return new PageRefs(file, saved);
  }

  /** Gives the refs of a reading's controls, as they are shown. A ref is never given to something else. */
  issuer(reading: Reading): (control: Control) => string {
    const place = placeOf(reading);
    const known = new Map([...matches([...this.#byRef.values()], reading)].map(([{ ref }, control]) => [control, ref]));
    return (control) => {
      const ref = known.get(control) ?? `e${++this.#issued}`;
      const { kind, row, hasTwin } = control;
      known.set(control, ref);
      this.#byRef.delete(ref);
      this.#byRef.set(ref, {
        ...subjectOf(reading, control),
        ...place,
        ref,
        kind,
        row,
        hasTwin,
        node: nodeId(reading, control),
      });
      return ref;
    };
  }

  /** Takes `e5`, `[ref=e5]` or `5`. */
  find(written: string): Shown | undefined {
    return this.#byRef.get(`e${written.match(/^\W*(?:ref=)?e?(\d+)\W*$/i)?.[1]}`);
  }

  /** The control that still is what a ref was shown as. */
  resolve(written: string, reading: Reading): Control | undefined {
    const shown = this.find(written);
    return shown && matches([shown], reading).get(shown);
  }

  async save(): Promise<void> {
    const saved: Saved = { url: this.url, issued: this.#issued, refs: [...this.#byRef.values()].slice(-MAX_REFS) };
    await mkdir(dirname(this.file), { recursive: true });
    await writeFile(this.file, JSON.stringify(saved));
  }
}

export function subjectOf(reading: Reading, control: Control): Subject {
  const { node, role, name, row } = control;
  return {
    name: shortened(name || role, 60),
    label: `${role} ${JSON.stringify(shortened(name, 200))}${row && ` (${shortened(row, 200)})`}`,
    isSecret: isPassword(node) || isCardField(control),
    payment: paymentByClick(reading, node),
  };
}

export function nodeId({ loadId }: Reading, { node }: Pick<Control, "node">): string {
  return `${loadId} ${node.document.frameId} ${node.backendNodeId}`;
}

/**
 * A ref holds while one control on the same page has its role, name and row. Where that leaves any doubt, it must be
 * the very same node too.
 */
function matches(all: Shown[], reading: Reading): Map<Shown, Control> {
  const { page, query, heading } = placeOf(reading);
  const here = all.filter((shown) => shown.page === page && (shown.query === query || shown.heading === heading));
  const kinds = new Set(here.map(({ kind }) => kind));
  const entries = [...reading.controls.values()]
    .filter(({ kind }) => kinds.has(kind))
    .flatMap((control) => [...new Set(["", ...control.rows()])].map((row) => ({ key: control.kind + row, control })));
  const byKey = new Map(
    groups(entries, ({ key }) => key).map((same) => [same[0]?.key, same.map(({ control }) => control)]),
  );
  const found = new Map<Shown, Control>();
  for (const shown of here) {
    const candidates = byKey.get(shown.kind + shown.row) ?? [];
    const isCertain = candidates.length === 1 && !shown.hasTwin && shown.query === query;
    const control = isCertain ? candidates[0] : candidates.find((each) => nodeId(reading, each) === shown.node);
    // What was shown alone, with no row, is not one of several rows now.
    if (control && (shown.row || !control.row || candidates.length === 1)) found.set(shown, control);
  }
  return found;
}

/** A page may rewrite its query as one types, and stay the same page. An anchor does not count, but a route does. */
function placeOf({ url, nodes }: Reading): Pick<Shown, "page" | "query" | "heading"> {
  const [, path = "", query = "", hash = ""] = url.match(/^([^?#]*)([^#]*)(.*)$/s) ?? [];
  const [title, h1] = ["title", "h1"].map((name) => nodes.find(({ tag }) => tag === name));
  const heading = shortened(`${title?.children[0]?.text} ${h1 && textOf(h1)}`, 200);
  return { page: path + (/[/=]/.test(hash) ? hash : ""), query, heading };
}
