import { stat } from "node:fs/promises";
import { type Converter, OverLimitError } from "./converter.js";
import { DocumentError, type DocumentKind } from "./kind.js";

/** At most 64 MB. */
const MOST_CHARACTERS = 32e6;
/** What an entry costs beyond its text, so that their number is bounded too. */
const ENTRY_CHARACTERS = 500;

interface Entry {
  version: string;
  /** The Markdown, or why there is none. */
  text: string;
  failed?: boolean;
}

/** The documents that were read last, as Markdown. It is in memory only, so it leaves no copy of anyone's files. */
export class DocumentCache {
  /** By owner and path, the latest to be used last. Owners share nothing, so speed cannot tell what another has read. */
  readonly #entries = new Map<string, Entry>();
  #characters = 0;

  /** With `enough`, the result may end early, once it has that many characters. */
  async markdown(
    converter: Converter,
    owner: string,
    file: { path: string; kind: DocumentKind; enough?: number },
  ): Promise<string> {
    const key = `${owner}\0${file.path}`;
    // Taken first, so that a save during the conversion counts as a later change.
    const { ino, size, mtimeNs, ctimeNs } = await stat(file.path, { bigint: true });
    const version = `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
    let entry = this.#entries.get(key);
    if (entry?.version !== version) {
      try {
        const { markdown, partial } = await converter.run("markdown", file);
        if (partial) return markdown;
        entry = { version, text: markdown };
      } catch (error) {
        if (!(error instanceof DocumentError) || error instanceof OverLimitError) throw error;
        entry = { version, text: error.message, failed: true };
      }
    }
    this.#keep(key, entry);
    if (entry.failed) throw new DocumentError(entry.text);
    return entry.text;
  }

  #keep(key: string, entry: Entry): void {
    this.#drop(key);
    this.#entries.set(key, entry);
    this.#characters += entry.text.length + ENTRY_CHARACTERS;
    for (const oldest of this.#entries.keys()) {
      if (this.#characters <= MOST_CHARACTERS) break;
      this.#drop(oldest);
    }
  }

  #drop(key: string): void {
    const entry = this.#entries.get(key);
    if (entry) this.#characters -= entry.text.length + ENTRY_CHARACTERS;
    this.#entries.delete(key);
  }
}
