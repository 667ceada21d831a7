import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { DocumentError } from "../kind.js";
import { all, type Consumers, type Element, parseXml } from "./xml.js";

const MOST_ENTRIES = 100_000;
const MAX_EXPANDED_BYTES = 500e6;
/** Real sheets expand 5 to 30 times. The ratio of a small part does not matter. */
const MAX_RATIO = 200;
const SMALL_BYTES = 20e6;
const UTF8_FLAG = 0x800;
const UNICODE_NAME_FIELD = 0x7075;

/** What a part of an Office file refers to. `type` is the last word of its URI, such as "styles". */
export interface Relation {
  type: string;
  /** The name of another part, or an outside address. */
  target: string;
}

/** A zip, read in place. Nothing is ever unpacked to disk. */
export class Archive {
  readonly entries: { name: string; entry: Entry }[] = [];
  readonly #parts = new Map<string, Entry>();
  #expanded = 0;

  private constructor(private readonly zip: ZipFile) {}

  static async open(path: string): Promise<Archive> {
    const archive = new Archive(await yauzl.openPromise(path, { autoClose: false, decodeStrings: false }));
    if (archive.zip.entryCount > MOST_ENTRIES) {
      throw new DocumentError(`The zip has over ${MOST_ENTRIES} entries. Call python and list it with zipfile.`);
    }
    for await (const entry of archive.zip.eachEntry()) {
      const name = await nameOf(entry);
      archive.entries.push({ name, entry });
      archive.#parts.set(name.toLowerCase(), entry);
    }
    return archive;
  }

  has(part: string): boolean {
    return this.#parts.has(part.toLowerCase());
  }

  /** Nothing for no part, as most are optional. But one that is named must be there. */
  async xml(part: string | undefined, consumers?: Consumers): Promise<Element | undefined> {
    if (part === undefined) return undefined;
    const entry = this.#parts.get(part.toLowerCase());
    if (!entry) throw new Error(`${part} is missing`);
    // The stream fails as soon as an entry outgrows the size that it declares.
    const size = entry.uncompressedSize;
    this.#expanded += size;
    if (this.#expanded > MAX_EXPANDED_BYTES || size > Math.max(SMALL_BYTES, entry.compressedSize * MAX_RATIO)) {
      throw new DocumentError(
        `The file expands to at least ${Math.round(this.#expanded / 1e6)} MB, so it was not read. ` +
          "Ask the user where it came from. If it is a real workbook, read it in python with openpyxl's read_only mode.",
      );
    }
    return parseXml(decoded(await this.zip.openReadStreamPromise(entry)), consumers);
  }

  /** By id. The empty name stands for the file as a whole. */
  async relations(part: string): Promise<Map<string | undefined, Relation>> {
    const folder = posix.dirname(part);
    const list = posix.join(folder, "_rels", `${posix.basename(part)}.rels`);
    const relations = all(this.has(list) ? await this.xml(list) : undefined, "Relationship");
    return new Map(
      relations.map(({ attributes: { Id, Type = "", Target = "", TargetMode } }) => {
        const inside = posix.join(Target.startsWith("/") ? "." : folder, Target);
        return [Id, { type: posix.basename(Type), target: TargetMode === "External" ? Target : inside }];
      }),
    );
  }

  close(): void {
    this.zip.close();
  }
}

export function targetsOf(relations: Map<unknown, Relation>, type: string): string[] {
  return [...relations.values()].filter((relation) => relation.type === type).map(({ target }) => target);
}

async function* decoded(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
}

/** A zip does not name its encoding. macOS writes UTF-8 without saying so, and Chinese Windows writes GBK. */
async function nameOf({ generalPurposeBitFlag: flags, fileNameRaw: raw, extraFields }: Entry): Promise<string> {
  if (isUtf8(raw) || flags & UTF8_FLAG || extraFields.some(({ id }) => id === UNICODE_NAME_FIELD)) {
    return yauzl.getFileNameLowLevel(flags | UTF8_FLAG, raw, extraFields, false);
  }
  const { TextDecoder } = await import("@exodus/bytes/encoding.js");
  return new TextDecoder("gbk").decode(raw).replaceAll("\\", "/");
}
