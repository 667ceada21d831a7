// What the files of a replay held at the start and at the end. Snapshots know those that the thread changed.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { lstat, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { UsageError } from "../base/errors.js";
import type { Mask } from "../hooks/redact.js";
import { isWithin } from "../store/snapshots/disk.js";
import type { Snapshots } from "../store/snapshots/index.js";
import type { FileState, Goal, TakenBack } from "../store/snapshots/types.js";
import { isLeftOutFolder } from "../store/snapshots/walk.js";
import type { ThreadRow } from "../store/threads.js";
import { documentToMarkdown } from "../tools/documents/index.js";
import { type Content, MOST_FILES, type Outcome, type Replay } from "./file.js";
import type { Places } from "./places.js";
import type { UsedFiles } from "./used-files.js";

const FILE_BYTES = 5e6;
const TOTAL_BYTES = 25e6;

type Change = Awaited<ReturnType<Snapshots["ends"]>>[number];

export class FileRecorder {
  #room = TOTAL_BYTES;

  constructor(
    private readonly snapshots: Snapshots,
    private readonly thread: ThreadRow,
    private readonly places: Places,
    private readonly mask: Mask,
  ) {}

  /** What these calls left at the paths that they changed. */
  async madeBy(grants: string[]): Promise<Record<string, Content | null>> {
    return this.#contentsOf(await this.#changes({ grants }), "after");
  }

  /** What an undo of some files put back. */
  async restoredBy({ grants, paths }: TakenBack): Promise<Record<string, Content | null>> {
    const chosen = new Set(paths);
    const changes = (await this.#changes({ grants })).filter(({ path }) => isWithin(chosen, path));
    return this.#contentsOf(changes, "before");
  }

  async ends(goal: Goal, used: UsedFiles): Promise<Pick<Replay, "before" | "after"> & { notes: string[] }> {
    // A change that was taken back is still made in a replay, so its file must be there at the start.
    const [changed, lasting] = [await this.#changes({ grants: goal.grants }), await this.#changes(goal)];
    const keyOf = (path: string): string => this.places.keyOf(path) ?? "";
    const unchanged = await this.#namedFiles(used, new Set(changed.map(({ path }) => path)));
    const start = [...unchanged, ...changed.flatMap(({ path, before }) => (before ? { path, state: before } : []))];
    if (start.length > MOST_FILES || changed.length > MOST_FILES) {
      throw new UsageError(`The thread touched over ${MOST_FILES} files, which is more than a replay holds.`);
    }

    const before: Replay["before"] = Object.fromEntries(
      this.places.folders.map((path) => [keyOf(path), { folder: true }]),
    );
    const withoutContent = new Set<string | undefined>();
    // The smallest first, so that the limit leaves out the fewest.
    for (const { path, state } of start.sort((a, b) => a.state.size - b.state.size)) {
      const content = await this.#contentOf(state);
      before[keyOf(path)] = content;
      if (typeof content !== "string" && "size" in content) withoutContent.add(state.hash);
    }
    const after: Replay["after"] = {};
    for (const { path, after: state } of lasting) {
      after[keyOf(path)] = state
        ? await this.#outcomeOf(withoutContent.has(state.hash) ? { ...state, read: undefined } : state)
        : null;
    }
    const newer = unchanged.filter(({ state }) => state.read && state.mtime > this.thread.createdAt);
    const notes = newer.map(({ path }) => `${keyOf(path)} as it is now. It has changed since the thread began.`);
    return { before: sorted(before), after: sorted(after), notes };
  }

  async #changes(goal: Goal): Promise<Change[]> {
    return (await this.snapshots.ends(this.thread.id, goal)).filter(({ path }) => this.places.keyOf(path));
  }

  async #contentsOf(changes: Change[], moment: "before" | "after"): Promise<Record<string, Content | null>> {
    const contents: Record<string, Content | null> = {};
    for (const { path, [moment]: state } of changes) {
      contents[this.places.keyOf(path) ?? ""] = state ? await this.#contentOf(state) : null;
    }
    return contents;
  }

  /** The files that the calls named, and that the thread did not change, as they are now. */
  async #namedFiles(used: UsedFiles, changed: Set<string>): Promise<{ path: string; state: FileState }[]> {
    // A file that was moved got a number because of these.
    const taken = new Set([...changed].filter((path) => path !== unnumbered(path)).map(unnumbered));
    const found: { path: string; state: FileState }[] = [];
    const visit = async (folder: string): Promise<void> => {
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
      const names = entries.map(({ name }) => name);
      if (basename(folder) === ".git" || isLeftOutFolder(folder, names)) return;
      for (const entry of entries.filter((each) => each.isFile() || each.isDirectory())) {
        const path = join(folder, entry.name);
        const isRead = used.wasRead(path);
        if (!changed.has(path) && (isRead || used.wasListed(path) || taken.has(unnumbered(path)))) {
          const { size, mtimeMs: mtime, mode } = await lstat(path);
          const read = isRead && entry.isFile() ? () => readFile(path) : undefined;
          found.push({ path, state: { folder: entry.isDirectory(), size, mtime, mode, read } });
        }
        if (entry.isDirectory()) await visit(path);
      }
    };
    for (const folder of this.places.folders) await visit(folder);
    return found;
  }

  async #contentOf({ folder, size, mode, read }: FileState): Promise<Content> {
    if (folder) return { folder: true };
    const bytes = size <= Math.min(FILE_BYTES, this.#room) && (await read?.().catch(() => undefined));
    if (!bytes) return { size };
    this.#room -= size;
    if (isText(bytes)) {
      const text = this.mask(this.places.withNames(bytes.toString()));
      return mode & 0o100 ? { script: text } : text;
    }
    const raw = bytes.toString("latin1");
    return this.mask(raw) === raw ? { base64: bytes.toString("base64") } : { size };
  }

  async #outcomeOf(state: FileState): Promise<Outcome> {
    const bytes = !state.folder && state.size <= FILE_BYTES && (await state.read?.().catch(() => undefined));
    if (!bytes) return state.folder ? { folder: true } : { size: state.size };
    if (isText(bytes) && state.size <= this.#room) return this.#contentOf({ ...state, mode: 0 });
    const folder = await mkdtemp(join(tmpdir(), "clawgraph-replay-"));
    try {
      await writeFile(join(folder, "file"), bytes);
      const document = /^(PK|%PDF)/.test(bytes.toString("latin1", 0, 4)) && (await documentText(join(folder, "file")));
      return document ? { document: this.mask(document) } : { sha256: sha256(bytes) };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
}

export function documentText(path: string): Promise<string | undefined> {
  return documentToMarkdown(path).catch(() => undefined);
}

export function sha256(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}

function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** `a.txt` for `a (2).txt`. */
function unnumbered(path: string): string {
  return path.replace(/( \(\d+\))+(?=(\.[^.]*)?$)/, "");
}

function sorted<Value>(files: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1)));
}
