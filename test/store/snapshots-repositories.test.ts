import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { needs } from "../support/programs.js";
import { recordedFolder } from "./snapshots.js";

beforeEach((context) => needs(context, "git"));

/** A repository with two branches, a staged change and an unstaged one. Its pack counts as a large file. */
async function withRepository(more = ":") {
  const setup = `git init -q -b main --template= r; cd r; ${more}; seq 3000 > long; echo 1 | tee a b; git add .; git commit -qm 1
    git gc -q; git checkout -qb other; echo other > c; git add c; git commit -qm other; git checkout -q main
    echo staged > a; git add a; echo unstaged > b`;
  const recorded = await recordedFolder(setup, { largeBytes: 4000 });
  const state = (at = "r") =>
    recorded.sh(
      `cd ${at}; git fsck --no-dangling; git for-each-ref; git stash list; git status -bs; git diff HEAD; ls`,
    );
  return { ...recorded, state };
}

test.for([
  "git commit -qam x",
  "git checkout -q other",
  "git reset -q --hard other",
  "git stash -q",
  "git branch -qD other; git commit -qam x; git gc -q --prune=now",
])(
  "%s is taken back with the files and redone, though the user has looked at the repository since",
  async (command) => {
    const { call, goTo, state } = await withRepository();
    const before = state();
    await call(`cd r; ${command}`);
    const after = state();
    expect(after).not.toBe(before);
    expect([(await goTo(0)).skipped, state()]).toEqual([[], before]);
    expect([(await goTo(1)).skipped, state()]).toEqual([[], after]);
  },
);

test.for(["tar czf r.tgz r && rm -rf r", "mkdir old; mv r old/moved", "cd r; git commit -qam x; cd ..; mv r moved"])(
  "after %s the repository is back, whole",
  async (command) => {
    const { call, goTo, state, sh } = await withRepository();
    const before = state();
    await call(command);
    expect([(await goTo(0)).skipped, sh("ls"), state()]).toEqual([[], "r\n", before]);
  },
);

test.for([2, 4])("looking is no change, and a commit is one, with an index of version %i", async (version) => {
  const { call, snapshots, folder } = await withRepository(`git config index.version ${version}`);
  await call("cd r; cp -p a t; mv t a; git status");
  await call("cd r; git commit -qm x");
  const changes = [...(await snapshots.changes("t"))].map(([call, files]) => [
    call,
    files.map(({ path }) => relative(folder, path)),
  ]);
  expect(changes).toEqual([["call 2", ["r/.git"]]]);
});

test.for([
  ["git reset -q --hard", "git commit -qm mine --allow-empty"],
  ["git reset -q --hard; echo new > n; git add n", "git commit -qm mine"],
  ["git reset -q --hard other", "git checkout -qb mine"],
  ["git stash -q", "git rm -q --cached long"],
])("after %s and the user's %s, it is left whole and named; force keeps the earlier files", async ([command, user]) => {
  const { call, goTo, state, sh, skipped } = await withRepository();
  await call(`echo 1 > outside; cd r; ${command}`);
  sh(`cd r; ${user}`);
  const used = state();
  expect([skipped(await goTo(0)), state(), sh("ls")]).toEqual([["repository-used r"], used, "r\n"]);
  const { kept } = await goTo(0, { force: true });
  expect([kept.map(({ copy }) => readFileSync(copy, "utf8")), state()]).toEqual([["staged\n", "unstaged\n"], used]);
});

test("if one of its files cannot go back, HEAD does not either", async () => {
  const { call, goTo, state, sh, skipped } = await withRepository();
  const before = state();
  await call("cd r; git checkout -q other");
  sh("echo mine > r/c");
  const edited = state();
  expect([skipped(await goTo(0)), state()]).toEqual([["repository-partial r", "conflict r/c"], edited]);
  const { kept } = await goTo(0, { force: true });
  expect([state(), readFileSync(kept[0].copy, "utf8")]).toEqual([before, "mine\n"]);
});

test("a moved repository that the user has worked in stays where it is, and no second one appears", async () => {
  const { call, goTo, state, sh, skipped } = await withRepository();
  await call("mv r moved");
  sh("cd moved; git commit -qam mine");
  const used = state("moved");
  expect([skipped(await goTo(0)), sh("ls"), state("moved")]).toEqual([["repository-used moved"], "moved\n", used]);
});

test("a repository that the call made goes, unless the user has committed to it", async () => {
  const { call, goTo, sh, skipped } = await recordedFolder("echo 1 > a");
  await call("git init -q; git add a; git commit -qm 1");
  expect([skipped(await goTo(0)), sh("ls -A")]).toEqual([[], "a\n"]);
  await goTo(1);
  sh("git commit -qm mine --allow-empty");
  expect([skipped(await goTo(0)), sh("git fsck; git log --format=%s")]).toEqual([["repository-used "], "mine\n1\n"]);
});

test("a commit that the user made after a crash stays, even with force", async () => {
  const { killedCall, goTo, state, skipped } = await withRepository();
  await killedCall("echo 1 > out", "cd r; git commit -qam mine");
  const used = state();
  expect([skipped(await goTo(0, { force: true })), state()]).toEqual([["repository-used r"], used]);
});

test("if a file cannot be written after all, HEAD waits for it", async () => {
  const { call, goTo, state, sh, skipped } = await withRepository();
  const before = state();
  await call("cd r; git checkout -qb new; echo 2 > a; git commit -qam x");
  const confirm = async () => !sh("touch -t 202001010000 r/a");
  expect(skipped(await goTo(0, { confirm }))).toEqual(["locked r/.git", "locked r/a"]);
  expect(sh("cd r; git branch --show-current")).toBe("new\n");
  expect([skipped(await goTo(0)), state()]).toEqual([[], before]);
});

test("a linked working tree is left with its repository, and so is an archive of what stays deleted", async () => {
  const { call, goTo, state, sh, skipped } = await withRepository();
  sh("cd r; git worktree add -q ../linked other");
  await call("cd linked; tar cf ../c.tar c; rm c; echo 2 > a; git commit -qam x");
  sh("cd linked; git commit -qm mine --allow-empty");
  const used = state("linked");
  expect([skipped(await goTo(0)), state("linked")]).toEqual([["last-copy c.tar", "repository-used r"], used]);
});

test("a clone goes although an editor has fetched in it", async () => {
  const { call, goTo, sh, skipped } = await withRepository();
  await call("git clone -q --no-hardlinks --template= r clone");
  sh("cd clone; git fetch -q");
  expect([skipped(await goTo(0)), sh("ls")]).toEqual([[], "r\n"]);
});

test("a move that format 1 recorded, with .git left out, and a commit after it do not split the repository", async () => {
  const { call, goTo, state, sh, db } = await withRepository();
  const before = state();
  await call("mv r moved");
  const { scope, changes } = JSON.parse((await db.sql.selectFrom("changes").select("body").executeTakeFirst()).body);
  const leftOut = (version) => version && { ...version, kind: "sealed", reason: "left-out" };
  const old = changes
    .filter(({ path }) => !path.includes(".git/"))
    .map((each) =>
      each.path.endsWith(".git") ? { ...each, before: leftOut(each.before), after: leftOut(each.after) } : each,
    );
  const marks = "y".repeat(old.length);
  await db.sql
    .updateTable("changes")
    .set({ body: JSON.stringify({ scope, changes: old }), applied: marks, wanted: marks })
    .execute();
  await call("cd moved; git commit -qam x");
  const after = state("moved");
  await goTo(0);
  expect([sh("ls"), state("moved")]).toEqual(["moved\n", after]);
  await goTo(1);
  await goTo(0);
  expect([sh("ls"), state()]).toEqual(["r\n", before]);
});
