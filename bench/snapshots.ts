import { lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openStore, type Store } from "../src/store/store.js";
import { createBoundary } from "../src/tools/boundary.js";
import { type Figure, inTempFolder, median } from "./measure.js";

const FILES = 10_000;
const ROUNDS = 15;

/** What snapshots add to a call in a workspace of 10,000 files, in plain `lstat` walks of that workspace. */
export function snapshots(): Promise<Figure[]> {
  return inTempFolder(measure);
}

async function measure(root: string): Promise<Figure[]> {
  const [home, folder] = [join(root, "home"), join(root, "workspace")];
  const open = (): Promise<Store> => openStore(home, createBoundary({ home, skillFolders: () => [] }));
  let calls = 0;

  /** All that the graph asks of snapshots for one call, which changes one file. */
  async function call({ snapshots }: Store): Promise<void> {
    const scope = { folders: [folder], paths: [] };
    const release = await snapshots.lock(scope, "bench", {});
    const token = await snapshots.before("t", scope, { signal: new AbortController().signal, onProgress() {} });
    writeFileSync(join(folder, "changed.txt"), `call ${++calls}`);
    await snapshots.after("t", `call ${calls}`, token);
    await release();
  }

  for (let index = 0; index < FILES; index++) {
    mkdirSync(join(folder, `folder ${index % 100}`), { recursive: true });
    writeFileSync(join(folder, `folder ${index % 100}`, `file ${index}.txt`), `${index} `.repeat(200));
  }
  const store = await open();
  try {
    const first = await timed(() => call(store));
    const rounds: Record<"walk" | "call" | "coverage" | "reopened", number>[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const times = {
        walk: await timed(() => plainWalk(folder)),
        coverage: await timed(() => store.snapshots.coverage([folder])),
        call: await timed(() => call(store)),
      };
      const reopened = await open();
      rounds.push({ ...times, reopened: await timed(() => call(reopened)) });
      await reopened.db.close();
      await call(store);
    }
    const walks = (ms: (round: (typeof rounds)[number]) => number): number =>
      median(rounds.map((round) => ms(round) / round.walk));
    return [
      { name: "Plain lstat walk of 10,000 files", value: median(rounds.map(({ walk }) => walk)), unit: "ms" },
      { name: "First snapshot", value: first, unit: "ms" },
      { name: "Snapshots around a call", value: walks(({ call }) => call), unit: "walks", target: 3 },
      {
        name: "… with its approval's two checks",
        value: walks((r) => r.call + 2 * r.coverage),
        unit: "walks",
        target: 3,
      },
      { name: "… in a store just opened", value: walks(({ reopened }) => reopened), unit: "walks" },
    ];
  } finally {
    await store.db.close();
  }
}

function plainWalk(folder: string): void {
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    if (lstatSync(path).isDirectory()) plainWalk(path);
  }
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
