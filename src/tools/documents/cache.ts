import { stat } from "node:fs/promises";
import { type Converter, OverLimitError } from "./converter.js";
import { DocumentError, type DocumentKind } from "./kind.js";

const MAX_BYTES = 64e6;
/** What an entry costs beyond its text, so that their number is bounded too. */
const ENTRY_BYTES = 1000;

interface Entry {
  version: string;
  /** The Markdown, or why there is none. */
  text: Uint8Array;
  failed?: boolean;
}

/** The documents that were read last, as Markdown. It is in memory only, so it leaves no copy of anyone's files. */
export class DocumentCache {
  /** By owner and path, the latest to be used last. Owners share nothing, so speed cannot tell what another has read. */
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;

  /** In UTF-8. With `enough`, the result may end early, once it has that many characters. */
  async markdown(
    converter: Converter,
    owner: string,
    file: { path: string; kind: DocumentKind; enough?: number },
  ): Promise<Uint8Array> {
    const key = `${owner}\0${file.path}`;
    // Taken first, so that a save during the conversion counts as a later change.
    const { ino, size, mtimeNs, ctimeNs } = await stat(file.path, { bigint: true });
    const version = `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
    let entry = this.#entries.get(key);
    if (entry?.version !== version) {
      try {
        const { markdown, partial } = await converter.run("markdown", file);
        if (partial) return markdown;
        // A copy, because the original may be a small part of a large buffer.
        entry = { version, text: new Uint8Array(markdown) };
      } catch (error) {
        if (!(error instanceof DocumentError) || error instanceof OverLimitError) throw error;
        entry = { version, text: new TextEncoder().encode(error.message), failed: true };
      }
    }
    this.#keep(key, entry);
    if (entry.failed) throw new DocumentError(new TextDecoder().decode(entry.text));
    return entry.text;
  }

  #keep(key: string, entry: Entry): void {
    this.#drop(key);
    this.#entries.set(key, entry);
    this.#bytes += entry.text.length + ENTRY_BYTES;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= MAX_BYTES) break;
      this.#drop(oldest);
    }
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    if (entry) this.#bytes -= entry.text.length + ENTRY_BYTES;
    this.#entries.delete(key);
  }
}
