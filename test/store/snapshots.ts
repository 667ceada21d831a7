import { execFileSync } from "node:child_process";
import fs, { statSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join, relative } from "node:path";
import { onTestFinished } from "vitest";
import { clusterSchema, postgresOf } from "../../src/config/cluster.js";
import type { SnapshotOptions } from "../../src/store/snapshots/index.js";
import type { FileReport, Scope } from "../../src/store/snapshots/types.js";
import { openStore } from "../../src/store/store.js";
import { createBoundary } from "../../src/tools/boundary.js";
import { tempFolder } from "../support/folders.js";
import { readTree } from "../support/tree.js";

export const quietly = { signal: new AbortController().signal, onProgress() {} };

export const GIT = {
  ...{ GIT_AUTHOR_NAME: "A", GIT_AUTHOR_EMAIL: "a@example.com", GIT_CONFIG_NOSYSTEM: "1" },
  ...{ GIT_COMMITTER_NAME: "A", GIT_COMMITTER_EMAIL: "a@example.com" },
};

/** A real store and a folder that `setup` fills. `sh` acts as the user, and `call` as the agent. */
export async function recordedFolder(setup = ":", options: Partial<SnapshotOptions> = {}) {
  const home = tempFolder();
  const folder = tempFolder();
  const grants: string[] = [];
  // With -p the shell stays the ordinary user that a test may have become.
  const sh = (command: string) =>
    execFileSync("bash", ["-pec", command], { cwd: folder, encoding: "utf8", env: { ...process.env, ...GIT } });
  async function open() {
    const store = await openStore(
      home,
      { leavesOut: createBoundary({ home, skillFolders: () => [] }).leavesOut, ...options },
      postgresOf(process.env, clusterSchema.parse({})),
    );
    onTestFinished(() => store.db.close());
    return store;
  }
  const { snapshots, db } = await open();
  sh(setup);
  return {
    folder,
    home,
    db,
    snapshots,
    sh,
    open,
    tree: () => readTree(folder, { dates: true }),
    async call(command: string, scope: Partial<Scope> = {}) {
      const token = await snapshots.before("t", { folders: [folder], paths: [], ...scope }, quietly);
      sh(command);
      grants.push(`call ${grants.length + 1}`);
      await snapshots.after("t", `call ${grants.length}`, token);
    },
    /** A call whose process is killed once `command` has run. `later` is what the user does before it is recovered. */
    async killedCall(command: string, later?: string) {
      const token = await snapshots.before("t", { folders: [folder], paths: [] }, quietly);
      sh(command);
      snapshots.release(token);
      const heartbeat = join(home, "snapshots", `${token}.alive`);
      writeFileSync(heartbeat, "");
      if (later) {
        // Instead of a wait: the time of death moves back until the command only just counts as the call's.
        const [ended, probe] = [statSync(heartbeat).ctimeMs, join(home, "clock")];
        do writeFileSync(probe, "x");
        while (statSync(probe).ctimeMs < ended + 2);
        utimesSync(heartbeat, new Date(), (ended + 1 - 500) / 1000);
        sh(later);
      }
      grants.push(`call ${grants.length + 1}`);
      await snapshots.after("t", `call ${grants.length}`, token);
    },
    /** Goes to where the first `count` calls left the files. */
    goTo: (count: number, options = {}) => snapshots.restore("t", { grants: grants.slice(0, count) }, options),
    skipped: ({ skipped }: FileReport) =>
      skipped.map(({ path, reason, cause }) => `${cause ?? reason} ${relative(folder, path)}`),
  };
}

/** Until the test ends, makes a user who is bound by modes of one who is root. */
export function asOrdinaryUser() {
  if (process.geteuid?.() !== 0) return;
  process.seteuid?.(65534);
  onTestFinished(() => process.seteuid?.(0));
}

/** Lets a test say after how many more changes to folders' entries the disk is full, so that not even tidying up works. */
export function fillableDisk() {
  let left = Number.POSITIVE_INFINITY;
  const names = ["renameSync", "unlinkSync", "rmdirSync", "rmSync", "mkdirSync", "symlinkSync"] as const;
  const real = Object.fromEntries(names.map((name) => [name, fs[name]]));
  for (const name of names) {
    fs[name] = (...args) => {
      if (left-- <= 0) throw Object.assign(new Error("no space left"), { code: "ENOSPC" });
      return real[name](...args);
    };
  }
  syncBuiltinESMExports();
  onTestFinished(() => {
    Object.assign(fs, real);
    syncBuiltinESMExports();
  });
  return (count = Number.POSITIVE_INFINITY) => {
    left = count;
  };
}
