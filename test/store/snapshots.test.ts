import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { readTree } from "../support/tree.js";
import { databaseBytes } from "./home.js";
import { quietly, recordedFolder } from "./snapshots.js";

const big = (name: string, size = "2G") => `truncate -s ${size} ${name}`;

describe("takes back and brings back", () => {
  test.for([
    ["an edit that keeps size and date", "echo 1 > a; touch -t 202001010000 a", "echo 2 > a; touch -t 202001010000 a"],
    ["a new date", "echo 1 > a; touch -t 202001010000 a", "touch a"],
    ["modes and empty folders", "mkdir -p d/e; echo 1 > a", "chmod 700 d a; rmdir d/e; mkdir f"],
    [
      "a file, a folder and a link changing places",
      "echo 1 > a; mkdir b; echo 2 > b/x; ln -s a c",
      "mv a t; mv b a; mv c b; mv t c",
    ],
    ["a file moved into a folder of its own name", "echo 1 > a", "mv a t; mkdir a; mv t a/a"],
    ["a change of letter case", "mkdir docs; echo 1 > docs/a", "mv docs/a docs/A; mv docs Docs"],
    [
      "Chinese and GBK names",
      "echo 1 > '报告 1'; mkdir $'\\xb1\\xa8'; echo 2 > $'\\xb1\\xa8/\\xb8'",
      "rm -r ./*; ln -s $'\\xff' 链接",
    ],
    ["files that .gitignore names", "echo '*' > .gitignore; echo 1 > a", "rm a"],
    ["a person's env, build and cache", "mkdir env build cache; echo 1 | tee env/a build/a cache/a", "rm -r ./*"],
    ["a folder that is marked as a cache by the call", "mkdir d; echo 1 > d/a", "touch d/CACHEDIR.TAG; rm d/a"],
    [
      "a moved repository",
      "mkdir -p p/.git p/node_modules/m; echo 1 | tee p/a p/.git/HEAD; mkfifo p/f",
      "mkdir o; mv p o/q",
    ],
    ["a renamed node_modules", "mkdir -p node_modules/m; echo 1 > node_modules/m/a", "mv node_modules old"],
    ["a chain of moves of a large file", big("a"), "mv a b", "mkdir d; mv b d/c", "mv d e"],
    ["a swap of large files", `${big("a")}; ${big("b", "1G")}`, "mv a t; mv b a; mv t b"],
    ["a new large file", "echo 1 > a", `${big("a")}; ${big("b")}`],
    ["a file of some megabytes", "seq 150000 > a", "echo >> a"],
  ])("%s", async ([, setup, ...commands]) => {
    const { call, goTo, tree, home } = await recordedFolder(setup);
    const trees = [tree()];
    for (const command of commands) {
      await call(command);
      trees.push(tree());
    }
    for (const count of [0, commands.length, 1, 0]) {
      const [now, preview] = [tree(), await goTo(count, { dryRun: true })];
      expect(tree()).toEqual(now);
      const report = await goTo(count);
      expect(tree()).toEqual(trees[count]);
      expect(report).toMatchObject({ restored: preview.restored, skipped: [] });
    }
    expect(Object.values(readTree(home)).filter((entry) => /\d{9} bytes/.test(entry))).toHaveLength(
      commands[0].startsWith("truncate") ? 2 : 0,
    );
  });

  test("a folder that the call makes, renames or deletes, however often it is named", async () => {
    const { call, goTo, tree, folder } = await recordedFolder("mkdir -p p/.git q/r; echo 1 | tee p/a q/r/b");
    const [start, at] = [tree(), (...names: string[]) => ({ folders: names.map((name) => join(folder, name)) })];
    await call("mkdir -p x/y; echo 1 > x/y/a", at("x/y"));
    await call("mv p renamed", at("p"));
    await call("rm -r q", at("q/r", "q", "q"));
    expect((await goTo(0)).skipped).toEqual([]);
    expect(tree()).toEqual(start);
  });

  test("a single file in a left-out folder, with the folders made for it, but nothing in .git", async () => {
    const { call, goTo, sh, folder, skipped } = await recordedFolder("mkdir node_modules .git");
    const paths = ["node_modules/m/lib/a", ".git/config"].map((name) => join(folder, name));
    await call("mkdir -p node_modules/m/lib; echo 1 | tee node_modules/m/lib/a .git/config", { folders: [], paths });
    expect(skipped(await goTo(0))).toEqual(["left-out .git/config"]);
    expect(sh("find . -mindepth 2")).toBe("./.git/config\n");
  });

  test("read-only and unreadable things, for a user who is bound by modes", async () => {
    const isRoot = process.geteuid?.() === 0;
    if (isRoot) process.seteuid?.(65534);
    onTestFinished(() => void (isRoot && process.seteuid?.(0)));
    const setup = "mkdir r s; echo 1 | tee r/a r/b s/a c secret; chmod 444 r/a; chmod 555 r; chmod 0 secret";
    const { call, goTo, sh, skipped } = await recordedFolder(setup);
    const state = () => sh("find . -mindepth 1 ! -name secret -printf '%p %m\\n' | sort; cat r/* s/a c");
    const start = state();
    await call("chmod u+w r r/a; echo 2 > r/a; mv r/b b; chmod u-w r r/a; chmod 0 s c; rm -f secret");
    expect(skipped(await goTo(0))).toEqual(["locked secret"]);
    expect(state()).toBe(start);
    sh("chmod u+w r");
  });
});

describe("the user's work", () => {
  test("a file that both changed is named; force replaces it and keeps the user's version", async () => {
    const { call, goTo, sh, skipped } = await recordedFolder("echo 1 | tee a b");
    await call("echo 2 | tee a b");
    sh("echo mine > a; touch -t 202001010000 b");
    expect(skipped(await goTo(0))).toEqual(["conflict a"]);
    expect(sh("cat a b")).toBe("mine\n1\n");
    const { kept } = await goTo(0, { force: true });
    expect(sh("cat a")).toBe("1\n");
    expect(kept.map(({ copy }) => readFileSync(copy, "utf8"))).toEqual(["mine\n"]);
  });

  test("once the thread moves on, a conflict is not reported again", async () => {
    const { call, goTo, sh, snapshots } = await recordedFolder();
    await call("echo 1 > a");
    sh("echo mine > a");
    await goTo(0);
    await snapshots.accept("t");
    expect(await goTo(0, { force: true })).toEqual({ restored: [], skipped: [], kept: [] });
  });

  test("an edit between two of the agent's is a conflict, and comes back if the agent moved it", async () => {
    const { call, goTo, sh, skipped } = await recordedFolder("echo 1 > a");
    await call("echo 2 >> a; echo new > b");
    sh("echo mine | tee -a a b");
    await call("echo 3 >> a; mv b c");
    expect(skipped(await goTo(0))).toEqual(["conflict a", "conflict b"]);
    expect(sh("ls; cat a b")).toBe("a\nb\n1\n2\nmine\n3\nnew\nmine\n");
    const { kept } = await goTo(0, { force: true });
    expect(sh("ls; cat a")).toBe("a\n1\n");
    expect(kept.map(({ copy }) => readFileSync(copy, "utf8"))).toEqual([
      "1\n2\nmine\n3\n",
      "1\n2\nmine\n",
      "new\nmine\n",
    ]);
  });

  test("a moved file stays where it is when its old name has been taken", async () => {
    const { call, goTo, sh, skipped } = await recordedFolder("echo 1 > a");
    await call("mkdir d; mv a d");
    sh("echo mine > a");
    expect(skipped(await goTo(0))).toEqual(["conflict a", "conflict d/a"]);
    expect(sh("cat a d/a")).toBe("mine\n1\n");
    await goTo(0, { force: true });
    expect(sh("ls; cat a")).toBe("a\n1\n");
  });

  test("the agent's folder stays for the user's file, and the user's folder is made again for the agent's", async () => {
    const { call, goTo, sh } = await recordedFolder("mkdir old; echo 1 > old/a");
    await call("mkdir new; mv old/a new");
    sh("echo mine > new/b; rmdir old");
    expect((await goTo(0)).skipped).toEqual([]);
    expect(sh("find . -type f | sort")).toBe("./new/b\n./old/a\n");
  });

  test.for([false, true])("nothing is written or deleted through a link (force: %s)", async (force) => {
    const { call, goTo, sh, skipped } = await recordedFolder("mkdir d; echo 1 > d/gone");
    await call("rm d/gone; echo 2 > d/new");
    sh("mv d elsewhere; ln -s elsewhere d");
    expect(skipped(await goTo(0, { force }))).toEqual(["conflict d/gone", "conflict d/new"]);
    expect(sh("ls elsewhere")).toBe("new\n");
  });

  test("a file that was moved in from an unrecorded place is kept", async () => {
    const outside = tempFolder({ thesis: "the only copy" });
    const { call, goTo } = await recordedFolder("sleep 0.1");
    await call(`mv ${outside}/thesis .; echo 1 > new`);
    expect((await goTo(0)).kept.map(({ copy }) => readFileSync(copy, "utf8"))).toEqual(["the only copy"]);
  });
});

test("what cannot be brought back is named, and what is left of it stays", async () => {
  const setup = `mkdir -p p/.git node_modules/m venv; touch venv/pyvenv.cfg p/a; ${big("lost")}; ${big("grown")}`;
  const { call, goTo, sh, skipped } = await recordedFolder(setup);
  await call(`rm -r p venv; sleep 0.02; touch node_modules/m/a; echo >> grown; ${big("packed", "1G")}; rm lost`);
  expect(skipped(await goTo(0))).toEqual([
    "too-large grown",
    "too-large lost",
    "left-out node_modules",
    "left-out p/.git",
    "too-large packed",
    "left-out venv",
  ]);
  expect(sh("ls . p")).toBe(".:\ngrown\nnode_modules\np\npacked\n\np:\na\n");
});

test("coverage counts large files, stores nothing, and declines folders past the limits and our own home", async () => {
  const { snapshots, folder, home, sh, call, goTo, skipped } = await recordedFolder(big("a"));
  expect(await snapshots.coverage(folder)).toEqual({ folder, undoable: true, largeFiles: 1 });
  expect((await snapshots.coverage(join(folder, "not/yet"))).undoable).toBe(true);
  expect((await snapshots.coverage(home)).undoable).toBe(false);
  sh("mkdir small; echo 1 > small/a; truncate -s 49M $(seq 500)");
  expect((await snapshots.coverage(folder)).undoable).toBe(false);
  expect(existsSync(join(home, "snapshots"))).toBe(false);
  await call("rm 1 small/a", { folders: [folder, join(folder, "small")] });
  expect(skipped(await goTo(0))).toEqual(["left-out "]);
  expect(sh("cat small/a")).toBe("1\n");
});

test("history and diff tell moves, text, modes and links", async () => {
  const { call, snapshots, folder } = await recordedFolder("echo 1 > a; echo 旧 > b; printf '\\0' > c");
  await call("mv a moved; touch passing");
  await call("echo 新 > b; chmod 755 moved; ln -s b link; rm c passing");
  const at = (name: string) => join(folder, name);
  expect((await snapshots.changes("t")).get("call 1")).toEqual([
    { path: at("moved"), change: "moved", from: at("a") },
    { path: at("passing"), change: "created" },
  ]);
  expect(await snapshots.diff("t", ["call 1", "call 2"])).toEqual([
    { path: at("b"), change: "changed", patch: "@@ -1,1 +1,1 @@\n-旧\n+新" },
    { path: at("c"), change: "deleted" },
    { path: at("link"), change: "created", patch: "new link b" },
    { path: at("moved"), change: "moved", from: at("a"), patch: "old mode 100644\nnew mode 100755" },
  ]);
});

describe("the store", () => {
  const stored = (home: string) => Object.values(readTree(join(home, "snapshots"))).sort();

  test("another process finishes a snapshot, once, though other threads have been there since", async () => {
    const { snapshots, open, folder, sh } = await recordedFolder("echo 1 > a");
    const scope = { folders: [folder], paths: [] };
    const token = await snapshots.before("t", scope, quietly);
    sh("echo 2 > a");
    const other = (await open()).snapshots;
    await other.after("u", "u1", await other.before("u", scope, quietly));
    await other.forget("u");
    await other.after("t", "t1", token);
    sh("echo mine > b");
    await other.after("t", "t1", token);
    await other.restore("t", [], {});
    expect(sh("cat a b")).toBe("1\nmine\n");
  });

  test("a damaged copy is never written back", async () => {
    const { call, goTo, home, sh, skipped } = await recordedFolder("echo 1 > a");
    await call("echo 2 > a");
    for (const name of readdirSync(join(home, "snapshots"))) writeFileSync(join(home, "snapshots", name), "x\n");
    expect(skipped(await goTo(0))).toEqual(["locked a"]);
    expect(sh("ls -A; cat a")).toBe("a\n2\n");
  });

  test("content is stored once, and freed with the last thread that needs it", async () => {
    const { call, snapshots, folder, home } = await recordedFolder("echo 1 | tee a b");
    await call("echo 2 > a");
    await snapshots.after("u", "u1", await snapshots.before("u", { folders: [folder], paths: [] }, quietly));
    await call("echo 3 > a");
    await snapshots.forget("u");
    expect(stored(home)).toEqual(["file 600: 1\n", "file 600: 2\n", "file 600: 3\n"]);
    await snapshots.forget("t");
    expect(stored(home)).toEqual([]);
  });

  test("calls that change nothing store next to nothing, and the user's old versions are let go", {
    tags: "slow",
  }, async () => {
    const { snapshots, folder, home, db } = await recordedFolder("seq 100 | xargs touch");
    async function idle() {
      await snapshots.after("t", "idle", await snapshots.before("t", { folders: [folder], paths: [] }, quietly));
    }
    const size = () => db.shrink().then(() => databaseBytes(home));
    await idle();
    const start = await size();
    for (let count = 0; count < 500; count++) await idle();
    expect((await size()) - start).toBeLessThan(100_000);
    for (let count = 0; count < 8; count++) {
      writeFileSync(join(folder, "mine"), Buffer.alloc(30e6, count));
      await idle();
    }
    expect(stored(home).length).toBeLessThan(7);
  });
});

test("a call waits for one in a folder above it, and is told which", async () => {
  const { snapshots, folder } = await recordedFolder();
  const release = await snapshots.lock({ folders: [folder], paths: [] }, "first", {});
  await (await snapshots.lock({ folders: [`${folder}-2`], paths: [] }, "beside", {}))();
  const told: string[] = [];
  const onWait = (holder: string) => told.push(holder) && release();
  await (await snapshots.lock({ folders: [], paths: [join(folder, "d/a")] }, "second", { onWait }))();
  expect(told).toEqual(["first"]);
});
