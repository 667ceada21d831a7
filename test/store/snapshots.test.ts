import fs, { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { saveText } from "../../src/tools/files/text-file.js";
import { tempFolder } from "../support/folders.js";
import { readTree } from "../support/tree.js";
import { databaseBytes } from "./home.js";
import { asOrdinaryUser, quietly, recordedFolder } from "./snapshots.js";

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
    [
      "a renamed folder with hard links",
      "mkdir -p p/d; echo 1 > p/a; ln p/a p/d/b; ln p/a c",
      "mv p q",
      "mkdir o; mv q o",
    ],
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

  test("a renamed folder by one rename, though a folder in it is another user's", async (context) => {
    if (process.geteuid?.() !== 0) context.skip("Only root can give a folder to another user");
    asOrdinaryUser();
    const { call, goTo, sh, tree } = await recordedFolder("mkdir -p p/theirs; echo 1 | tee p/a p/theirs/b; ln p/a p/c");
    process.seteuid?.(0);
    sh("chown -R 0 p/theirs");
    onTestFinished(() => process.seteuid?.(0));
    process.seteuid?.(65534);
    const [start, inodes] = [tree(), sh("ls -iR p")];
    await call("mv p q");
    const { restored, skipped } = await goTo(0);
    expect([tree(), sh("ls -iR p"), skipped]).toEqual([start, inodes, []]);
    expect(restored.map(({ from, path }) => basename(from) === basename(path))).toEqual([
      false,
      true,
      true,
      true,
      true,
    ]);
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

  test("a single file in a left-out folder, with the folders made for it", async () => {
    const { call, goTo, sh, folder, skipped } = await recordedFolder("mkdir node_modules .git");
    const paths = ["node_modules/m/lib/a", ".git/config"].map((name) => join(folder, name));
    await call("mkdir -p node_modules/m/lib; echo 1 | tee node_modules/m/lib/a .git/config", { folders: [], paths });
    expect(skipped(await goTo(0))).toEqual([]);
    expect(sh("find . -mindepth 2")).toBe("");
  });

  test("read-only and unreadable things, for a user who is bound by modes", async () => {
    asOrdinaryUser();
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
    expect(await goTo(0, { force: true })).toMatchObject({ restored: [], skipped: [], kept: [] });
  });

  test("but force still gets out the version that the conflict kept from coming back", async () => {
    const { call, goTo, sh, snapshots } = await recordedFolder("echo 1 > a");
    await call("echo 2 > a");
    sh("echo mine > a");
    await goTo(0);
    await snapshots.accept("t");
    const { kept } = await goTo(0, { force: true });
    expect([sh("cat a"), kept.map(({ copy }) => readFileSync(copy, "utf8"))]).toEqual(["mine\n", ["1\n"]]);
    expect((await goTo(0, { force: true })).kept).toEqual([]);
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

  test.for([
    ["a rename", "mv OUTSIDE/thesis ."],
    ["a copy and a deletion, as from another disk", "cp -p OUTSIDE/thesis . && rm OUTSIDE/thesis"],
  ])("a file that came from an unrecorded place by %s is kept", async ([, command]) => {
    const outside = tempFolder({ thesis: "the only copy" });
    const { call, goTo } = await recordedFolder(`echo 1 > old; touch -t 202001010000 old ${outside}/thesis`);
    await call(`${command.replaceAll("OUTSIDE", outside)}; echo 2 > new; cp -p old copy`);
    expect((await goTo(0)).kept.map(({ copy }) => readFileSync(copy, "utf8"))).toEqual(["the only copy"]);
  });
});

describe("after a kill", () => {
  test("only what changed while the call was alive goes back; the rest is named, and force keeps it", async () => {
    const { killedCall, goTo, sh, skipped, snapshots } = await recordedFolder(
      "mkdir d e f; echo 1 | tee a b d/gone e/mine f/x; echo 2 > m",
    );
    await killedCall("echo agent | tee a new; rm d/gone; mv m n", "echo mine | tee b day; rm e/mine; mv f g");
    expect((await snapshots.changes("t")).get("call 1")).toHaveLength(4);
    const late = ["b", "day", "e/mine", "f", "f/x", "g", "g/x"];
    expect(skipped(await goTo(0))).toEqual(late.map((name) => `crash ${name}`));
    expect(sh("grep -r . . | sort")).toBe("./a:1\n./b:mine\n./d/gone:1\n./day:mine\n./g/x:1\n./m:2\n");
    const { kept } = await goTo(0, { force: true });
    expect(sh("grep -r . . | sort")).toBe("./a:1\n./b:1\n./d/gone:1\n./e/mine:1\n./f/x:1\n./m:2\n");
    expect(kept.filter(({ copy }) => readFileSync(copy, "utf8") === "mine\n")).toHaveLength(2);
  });

  test.for(["a", "new/deep/a"])("a write of %s that never took the file's place leaves nothing", async (name) => {
    const { snapshots, folder, tree, skipped } = await recordedFolder("echo 1 | tee a .clawgraph-other.tmp");
    const [path, before] = [join(folder, name), Object.keys(tree())];
    const token = await snapshots.before("t", { folders: [], paths: [path] }, quietly);
    const rename = vi.spyOn(fs.promises, "rename").mockReturnValue(new Promise(() => {}));
    onTestFinished(() => rename.mockRestore());
    void saveText(path, { text: "2\n", encoding: "utf-8", bom: false }, quietly.signal);
    await vi.waitUntil(() => rename.mock.calls.length > 0, { timeout: 10_000, interval: 5 });
    snapshots.release(token);
    await snapshots.after("t", "write", token);
    expect(skipped(await snapshots.restore("t", { grants: [] }, {}))).toEqual([]);
    expect([Object.keys(tree()), readFileSync(join(folder, "a"), "utf8")]).toEqual([before, "1\n"]);
  });
});

test("coverage stores nothing, and declines folders past the limits, links and our own home", async () => {
  const { snapshots, folder, home, sh, call, goTo, skipped } = await recordedFolder("mkdir d; ln -s d link");
  const undoable = async (path: string) => (await snapshots.coverage([path]))[0].undoable;
  expect(await snapshots.coverage([folder, join(folder, "d")])).toEqual([{ folder, undoable: true, gaps: [] }]);
  expect(await undoable(join(folder, "not/yet"))).toBe(true);
  expect([await undoable(home), await undoable(join(folder, "link"))]).toEqual([false, false]);
  sh("mkdir small; echo 1 > small/a; truncate -s 49M $(seq 500)");
  expect(await undoable(folder)).toBe(false);
  expect(existsSync(join(home, "snapshots"))).toBe(false);
  await call("rm 1 small/a", { folders: [folder, join(folder, "small")] });
  expect(skipped(await goTo(0))).toEqual(["left-out "]);
  expect(sh("cat small/a")).toBe("1\n");
});

test("coverage names all that could not come back", async () => {
  asOrdinaryUser();
  const { snapshots, folder } = await recordedFolder(`${big("video")}; mkdir node_modules __pycache__ shut
    echo 1 > secret; chmod 0 secret shut; ln -s ${tempFolder()} out; ln -s ../nothing dangling; ln -s video in`);
  const [{ gaps }] = await snapshots.coverage([folder]);
  expect(gaps.map(({ path, why }) => `${why} ${basename(path)}`)).toEqual([
    ...["link dangling", "left-out node_modules", "link out"],
    ...["unreadable secret", "unreadable shut", "large video"],
  ]);
  chmodSync(join(folder, "shut"), 0o700);
});

test("a file that is only in the cloud is not read, and its download is no change", async () => {
  const { snapshots, folder, home, sh, call, goTo } = await recordedFolder(
    "truncate -s 1M cloud; touch -t 202001010000 cloud",
  );
  // A sparse file stands in for a placeholder: it too has a size and no blocks.
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  expect((await snapshots.coverage([folder]))[0].gaps).toMatchObject([{ why: "cloud" }]);
  await call("mv cloud moved");
  expect(readdirSync(join(home, "snapshots"))).toEqual([]);
  await goTo(0);
  await call("head -c 1048576 /dev/zero | dd of=cloud conv=notrunc status=none; touch -t 202001010000 cloud");
  expect([sh("ls"), (await snapshots.changes("t")).get("call 2")]).toEqual(["cloud\n", undefined]);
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
  expect(await snapshots.diff("t", { grants: ["call 1", "call 2"] })).toEqual([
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
    await other.restore("t", { grants: [] }, {});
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
