// Random sequences of what people, calls and crashes do to one folder. UNDO_CASES and UNDO_SEED run others, or more.
// Two things must hold. A version that the user saved is on the disk, or a rewind that was offered brings it there. And
// where the request said that a call can be undone, undoing it restores the folder.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { fillableDisk, GIT, quietly, recordedFolder } from "./snapshots.js";

const LARGE_BYTES = 2000;
const [cases, seed] = [Number(process.env.UNDO_CASES ?? 300), Number(process.env.UNDO_SEED ?? 1)];

const path = fc.constantFrom("a", "b", "big", "d", "d/a", "d/big", "文", "文/e/a", "r", "r/a");
const [large, sometimes] = [fc.boolean(), fc.nat(3).map((n) => n === 0)];
const FILE_KINDS = ["write", "replace", "remove", "move", "move", "pack", "hardlink", "symlink", "fetch", "send"];
const edit = fc.oneof(
  { weight: 12, arbitrary: fc.record({ kind: fc.constantFrom(...FILE_KINDS), path, to: path, large }) },
  {
    weight: 1,
    arbitrary: fc.record({
      git: fc.constantFrom("commit -qam x", "reset -q --hard", "checkout -qf other", "stash -q"),
    }),
  },
);
const thread = fc.constantFrom("t", "t", "t", "u");
const call = fc.record({
  thread,
  edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
  ending: fc.constantFrom("done", "done", "done", "done", "saved meanwhile", "killed", "killed long ago"),
  isChecked: sometimes,
  path,
});
const rewind = fc.record({
  thread,
  to: fc.option(fc.nat(9), { freq: 2 }),
  force: sometimes,
  killAt: fc.option(fc.nat(8), { freq: 2 }),
});
const action = fc.oneof(
  { weight: 5, arbitrary: call.map((call) => ({ call })) },
  { weight: 3, arbitrary: edit.map((user) => ({ user })) },
  { weight: 4, arbitrary: rewind.map((rewind) => ({ rewind })) },
  { weight: 1, arbitrary: thread.map((forget) => ({ forget })) },
);

/** By path: a file's content, a link's target, or that it is a folder. Git's data counts by its HEAD and branches. */
function entriesIn(folder: string, entries = new Map<string, string>()) {
  for (const entry of fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
    const at = join(folder, entry.name);
    if (/\.git\/(?!HEAD|refs)/.test(at)) continue;
    if (entry.isDirectory()) entriesIn(at, entries.set(at, "folder"));
    else entries.set(at, entry.isFile() ? fs.readFileSync(at, "latin1") : `link to ${fs.readlinkSync(at)}`);
  }
  return entries;
}

test("no version that the user saved is lost, and what was said to be undoable is", {
  tags: "slow",
  timeout: cases * 2000,
}, async (context) => {
  needs(context, "git");
  const template = `git init -q -b main --template= r; cd r; echo committed > a; git add a; git commit -qm 1
    git checkout -qb other; echo other > a; git commit -qam 2; git checkout -q main`;
  const { snapshots, home, folder } = await recordedFolder(template, { largeBytes: LARGE_BYTES });
  const [root, kept, failFrom] = [tempFolder(), join(home, "kept"), fillableDisk()];
  const [workspace, outside] = [join(root, "workspace"), join(root, "outside")];
  const counts = { versions: 0, offDisk: 0, claims: 0, killedRewinds: 0 };
  let serial = 0;

  async function play(actions) {
    /** The versions that the user saved, and has not given up. */
    const saved = new Set<string>();
    const newThread = () => ({ grants: [], offered: [[]], removed: new Set<string>() });
    const threads = { t: newThread(), u: newThread() };
    const onDisk = () => new Set([workspace, outside, kept].flatMap((each) => [...entriesIn(each).values()]));

    function write(at: string, isLarge: boolean, byUser: boolean) {
      const text = `version ${++serial}`.padEnd(isLarge ? LARGE_BYTES + 1 : 0);
      fs.mkdirSync(dirname(at), { recursive: true });
      fs.writeFileSync(at, text);
      if (byUser) saved.add(text);
      return text;
    }

    /** Returns the contents that it overwrote in place. */
    function apply({ kind, git, large, ...names }, byUser: boolean): string[] {
      const [at, to, temp] = [join(workspace, names.path ?? "r"), join(workspace, names.to ?? ""), join(root, "temp")];
      const written = { write: at, pack: `${at}.gz` }[kind];
      const overwritten: string[] = [];
      try {
        if (written && fs.existsSync(written)) overwritten.push(fs.readFileSync(written, "latin1"));
        if (written) write(written, large, byUser);
        if (git)
          execFileSync("git", ["--git-dir=.git", ...git.split(" ")], {
            cwd: at,
            env: { ...process.env, ...GIT },
            stdio: "ignore",
          });
        if (kind === "replace") write(temp, large, byUser) && fs.renameSync(temp, at);
        if (kind === "remove" || kind === "pack") fs.rmSync(at, { recursive: true });
        if (kind === "move") fs.renameSync(at, to);
        if (kind === "hardlink") fs.linkSync(at, to);
        if (kind === "symlink") fs.symlinkSync(large ? join(outside, "linked") : "nowhere", at);
        if (kind === "send") fs.renameSync(at, join(outside, `sent ${++serial}`));
        if (kind === "fetch") {
          // As `mv` does from another disk.
          const source = join(outside, large ? "video" : "photo");
          fs.copyFileSync(source, temp);
          fs.utimesSync(temp, 1e9, 1e9);
          fs.renameSync(temp, at);
          fs.rmSync(source);
        }
      } catch {
        // Not every edit fits what is there.
      }
      return overwritten;
    }

    function asUser(work: () => unknown) {
      const [before, known] = [entriesIn(outside, entriesIn(workspace)), new Set(saved)];
      work();
      const after = new Set(entriesIn(outside, entriesIn(workspace)).values());
      const had = new Set(before.values());
      for (const text of saved) if (!after.has(text) && (had.has(text) || !known.has(text))) saved.delete(text);
    }

    async function goTo(name: string, grants: string[], force = false) {
      const report = await snapshots.restore(name, { grants }, { force });
      threads[name].offered.push(threads[name].grants, grants);
      threads[name].grants = grants;
      return report;
    }

    async function runCall({ thread: name, edits, ending, isChecked, path }) {
      const thread = threads[name];
      await snapshots.accept(name);
      const [{ undoable, gaps }] = await snapshots.coverage([workspace]);
      const [before, beyond] = [entriesIn(workspace), [...entriesIn(outside).values()]];
      const token = await snapshots.before(name, { folders: [workspace], paths: [] }, quietly);
      const overwritten = edits.flatMap((each) => apply(each, false));
      if (ending === "saved meanwhile") asUser(() => apply({ kind: "replace", path, large: false }, true));
      const isKilled = ending.startsWith("killed");
      if (isKilled) {
        snapshots.release(token);
        const heartbeat = join(home, "snapshots", `${token}.alive`);
        fs.writeFileSync(heartbeat, "");
        if (ending === "killed long ago") fs.utimesSync(heartbeat, 1e9, 1e9);
      }
      const [grant, after, remaining] = [`call ${++serial}`, entriesIn(workspace), onDisk()];
      await snapshots.after(name, grant, token);
      const earlier = thread.grants;
      thread.offered.push(earlier);
      thread.grants = [...earlier, grant];

      // The request speaks only of the folder, and names the large files and how they could be lost.
      const atRisk = gaps.filter(({ why }) => why === "large").map(({ path }) => before.get(path));
      const lost = atRisk.filter((text) => isKilled || overwritten.includes(text));
      for (const text of [...lost, ...beyond]) if (!remaining.has(text)) saved.delete(text);
      for (const [at, text] of before) if (after.get(at) !== text) thread.removed.add(text);
      if (!isChecked || !undoable || lost.length > 0) return;
      counts.claims++;
      const { skipped } = await goTo(name, earlier, isKilled);
      // Work in a repository that cannot be told from the user's stays, and the report says so.
      if (ending === "killed long ago" && skipped.some(({ cause }) => cause === "repository-used")) return;
      expect(entriesIn(workspace)).toEqual(before);
      await goTo(name, [...earlier, grant], isKilled);
      expect(entriesIn(workspace)).toEqual(after);
    }

    async function runRewind({ thread: name, to, force, killAt }) {
      const { grants, offered } = threads[name];
      const goal = to === null ? grants.slice(0, -1) : offered[to % offered.length];
      failFrom(killAt ?? undefined);
      const isKilled = await goTo(name, goal, force).then(
        () => false,
        (error) => error.code === "ENOSPC" || Promise.reject(error),
      );
      failFrom();
      if (!isKilled) return;
      counts.killedRewinds++;
      await goTo(name, goal, force);
    }

    async function forget(name: string) {
      // What an approved call removed goes with its thread.
      const remaining = onDisk();
      for (const text of threads[name].removed) if (!remaining.has(text)) saved.delete(text);
      await snapshots.forget(name);
      threads[name] = newThread();
    }

    for (const each of [workspace, outside, kept]) fs.rmSync(each, { recursive: true, force: true });
    fs.cpSync(folder, workspace, { recursive: true });
    for (const name of ["a", "big", "d/a", "d/big", "r/a"]) write(join(workspace, name), name.endsWith("big"), true);
    for (const name of ["photo", "video", "linked"]) write(join(outside, name), name === "video", true);
    try {
      for (const { call, user, rewind, forget: name } of actions) {
        if (user) asUser(() => apply(user, true));
        else await (call ? runCall(call) : rewind ? runRewind(rewind) : forget(name));
      }
      const present = onDisk();
      const missing = new Set([...saved].filter((text) => !present.has(text)));
      counts.versions += saved.size;
      counts.offDisk += missing.size;
      for (const [name, { offered }] of Object.entries(threads)) {
        for (const goal of [...new Set(offered)].reverse()) {
          if (missing.size === 0) break;
          await goTo(name, goal, true);
          for (const text of onDisk()) missing.delete(text);
        }
      }
      expect([...missing].map((text) => text.replace(/ +$/, " (large)"))).toEqual([]);
    } finally {
      for (const name of Object.keys(threads)) await snapshots.forget(name);
    }
  }

  await fc.assert(fc.asyncProperty(fc.array(action, { minLength: 4, maxLength: 12 }), play), {
    seed,
    numRuns: cases,
    endOnFailure: true,
  });
  console.info(`${cases} cases:`, counts);
  expect(Math.min(counts.offDisk, counts.claims, counts.killedRewinds)).toBeGreaterThan(cases / 20);
});
