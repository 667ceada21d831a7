// Gives disk space back. Nobody may be storing content while any of this runs.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { renameSync } from "../../base/disk.js";
import type { Database } from "../database.js";
import { create } from "./apply.js";
import { Heartbeat } from "./attribution.js";
import type { ChangeSets } from "./change-sets.js";
import { type Contents, hashesIn } from "./contents.js";
import { pacer, setAttributes, statOf } from "./disk.js";
import { keptPaths, lastCopiesIn } from "./kept.js";
import type { Snapshot } from "./recorder.js";
import type { ScanRef, Scans } from "./scans.js";
import type { FileReport } from "./types.js";

const THREAD_TABLES = ["changes", "more_changes", "large_contents", "snapshots", "scan_heads", "set_aside"] as const;

type LastCopies = Awaited<ReturnType<typeof lastCopiesIn>>;

export class Space {
  constructor(
    private readonly db: Database,
    private readonly contents: Contents,
    private readonly scans: Scans,
    private readonly changeSets: ChangeSets,
    private readonly keptFolder: string,
  ) {}

  /**
   * Deletes the scans and content that nothing needs. With a `budget` in bytes, the oldest calls first expire, until the
   * content that only past calls need fits in it. The latest call never expires.
   */
  async collect(budget = Number.POSITIVE_INFINITY): Promise<void> {
    const { names, scans } = await this.present();
    const expiring = new Map<string, string[]>();
    let [bytes, isLatest] = [0, true];
    for await (const { thread, grant, hashes } of this.changeSets.unexpired()) {
      const added = this.namesOf(hashes.filter((hash) => !names.has(hash))).filter((name) => !names.has(name));
      if (Number.isFinite(budget)) bytes += this.sizeOf(added);
      if (bytes > budget && !isLatest) expiring.set(thread, [...(expiring.get(thread) ?? []), grant]);
      else for (const name of added) names.add(name);
      isLatest = false;
    }
    for (const [thread, grants] of expiring) {
      const changeSets = (await this.changeSets.of(thread)).filter(({ grant }) => grants.includes(grant));
      await this.keep(await lastCopiesIn(changeSets), names);
      await this.changeSets.expire(thread, grants);
    }
    await this.scans.retain(scans);
    await this.contents.retain(names);
  }

  /** Deletes a thread's records and content, but for what may be a last copy. Returns where those went. */
  async forget(thread: string): Promise<FileReport["kept"]> {
    const { names, scans } = await this.present(thread);
    for await (const call of this.changeSets.unexpired()) {
      if (call.thread !== thread) for (const name of this.namesOf(call.hashes)) names.add(name);
    }
    const copies = await lastCopiesIn((await this.changeSets.of(thread)).filter(({ expired }) => !expired));
    // Another thread that comes to work in these folders must not count on content that is about to go.
    await this.db.sql.deleteFrom("scan_heads").where("thread", "=", thread).execute();
    // Content goes before the rest, to make room on a full disk.
    await this.contents.retain(new Set([...names, ...this.namesOf(copies.map(({ version }) => version.hash ?? ""))]));
    const parked = (await this.changeSets.aside(thread)).filter(
      ({ state, copy }) => state === "parked" && statOf(copy),
    );
    const kept = [...parked.map(({ path, copy }) => ({ path, copy })), ...(await this.keep(copies, names))];
    await this.db.atomically(THREAD_TABLES.map((table) => this.db.sql.deleteFrom(table).where("thread", "=", thread)));
    await this.scans.retain(scans);
    await this.contents.retain(names);
    return kept;
  }

  /** What the folders as they are now, and the calls that are running, need of the store. */
  private async present(except = ""): Promise<{ names: Set<string>; scans: ScanRef[] }> {
    const open = await this.db.sql.selectFrom("snapshots").selectAll().where("thread", "!=", except).execute();
    const pinned = open.flatMap(({ body }) => (JSON.parse(body) as Snapshot).scans);
    const scans = [...(await this.scans.heads(except)), ...pinned];
    const hashes = new Set(open.flatMap(({ body }) => hashesIn(body)));
    for (const { thread } of open)
      for (const hash of (await this.changeSets.largeContents(thread)).values()) hashes.add(hash);
    const pace = pacer();
    for (const ref of scans) {
      for (const version of (await this.scans.load(ref))?.listing.values() ?? []) {
        if (version.kind === "file" && version.hash) hashes.add(version.hash);
      }
      await pace();
    }
    return { names: new Set([...this.namesOf(hashes), ...open.map(({ token }) => Heartbeat.nameFor(token))]), scans };
  }

  /** Puts files from the store into the kept folder. A blob that is not among the `needed` names is moved there. */
  private async keep(copies: LastCopies, needed: Set<string>): Promise<FileReport["kept"]> {
    const { contents } = this;
    const keptPathOf = keptPaths(this.keptFolder, copies);
    const uses = new Map<string, number>();
    for (const { version } of copies) {
      for (const name of contents.namesOf(version.hash ?? "")) uses.set(name, (uses.get(name) ?? 0) + 1);
    }
    const kept: FileReport["kept"] = [];
    for (const { path, version } of copies) {
      const { hash = "" } = version;
      // A deletion that was cut short may have moved it already.
      if (!contents.has(hash, version.size)) continue;
      const [blob, copy] = [join(contents.folder, hash), keptPathOf(path)];
      mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
      if (uses.get(hash) === 1 && !needed.has(hash)) {
        renameSync(blob, copy);
        setAttributes(copy, version);
      } else await create(copy, version, contents);
      kept.push({ path: path.toWellFormed(), copy });
    }
    return kept;
  }

  private namesOf(hashes: Iterable<string>): string[] {
    return [...new Set([...new Set(hashes)].flatMap((hash) => this.contents.namesOf(hash)))];
  }

  private sizeOf(names: string[]): number {
    return names.reduce((sum, name) => sum + (statOf(join(this.contents.folder, name))?.size ?? 0), 0);
  }
}
