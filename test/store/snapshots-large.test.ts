import { randomBytes } from "node:crypto";
import fs, { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { quietly, recordedFolder } from "./snapshots.js";

const low = { largeBytes: 1000 };
const SETUP = "seq 1000 > big; seq 2 1001 > other; touch -t 202001010000 big other";

const storedBytes = (home: string) =>
  readdirSync(join(home, "snapshots")).reduce((sum, name) => sum + statSync(join(home, "snapshots", name)).size, 0);

describe("a large file", () => {
  test.for([
    ["deleted", "rm big"],
    ["compressed", "gzip big"],
    ["replaced", "sed -i s/1/x/ big", "sed -i s/2/y/ big"],
    ["replaced by one of the same size and date", "truncate -r big other; touch -r big other", "mv other big"],
    ["moved out of the folder", "mv big $(mktemp -d -p ~)"],
    ["moved, and then deleted", "mkdir d; mv big d", "rm -r d"],
    ["made by one call and deleted by the next", "seq 2000 > new", "rm new"],
    ["deleted under both of its names", "ln big twin", "rm big twin"],
  ])("comes back when it is %s", async ([name, ...commands]) => {
    const first = name.includes("same size") ? commands.shift() : ":";
    const { call, goTo, tree } = await recordedFolder(`${SETUP}; ${first}`, low);
    const trees = [tree()];
    for (const command of commands) {
      await call(command);
      trees.push(tree());
    }
    for (const count of [0, commands.length, 1, 0]) {
      expect((await goTo(count)).skipped).toEqual([]);
      expect(tree()).toEqual(trees[count]);
    }
  });

  test.runIf(process.platform === "linux")("comes back where Windows lists it until it is closed", async () => {
    const { call, goTo, tree, folder } = await recordedFolder(SETUP, low);
    const [start, big] = [tree(), join(folder, "big")];
    const { lstatSync, readdirSync: list } = fs;
    const isPending = () =>
      list("/proc/self/fd").some(
        (file) =>
          fs.existsSync(`/proc/self/fd/${file}`) && fs.readlinkSync(`/proc/self/fd/${file}`) === `${big} (deleted)`,
      );
    onTestFinished(() => {
      vi.restoreAllMocks();
      syncBuiltinESMExports();
    });
    vi.spyOn(process, "platform", "get").mockReturnValue("win32");
    vi.spyOn(fs, "readdirSync").mockImplementation((path, how) =>
      list(path, how).concat(path === folder && isPending() ? ["big"] : []),
    );
    vi.spyOn(fs, "lstatSync").mockImplementation((path, how) => {
      if (path === big && isPending()) throw Object.assign(new Error("delete pending"), { code: "EPERM" });
      return lstatSync(path, how);
    });
    syncBuiltinESMExports();
    await call("rm big; mv other $(mktemp -d -p ~)");
    await goTo(0);
    expect(tree()).toEqual(start);
  });

  test("is still known after an undo has written it anew", async () => {
    const { call, goTo, tree, snapshots } = await recordedFolder(SETUP, low);
    const start = tree();
    await call("mv big b");
    await call("rm b");
    await goTo(1);
    await call("mv b c");
    expect((await snapshots.restore("t", { grants: [] }, {})).skipped).toEqual([]);
    expect(tree()).toEqual(start);
  });

  test("that has only just outgrown the limit is not named as at risk, and is not at risk", async () => {
    const { call, goTo, sh, snapshots, folder } = await recordedFolder("echo 1 > log", low);
    await call("true");
    sh("seq 1000 > log");
    expect((await snapshots.coverage([folder]))[0].gaps).toEqual([]);
    await call(": > log");
    await goTo(1);
    expect(sh("tail -n 1 log")).toBe("1000\n");
  });

  test("costs nothing while it is left alone or renamed, and is not left open", async () => {
    const { call, home, folder } = await recordedFolder(SETUP, low);
    await call("wc big; mv other renamed");
    expect(storedBytes(home)).toBe(0);
    if (process.platform !== "linux") return;
    const open = readdirSync("/proc/self/fd").filter((fd) => fs.existsSync(`/proc/self/fd/${fd}`));
    expect(open.map((fd) => fs.readlinkSync(`/proc/self/fd/${fd}`)).filter((path) => path.startsWith(folder))).toEqual(
      [],
    );
  });
});

describe("what the calls made stays, when what they removed cannot come back", () => {
  test.for([
    ["a large file that was emptied in place", ["gzip -c big > packed; : > big"], "too-large big"],
    [
      "a large file that was written to and then deleted",
      ["gzip -c big > packed; echo >> big; rm big"],
      "too-large big",
    ],
    ["a left-out folder, a call later", ["tar cf packed node_modules", "rm -r node_modules"], "left-out node_modules"],
  ])("%s", async ([, commands, lost]) => {
    const { call, goTo, sh, skipped } = await recordedFolder(`${SETUP}; mkdir node_modules; echo 1 > a`, low);
    for (const command of commands) await call(`${command}; echo 2 >> a`);
    expect(skipped(await goTo(0))).toEqual([lost, "last-copy packed"]);
    expect(sh("ls packed; cat a")).toBe("packed\n1\n");
    await goTo(0, { force: true });
    expect(sh("ls")).not.toContain("packed");
  });

  test("a large file that was deleted by a call that was killed", async () => {
    const { killedCall, goTo, skipped } = await recordedFolder(SETUP, low);
    await killedCall("gzip big");
    expect(skipped(await goTo(0))).toEqual(["too-large big", "last-copy big.gz"]);
  });

  test("or may have been, as the user has since worked in its folder", async () => {
    const { killedCall, goTo, skipped } = await recordedFolder(SETUP, low);
    await killedCall("gzip big", "echo mine > b");
    expect(skipped(await goTo(0))).toEqual(["crash b", "crash big", "last-copy big.gz"]);
  });

  test("or a copy of it does, where force can still bring back what was removed", async () => {
    const small = await recordedFolder("echo 1 > a");
    await small.killedCall("gzip a", "echo mine > b");
    expect((await small.goTo(0)).kept).toMatchObject([{ path: join(small.folder, "a.gz") }]);
  });

  test("a file whose name the user has taken, or whose stored copy turns out to be damaged", async () => {
    const { call, goTo, sh, skipped, home } = await recordedFolder("echo 1 > a");
    await call("mkdir d; gzip -c a > d/a.gz; rm a");
    sh("echo mine > a");
    expect(skipped(await goTo(0))).toEqual(["conflict a", "last-copy d/a.gz"]);
    sh(`rm a; cd ${home}/snapshots; echo x > $(grep -lx 1 *)`);
    expect(skipped(await goTo(0))).toEqual(["locked a", "last-copy d/a.gz"]);
    expect(sh("zcat d/a.gz")).toBe("1\n");
  });

  test("but not for Python's cache or a pipe", async () => {
    const { call, goTo, sh } = await recordedFolder("mkdir __pycache__; mkfifo pipe");
    await call("rm -r __pycache__ pipe; echo 1 > new");
    await goTo(0);
    expect(sh("ls")).toBe("");
  });
});

describe("space", () => {
  test.for([
    ["that is copied", {}],
    ["that is held open", low],
  ])("a changed file %s stores about what changed, and every version comes back", async ([, options]) => {
    const { call, goTo, folder, home } = await recordedFolder(":", options);
    const versions = [randomBytes(3e6)];
    writeFileSync(join(folder, "data"), versions[0]);
    for (const at of [5, 1e6, 2.5e6]) {
      await call(`{ head -c ${at} data; echo inserted; tail -c +${at + 1} data; } > new; mv new data`);
      versions.push(readFileSync(join(folder, "data")));
    }
    expect(storedBytes(home)).toBeLessThan(4.5e6);
    for (const count of [1, 2, 0, 3]) {
      await goTo(count);
      expect(readFileSync(join(folder, "data")).equals(versions[count])).toBe(true);
    }
  });

  test("past the budget the oldest go first, and an undo says so", async () => {
    const setup = "for name in a b c; do head -c 1000 /dev/urandom > $name; done";
    const { call, goTo, sh, skipped, home } = await recordedFolder(setup, { budgetBytes: 2500 });
    for (const name of ["a", "b", "c"]) await call(`rm ${name}`);
    expect(storedBytes(home)).toBe(2000);
    expect(skipped(await goTo(0))).toEqual(["expired a"]);
    expect(sh("ls")).toBe("b\nc\n");
  });

  test("what the undo of an expired call takes away is kept", async () => {
    const { call, goTo } = await recordedFolder("seq 1000 > a; seq 2000 > b", { budgetBytes: 100 });
    for (const command of ["echo made > c", "rm a", "rm b"]) await call(command);
    expect((await goTo(0, { force: true })).kept.map(({ copy }) => readFileSync(copy, "utf8"))).toEqual(["made\n"]);
  });

  test("a large file that was stored just before a kill stays stored", async () => {
    const { goTo, sh, snapshots, folder, skipped } = await recordedFolder(SETUP, low);
    const token = await snapshots.before("t", { folders: [folder], paths: [] }, quietly);
    sh("rm big other");
    let stored = 0;
    const dieAtSecond = () => expect(++stored).toBe(1);
    await expect(snapshots.after("t", "call", token, dieAtSecond)).rejects.toThrow();
    snapshots.release(token);
    await snapshots.forget("another");
    await snapshots.after("t", "call", token);
    await snapshots.forget("another");
    expect(skipped(await goTo(0, { force: true }))).toEqual([expect.stringMatching(/^too-large/)]);
    expect(sh("ls")).toMatch(/^(big|other)\n$/);
  });

  test("no call stores into the reserve, however it is spread over files, and what it did can be undone", async () => {
    const { call, goTo, sh, snapshots, folder, home } = await recordedFolder("echo 1 > a");
    const real = fs.statfsSync;
    const freeBytes = () => 2 ** 30 + 2e6 - (fs.existsSync(join(home, "snapshots")) ? storedBytes(home) : 0);
    const statfs = vi.spyOn(fs, "statfsSync");
    statfs.mockImplementation((path) => ({ ...real(path), bsize: 1, blocks: 1e12, bavail: freeBytes() }));
    syncBuiltinESMExports();
    onTestFinished(() => {
      statfs.mockRestore();
      syncBuiltinESMExports();
    });
    await call("for name in $(seq 10); do head -c 400000 /dev/urandom > $name; done");
    expect(freeBytes()).toBeGreaterThanOrEqual(2 ** 30);
    expect((await snapshots.coverage([folder]))[0].undoable).toBe(false);
    expect((await goTo(0)).skipped).toEqual([]);
    expect(sh("ls")).toBe("a\n");
  });
});
