import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { outputFolder } from "../../base/files.js";

const MAX_REFS = 3000;

const savedSchema = z.object({
  url: z.string().optional(),
  issued: z.number(),
  refs: z.array(z.object({ ref: z.string(), key: z.string(), label: z.string() })),
});

type Saved = z.infer<typeof savedSchema>;
type Shown = Saved["refs"][number];

/** What a thread was last shown: its page, and what each ref meant. It is a file, so that it outlives the browser. */
export class PageRefs {
  url: string | undefined;
  #issued: number;
  readonly #byKey: Map<string, Shown>;

  private constructor(
    private readonly file: string,
    saved: Saved,
  ) {
    this.url = saved.url;
    this.#issued = saved.issued;
    this.#byKey = new Map(saved.refs.map((shown) => [shown.key, shown]));
  }

  static async of(home: string, thread: string): Promise<PageRefs> {
    const file = join(outputFolder(home, thread), "browser.json");
    const saved = await readFile(file, "utf8")
      .then((text) => savedSchema.parse(JSON.parse(text)))
      .catch(() => ({ issued: 0, refs: [] }));
    return new PageRefs(file, saved);
  }

  /** An element keeps its ref, and a ref is never given to another element. */
  refFor({ key, label }: Omit<Shown, "ref">): string {
    const ref = this.#byKey.get(key)?.ref ?? `e${++this.#issued}`;
    this.#byKey.delete(key);
    this.#byKey.set(key, { ref, key, label });
    return ref;
  }

  /** Takes `e5`, `[ref=e5]` or `5`. */
  find(written: string): Shown | undefined {
    const number = written.match(/^\W*(?:ref=)?e?(\d+)\W*$/i)?.[1];
    return [...this.#byKey.values()].find(({ ref }) => ref === `e${number}`);
  }

  async save(): Promise<void> {
    const saved: Saved = { url: this.url, issued: this.#issued, refs: [...this.#byKey.values()].slice(-MAX_REFS) };
    await mkdir(dirname(this.file), { recursive: true });
    await writeFile(this.file, JSON.stringify(saved));
  }
}
