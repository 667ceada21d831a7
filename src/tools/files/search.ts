import type { Dirent, Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { z } from "zod";
import { codeOf } from "../../base/errors.js";
import { isCloudPlaceholder } from "../../platform/disks.js";
import type { Boundary } from "../boundary.js";
import { type BuiltinContext, type BuiltinTool, defineBuiltin } from "../builtin.js";
import { clip, excerpt } from "../clip.js";
import type { DocumentCache } from "../documents/cache.js";
import { withConverter } from "../documents/converter.js";
import { DocumentError, type DocumentKind, isDocument, kindOf, scannedPageOf } from "../documents/kind.js";
import { asTyped } from "../nearest.js";
import { NotTextError } from "./encoding.js";
import { locate, nameIn, requireFile, showPath } from "./locate.js";
import { createTimedFilter, finderFor, globTest, NearMatches, SlowPatternError } from "./matcher.js";
import { SKIPPED_NAMES, statOrSuggest } from "./missing.js";
import { formatSize, linesIn, Page, readLines } from "./page.js";
import { type FileToolOptions, readableIn, reviewRead } from "./review.js";

const MAX_SECONDS = 20;
const MAX_FILE_BYTES = 50e6;
const EXCERPT_LENGTH = 200;
/** Starting the pattern's timer costs more than testing a small file, so text is tested in batches of this length. */
const BATCH_LENGTH = 64_000;

type GlobTest = ((path: string) => boolean) | undefined;
type MarkdownOf = (path: string, kind: DocumentKind) => Promise<Uint8Array>;

/** A line of a file or, without a number, its name. */
interface Candidate {
  path: string;
  text: string;
  number?: number;
}

export function searchFilesTool(options: FileToolOptions, documents: DocumentCache): BuiltinTool {
  return defineBuiltin({
    name: "search_files",
    advanced: ["glob"],
    description: "Find files by words or a regex in their text or name.",
    schema: z.object({ pattern: z.string(), path: z.string().optional(), glob: z.string().optional() }),
    effect: "read",
    neverOfferedWhole: true,
    summary: ({ pattern, glob, path }) => [pattern || glob, path].join(" "),
    touches: ({ path = "." }) => ({ reads: [path] }),
    review({ pattern, path = ".", glob }, context) {
      const what = JSON.stringify(pattern) + (glob ? ` (${showPath(glob)})` : "");
      return reviewRead(options, path, context, (shown) =>
        options.say(`Search ${shown} for ${what}`, `在 ${shown} 中搜索 ${what}`),
      );
    },
    async run({ pattern, path = ".", glob }, context) {
      if (pattern.length > 2000) throw new Error("A pattern has at most 2000 characters. Search for a part of it.");
      const root = await locate(path, context.workspace);
      const stats = await statOrSuggest(root, readableIn(options, context));
      if (!stats.isDirectory()) requireFile(root, stats);
      const leavesOut: Boundary["leavesOut"] = (path, folder) =>
        options.boundary.leavesOut(path, folder) || Boolean(context.hides?.(path));
      const inGlob = glob ? await globTest(glob) : undefined;
      return withConverter(context.signal, (converter) => {
        const markdownOf: MarkdownOf = (path, kind) => documents.markdown(converter, context.owner, { path, kind });
        return new Search(pattern, context, markdownOf).run(root, stats, inGlob, { ...options.boundary, leavesOut });
      });
    },
  });
}

/** A limit was reached. What was found so far is still the result. */
class LimitReached extends Error {}

class Search {
  readonly #page = new Page();
  readonly #filter = createTimedFilter();
  readonly #deadline = Date.now() + MAX_SECONDS * 1000;
  /** What could not be searched in full, by reason, so that "no matches" is never more than we know. */
  readonly #gaps = new Map<string, { count: number; example: string }>();
  readonly #find: (text: string) => number;
  readonly #near: NearMatches<Candidate>;
  #batch: Candidate[] = [];
  #batchLength = 0;

  constructor(
    readonly pattern: string,
    readonly context: BuiltinContext,
    readonly markdownOf: MarkdownOf,
  ) {
    this.#find = finderFor(pattern);
    this.#near = new NearMatches(pattern);
  }

  async run(root: string, stats: Stats, inGlob: GlobTest, boundary: Boundary): Promise<string> {
    const notes = [];
    try {
      await (stats.isDirectory() ? this.#walk(root, inGlob, boundary) : this.#searchContent(root));
      this.#testBatch();
      if (this.#page.lines.length === 0 && this.#near.best.length > 0) {
        this.#page.add("[No exact match. These have some of the words, the best first:]");
        for (const { item, position } of this.#near.best) this.#page.add(this.#lineOf(item, position));
      } else if (this.#page.lines.length === 0) {
        notes.push(
          `No matches. Links, ${SKIPPED_NAMES.join(", ")} and private folders are not entered. ` +
            'To find files by type, use pattern "" with a glob such as "*.pdf".',
        );
      }
    } catch (error) {
      if (error instanceof SlowPatternError && this.#page.lines.length === 0) throw error;
      if (!(error instanceof LimitReached || error instanceof SlowPatternError)) throw error;
      notes.push(`Stopped early. ${error.message}`);
    }
    for (const [reason, { count, example }] of this.#gaps) notes.push(`${reason}: ${count}, such as ${example}`);
    return this.#page.text(...notes);
  }

  /** Breadth first, so that a search that is cut short has covered the nearest files. */
  async #walk(root: string, inGlob: GlobTest, boundary: Boundary): Promise<void> {
    const folders = [root];
    for (const folder of folders) {
      this.#checkLimits();
      const pathOf = (entry: Dirent): string => join(folder, entry.name);
      const all = await readdir(folder, { withFileTypes: true }).catch((error) => this.#skip(folder, error));
      const entries = (all ?? []).filter(
        (entry) => !SKIPPED_NAMES.includes(entry.name) && !boundary.leavesOut(pathOf(entry), root),
      );
      for (const entry of entries) if (entry.isDirectory()) folders.push(pathOf(entry));

      const way = relative(root, folder);
      const chosen = inGlob ? this.#filter(entries, ({ name }) => inGlob(join(way, name))) : entries;
      for (const entry of chosen) {
        this.#offer({ path: pathOf(entry), text: entry.name.normalize() });
        if (!this.pattern || !entry.isFile()) continue;
        await this.#searchFile(pathOf(entry)).catch((error) => this.#skip(pathOf(entry), error));
      }
    }
  }

  async #searchFile(path: string): Promise<void> {
    this.#checkLimits();
    const stats = await stat(path);
    // Reading it would download it, and a search could so fetch a whole drive.
    if (isCloudPlaceholder(stats)) this.#noteGap("Only in the cloud, so searched only when given as path", path);
    else if (stats.size <= MAX_FILE_BYTES) await this.#searchContent(path);
    else this.#noteGap(`Over ${formatSize(MAX_FILE_BYTES)}, so searched only when given as path`, path);
  }

  /** Most files are text, so only those that prove not to be are opened again. */
  async #searchContent(path: string): Promise<void> {
    try {
      await this.#searchText(path);
    } catch (error) {
      const kind = error instanceof NotTextError ? await kindOf(path) : undefined;
      if (isDocument(kind)) await this.#searchDocument(path, kind);
      else if (kind !== "lock") throw error;
    }
  }

  async #searchDocument(path: string, kind: DocumentKind): Promise<void> {
    let scanned = false;
    for await (const batch of linesIn(await this.markdownOf(path, kind))) {
      this.#checkLimits();
      for (const { number, text } of batch) {
        if (scannedPageOf(text)) scanned = true;
        else this.#offer({ path, number, text });
      }
    }
    if (scanned) this.#noteGap("With scanned pages, which cannot be searched (use read_file)", path);
  }

  async #searchText(path: string): Promise<void> {
    let garbled = false;
    for await (const batch of readLines(path, { fatal: false, signal: this.context.signal })) {
      this.#checkLimits();
      if (!garbled && batch.some(({ text }) => text.includes("\ufffd"))) {
        garbled = true;
        this.#noteGap("Not UTF-8, so only ASCII can match (use read_file with `encoding`)", path);
      }
      for (const { number, text } of batch) this.#offer({ path, number, text });
    }
  }

  #offer(candidate: Candidate): void {
    this.#batch.push(candidate);
    this.#batchLength += candidate.text.length + 1;
    if (this.#batchLength >= BATCH_LENGTH) this.#testBatch();
  }

  #testBatch(): void {
    const matches = this.#filter(
      this.#batch,
      ({ text, number }) => this.#find(text) >= 0 || (!number && this.#find(asTyped(text)) >= 0),
    );
    if (matches.length + this.#page.lines.length === 0) for (const each of this.#batch) this.#near.offer(each);
    this.#batch = [];
    this.#batchLength = 0;
    for (const match of matches) {
      const line = this.#lineOf(match, this.#find(match.text));
      if (!this.#page.add(line)) throw new LimitReached("There are more matches. Narrow the pattern, path or glob.");
    }
  }

  #lineOf({ path, number, text }: Candidate, position: number): string {
    const name = nameIn(this.context.workspace, path);
    return number ? `${name}:${number}: ${excerpt(text, position, EXCERPT_LENGTH)}` : name;
  }

  #checkLimits(): void {
    this.context.signal.throwIfAborted();
    if (Date.now() < this.#deadline) return;
    this.#testBatch();
    throw new LimitReached(
      `${MAX_SECONDS} s was not enough. Narrow the path or glob, or search again: documents are quicker the second time.`,
    );
  }

  /** One file that cannot be read does not end the search. */
  #skip(path: string, error: unknown): undefined {
    this.context.signal.throwIfAborted();
    if (error instanceof NotTextError) this.#noteGap("Binary, so only names were searched", path);
    else if (error instanceof DocumentError)
      this.#noteGap("Documents that could not be read (read_file says why)", path);
    else if (codeOf(error)) this.#noteGap("Could not be opened", path);
    else throw error;
  }

  #noteGap(reason: string, path: string): void {
    const gap = this.#gaps.get(reason) ?? { count: 0, example: clip(nameIn(this.context.workspace, path), 80) };
    this.#gaps.set(reason, { ...gap, count: gap.count + 1 });
  }
}
