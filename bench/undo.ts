import { closeSync, ftruncateSync, mkdirSync, openSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { createAgent } from "clawgraph";
import { execa } from "execa";
import { serveModel } from "../test/support/model-server.js";
import { type Figure, inTempFolder, median, megabytesIn } from "./measure.js";
import { CLI } from "./process.js";

const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));
const ROUNDS = 41;
const MOVED_FILES = 100_000;

/** Runs a command as one turn of a thread in `workspace`. */
type Run = (command: string, workspace: string) => Promise<string>;

/** What undo costs where files are large. The calls go through a whole agent, whose model is scripted. */
export async function largeFiles(): Promise<Figure[]> {
  return [await withAgent(untouchedLargeFiles), await withAgent(insertsIntoDatabase)];
}

/** What the `undo` command takes where files are many. */
export async function manyFiles(): Promise<Figure[]> {
  return [
    await withAgent((...place) => undoOfMove("one by one", "find inbox -type f -exec mv -t sorted {} +", ...place)),
    await withAgent((...place) => undoOfMove("in their folder", "mv inbox sorted", ...place)),
  ];
}

function withAgent(measure: (run: Run, root: string, home: string) => Promise<Figure>): Promise<Figure> {
  return inTempFolder(async (root) => {
    let command = "";
    const model = await serveModel(
      ({ messages }) => (messages.at(-1).role === "user" ? { calls: [["shell", { command, timeout: 600 }]] } : "Done."),
      { record: false },
    );
    const home = join(root, "home");
    const { threads, close } = await createAgent({ home, model: model.settings, approval: "auto" });
    const run: Run = async (next, workspace) => {
      command = next;
      const { status, answer, thread } = await threads.run("Go on.", { workspace });
      if (status !== "done") throw new Error(answer);
      return thread;
    };
    return measure(run, root, home).finally(() => Promise.all([close(), model.close()]));
  });
}

async function untouchedLargeFiles(run: Run, root: string): Promise<Figure> {
  const [plain, heavy] = [filled(join(root, "plain"), 20), filled(join(root, "heavy"), 20)];
  for (let number = 0; number < 5; number++) {
    // Sparse, which changes nothing for a file that is never read, and would not hide one that is.
    const file = openSync(join(heavy, `video ${number}.mp4`), "w");
    ftruncateSync(file, 2e9);
    closeSync(file);
  }
  const ratios: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const ms = new Map<string, number>();
    for (const workspace of round % 2 ? [plain, heavy] : [heavy, plain]) {
      const start = performance.now();
      await run(`echo ${round} > changed.txt`, workspace);
      ms.set(workspace, performance.now() - start);
    }
    ratios.push((ms.get(heavy) ?? 0) / (ms.get(plain) ?? 0));
  }
  return { name: "A call beside five untouched 2 GB files", value: median(ratios), unit: "×", target: 1.2 };
}

async function insertsIntoDatabase(run: Run, root: string, home: string): Promise<Figure> {
  const workspace = filled(join(root, "workspace"), 0);
  const db = new Sqlite(join(workspace, "data.db"));
  db.exec(`CREATE TABLE items (name, body); CREATE INDEX names ON items (name);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 39000)
    INSERT INTO items SELECT hex(randomblob(8)), randomblob(980) FROM n`);
  db.close();
  const before = megabytesIn(home);
  const driver = createRequire(import.meta.url).resolve("better-sqlite3");
  const insert = `require('${driver}')('data.db').exec('INSERT INTO items VALUES (hex(randomblob(8)), 1)').close()`;
  for (let count = 0; count < 10; count++) await run(`'${process.execPath}' -e "${insert}"`, workspace);
  if (new Sqlite(join(workspace, "data.db")).prepare("SELECT count(*) FROM items").pluck().get() !== 39_010) {
    throw new Error("The inserts did not run.");
  }
  const name = `Ten inserts into a ${Math.round(megabytesIn(workspace))} MB database add to the home`;
  return { name, value: megabytesIn(home) - before, unit: "MB", target: 60 };
}

async function undoOfMove(how: string, command: string, run: Run, root: string, home: string): Promise<Figure> {
  const workspace = join(root, "workspace");
  const inbox = filled(join(workspace, "inbox"), MOVED_FILES);
  mkdirSync(join(workspace, "sorted"));
  const thread = await run(command, workspace);
  const { stderr } = await execa(process.execPath, ["--require", PEAK_MEMORY, CLI, "undo", thread], {
    env: { CLAWGRAPH_HOME: home },
  });
  if (readdirSync(inbox).length !== MOVED_FILES) throw new Error("The files are not back.");
  const value = (Number(/\d+(?=\s*$)/.exec(stderr)?.[0]) * 1024) / 1e6;
  return { name: `Peak memory of undoing 100,000 files moved ${how}`, value, unit: "MB", target: 400 };
}

function filled(folder: string, files: number): string {
  mkdirSync(folder, { recursive: true });
  for (let number = 0; number < files; number++) writeFileSync(join(folder, `文件 ${number}.txt`), `${number}\n`);
  return folder;
}
