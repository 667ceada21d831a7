import { expect, test } from "vitest";
import { fillableDisk, quietly, recordedFolder } from "./snapshots.js";

test.for([0, 1])("a restore that stops at any write can be followed by one to call %i", async (goal) => {
  const { call, goTo, tree } = await recordedFolder(`
    mkdir -p p/.git; echo 1 | tee p/a p/.git/HEAD; echo 2 > b; echo 3 > c; ln -s b l
    truncate -s 1G x; truncate -s 2G y`);
  const [trees, failFrom] = [[tree()], fillableDisk()];
  await call("mv p q; mv b p; mv x t; mv y x; mv t y; echo 4 > c; rm l; mkdir l; echo 5 > l/n; truncate -s 1G z");
  trees.push(tree());
  let stops = 0;
  for (; ; stops++) {
    failFrom(stops);
    const error = await goTo(0).then(
      () => undefined,
      (error) => error,
    );
    failFrom();
    if (!error) break;
    expect(error.code).toBe("ENOSPC");
    expect((await goTo(goal)).skipped).toEqual([]);
    expect(tree()).toEqual(trees[goal]);
    await goTo(1);
  }
  expect(stops).toBeGreaterThan(12);
});

test("on a full disk no call starts, and the call that filled it can be undone", async () => {
  const { call, goTo, tree, sh, snapshots, folder } = await recordedFolder("echo 1 > a");
  const [start, failFrom] = [tree(), fillableDisk()];
  failFrom(1);
  await expect(call("rm a")).rejects.toThrow("no space left");
  failFrom();
  const token = await snapshots.before("t", { folders: [folder], paths: [] }, quietly);
  sh("echo 2 > a; echo 3 > b");
  failFrom(0);
  await snapshots.after("t", "filled", token);
  failFrom();
  await goTo(0);
  expect(tree()).toEqual(start);
});
