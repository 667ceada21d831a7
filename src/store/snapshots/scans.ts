import { randomUUID } from "node:crypto";
import type { Compilable } from "kysely";
import type { Database } from "../database.js";
import { pacer } from "./disk.js";
import type { Listing, Version } from "./version.js";

/** Identifies a stored listing. It is stored as JSON in a `Snapshot`, so the field names must stay. */
export interface ScanRef {
  folder: string;
  series: string;
  id: string;
}

export interface Scan extends ScanRef {
  listing: Listing;
  /** How near its series is to `SERIES_LIMITS`, from 0 to 1. */
  staleness: number;
}

/** What is new at each path; `null` where something has gone. */
export type Delta = [path: string, version: Version | null][];

const ROW_ENTRIES = 5000;
const CACHED_FOLDERS = 8;
/**
 * A new series starts with a full listing when any of these limits is reached, or their fractions add up to 1, so that
 * the old one can be freed: scans so far, changed entries (or twice the folder's size, if more), and bytes replaced.
 */
const SERIES_LIMITS = { scans: 500, entries: 1000, bytes: 100 * 2 ** 20 };

/** Stores listings of folders. A series is one full listing followed by scans that hold only their differences. */
export class Scans {
  private readonly cache = new Map<string, Scan>();

  constructor(private readonly db: Database) {}

  /** The folder's latest scan, by any thread. */
  async latest(folder: string): Promise<Scan | undefined> {
    const heads = this.db.sql.selectFrom("scan_heads").select(["folder", "series", "id"]);
    const head = await heads.where("folder", "=", folder).limit(1).executeTakeFirst();
    return head && this.load(head);
  }

  async load(ref: ScanRef): Promise<Scan | undefined> {
    const cached = this.cache.get(ref.folder);
    if (cached?.id === ref.id) return cached;
    const rows = await this.db.sql.selectFrom("scans").selectAll().where("series", "=", ref.series).execute();
    const byId = new Map(rows.map((row) => [row.id, row]));
    const last = byId.get(ref.id);
    if (!last) return undefined;
    const chain: string[] = [];
    for (let row = byId.get(ref.id); row; row = byId.get(row.parent)) chain.unshift(row.delta);
    const listing = new Map<string, Version>();
    const pace = pacer();
    for (const delta of chain) {
      apply(listing, JSON.parse(delta));
      await pace();
    }
    return this.remember({ ...ref, listing, staleness: last.wear });
  }

  /** The scan that follows `previous`, and the queries that store it as the folder's latest. */
  async extend(
    thread: string,
    folder: string,
    previous: Scan | undefined,
    delta: Delta,
  ): Promise<{ scan: Scan; queries: Compilable[] }> {
    const { sql } = this.db;
    const queries: Compilable[] = [];
    let scan = previous;
    if (!scan || delta.length > 0) {
      const listing = apply(new Map(previous?.listing), delta);
      const total = previous ? previous.staleness + stalenessOf(previous.listing, delta) : 1;
      const base = total < 1 ? previous : undefined;
      const [series, staleness, entries] = base ? [base.series, total, delta] : [randomUUID(), 0, [...listing]];
      const pace = pacer();
      let parent = base?.id ?? "";
      for (let start = 0; start === 0 || start < entries.length; start += ROW_ENTRIES) {
        const row = { id: randomUUID(), parent, delta: JSON.stringify(entries.slice(start, start + ROW_ENTRIES)) };
        queries.push(sql.insertInto("scans").values({ ...row, series, wear: staleness }));
        parent = row.id;
        await pace();
      }
      // Caching it now is safe: if the queries fail, nothing will ever ask for this id.
      scan = this.remember({ folder, series, id: parent, listing, staleness });
      queries.push(sql.updateTable("scan_heads").set({ series, id: parent }).where("folder", "=", folder));
    }
    const head = sql.insertInto("scan_heads").values({ folder, thread, series: scan.series, id: scan.id });
    return { scan, queries: [...queries, head.onConflict((conflict) => conflict.doNothing())] };
  }

  /** The latest scan of each folder that any thread works in, other than `except`. */
  heads(except = ""): Promise<ScanRef[]> {
    const heads = this.db.sql.selectFrom("scan_heads").where("thread", "!=", except);
    return heads.select(["folder", "series", "id"]).distinct().execute();
  }

  /** Deletes every series but those of these scans. */
  async retain(refs: ScanRef[]): Promise<void> {
    const { sql } = this.db;
    const needed = new Set(refs.map(({ series }) => series));
    for (const { series } of await sql.selectFrom("scans").select("series").distinct().execute()) {
      if (!needed.has(series)) await sql.deleteFrom("scans").where("series", "=", series).execute();
    }
  }

  private remember(scan: Scan): Scan {
    this.cache.delete(scan.folder);
    this.cache.set(scan.folder, scan);
    for (const folder of [...this.cache.keys()].slice(0, -CACHED_FOLDERS)) this.cache.delete(folder);
    return scan;
  }
}

function apply(listing: Map<string, Version>, delta: Delta): Listing {
  for (const [path, version] of delta) {
    if (version) listing.set(path, version);
    else listing.delete(path);
  }
  return listing;
}

function stalenessOf(listing: Listing, delta: Delta): number {
  let bytes = 0;
  for (const [path, version] of delta) {
    const old = listing.get(path);
    if (old?.kind === "file" && (version?.kind !== "file" || version.hash !== old.hash)) bytes += old.size;
  }
  return (
    1 / SERIES_LIMITS.scans +
    delta.length / Math.max(SERIES_LIMITS.entries, 2 * listing.size) +
    bytes / SERIES_LIMITS.bytes
  );
}
