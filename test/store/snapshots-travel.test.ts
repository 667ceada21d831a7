import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { expect, inject, test, vi } from "vitest";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import type { RequestBody } from "../support/model.js";
import { homeWithPython } from "../support/python.js";
import { readTree } from "../support/tree.js";
import { recordedFolder } from "./snapshots.js";

// A hundred shell calls are slow on a busy machine.
vi.setConfig({ testTimeout: 240_000 });

/** The scripted model makes the calls that the user's message lists. */
function obedient({ messages }: RequestBody) {
  const last = messages.at(-1);
  return last?.role === "user" ? { calls: JSON.parse(last.content.match(/\[\[.*\]\]/s)?.[0] ?? "") } : "done";
}

test("undo takes back what shell and Python did in a folder without Git, and the user's new file stays", async (t) => {
  const home = await homeWithPython(t);
  const { folder, sh, tree } = await recordedFolder(`
    mkdir -p photos/2019 empty; printf '\\xff\\xd8\\0' > photos/2019/海边.jpg; echo draft > notes.txt; echo x > 'a b.tmp'
    echo 'echo hi' > run.sh; chmod 750 run.sh; ln -s notes.txt latest; touch -t 201907010000 notes.txt photos/2019/*`);
  const { threads } = await testAgent(obedient, { home, workspace: folder, approval: "auto" });
  const start = tree();
  const command =
    "mv photos pictures; echo final > notes.txt; rm -r empty *.tmp; chmod 600 run.sh; ln -sf run.sh latest";
  const code = "import os\nos.makedirs('out/deep')\nfor n in range(3): open(f'out/deep/{n}.csv', 'w').write(str(n))";
  const { thread } = await threads.run(
    JSON.stringify([
      ["shell", { command }],
      ["python", { code }],
    ]),
  );
  expect(sh("cat notes.txt out/deep/*; ls pictures")).toBe("final\n0122019\n");
  writeFileSync(join(folder, "mine.txt"), "added since");
  const mine = tree()["mine.txt"];

  expect((await threads.undo(thread)).skipped).toEqual([]);
  expect(tree()).toEqual({ ...start, "mine.txt": mine });
});

const path = fc
  .array(fc.constantFrom("a", "b", "B", "文"), { minLength: 1, maxLength: 3, size: "xsmall" })
  .map((names) => names.join("/"));
const shortPath = fc.oneof(fc.constantFrom("a", "b", "文"), path);
/** Links lead to a name that no path goes through, so every command stays in its folder. */
const command = fc
  .tuple(fc.nat(9), shortPath, shortPath, fc.nat(3))
  .map(
    ([kind, p, q, n]) =>
      [
        `mkdir -p $(dirname ${p}); echo ${n} > ${p}`,
        `echo ${n} >> ${p}`,
        `rm -rf ${p}`,
        `mkdir -p ${p}`,
        `mv ${p} ${q}`,
        `mv ${p} t && { mv ${q} ${p}; mv t ${q}; }`,
        `mv ${p} t && mkdir ${p} && mv t ${p}/a`,
        `cp -RP ${p} ${q}`,
        `ln -sfn nowhere/${n} ${p}`,
        `chmod 7${n}${n} ${p}`,
      ][kind],
  );
const call = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.array(command, { minLength: 1, maxLength: 4 }).map((all) => ["shell", { command: all.join("; ") }]),
  },
  {
    weight: 1,
    arbitrary: fc.record({ path, content: fc.constantFrom("", "x", "y") }).map((args) => ["write_file", args]),
  },
);
const action = fc.oneof(
  { weight: 3, arbitrary: fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 3 }) }) },
  { weight: 2, arbitrary: fc.record({ rewind: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ fork: fc.nat() }) },
);

test("after random calls, rewinds and forks, the files are as they were at the checkpoint", async () => {
  const property = fc.asyncProperty(fc.array(action, { minLength: 12, maxLength: 20 }), async (actions) => {
    const workspace = tempFolder({ a: "1", "b/a": "2", "b/b/文": "3", "文/B": "2" });
    const { threads } = await testAgent(obedient, { workspace, approval: "auto" });
    const thread = basename(workspace);
    const treeAt = new Map<string, object>();

    async function run(calls: unknown[]) {
      let tree = readTree(workspace);
      const afterCalls: object[] = [];
      const onEvent = ({ type }: { type: string }) => type === "result" && afterCalls.push(readTree(workspace));
      expect((await threads.run(JSON.stringify(calls), { thread, onEvent })).status).toBe("done");
      const added = (await threads.history(thread)).filter(({ checkpoint }) => !treeAt.has(checkpoint)).reverse();
      // Results before the message only close the calls that a rewind left open.
      const message = added.findIndex(({ kind }) => kind === "message");
      for (const [index, { checkpoint, kind }] of added.entries()) {
        if (kind === "result" && index > message) tree = afterCalls.shift();
        treeAt.set(checkpoint, tree);
      }
      expect(afterCalls).toEqual([]);
    }

    await run([["shell", { command: "echo 4 > B" }]]);
    for (const action of actions) {
      if ("calls" in action) {
        await run(action.calls);
        continue;
      }
      const [checkpoint, tree] = [...treeAt][("fork" in action ? action.fork : action.rewind) % treeAt.size];
      if ("fork" in action) {
        const [into, now] = [tempFolder(), readTree(workspace)];
        expect((await threads.fork(thread, checkpoint, { workspace: into })).skipped).toEqual([]);
        expect([readTree(into), readTree(workspace)]).toEqual([tree, now]);
      } else {
        expect(await threads.rewind(thread, checkpoint)).toMatchObject({ skipped: [], kept: [] });
        expect(readTree(workspace)).toEqual(tree);
        for (const entry of await threads.history(thread))
          if (!treeAt.has(entry.checkpoint)) treeAt.set(entry.checkpoint, tree);
      }
    }
  });
  // The system tests, which run this file on PostgreSQL, have time for more.
  await fc.assert(property, { seed: 20_240_607, numRuns: inject("postgres") ? 6 : 2, endOnFailure: true });
});
