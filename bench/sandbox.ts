import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAgent } from "clawgraph";
import { serveModel } from "../test/support/model-server.js";
import { homeWithSandbox } from "../test/support/sandbox.js";
import { type Figure, inTempFolder, median } from "./measure.js";

const COMMAND = { command: "ls | wc -l && grep -c note 1.txt" };
const SUMMARY = "import csv\nsum(int(row['amount']) for row in csv.DictReader(open('sales.csv')))";
const SALES = 1_000_000;

type Engine = Awaited<ReturnType<typeof startEngine>>;

/** What a call costs on each engine. The calls go through a whole agent, whose model is scripted. */
export function sandbox(): Promise<Figure[]> {
  return inTempFolder(async (root) => {
    const [native, portable] = [await startEngine(root, "native"), await startEngine(root, "portable")];
    /** The engines take turns, after one call each that is not counted. */
    async function compare(rounds: number, ...call: Parameters<Engine["time"]>): Promise<[number, number]> {
      const times: [number, number][] = [];
      while (times.length <= rounds) times.push([await native.time(...call), await portable.time(...call)]);
      const counted = times.slice(1);
      return [median(counted.map(([first]) => first)), median(counted.map(([, second]) => second))];
    }
    const both = (name: string, [inNative, inPortable]: [number, number]): Figure[] => [
      { name: `${name}, bubblewrap`, value: inNative, unit: "ms" },
      { name: `${name}, portable`, value: inPortable, unit: "ms" },
    ];
    try {
      const first = await portable.time("shell", COMMAND, "20");
      const shell = await compare(21, "shell", COMMAND, "20");
      const python = await compare(7, "python", { code: "6 * 7" }, "42");
      for (const { workspace } of [native, portable]) {
        writeFileSync(join(workspace, "sales.csv"), `day,city,amount\n${"2024-01-01,北京,3\n".repeat(SALES)}`);
      }
      const summary = await compare(1, "python", { code: SUMMARY }, String(3 * SALES));
      return [
        { name: "The first command, portable", value: first, unit: "ms" },
        ...both("A short command", shell),
        { name: "Portable over bubblewrap", value: shell[1] / shell[0], unit: "times", target: 3 },
        ...both("Python's start-up", python),
        ...both("Summing a 20 MB CSV file", summary),
      ];
    } finally {
      await Promise.all([native.close(), portable.close()]);
    }
  });
}

async function startEngine(root: string, engine: string) {
  const [home, workspace] = [join(root, `${engine}-home`), join(root, engine)];
  for (const folder of [home, workspace]) mkdirSync(folder);
  for (let file = 0; file < 20; file++) writeFileSync(join(workspace, `${file}.txt`), "note\n");
  await homeWithSandbox(home, { engine });
  let call: [string, object];
  const model = await serveModel(({ messages }) => (messages.at(-1).role === "user" ? { calls: [call] } : "Done."), {
    record: false,
  });
  const agent = await createAgent({ home, workspace, model: model.settings, approval: "sandboxed" });
  return {
    workspace,
    /** Milliseconds from the call to its result, which must hold `expected`. */
    async time(tool: string, args: object, expected: string): Promise<number> {
      call = [tool, args];
      let [start, end, text] = [0, 0, ""];
      await agent.threads.run("Go on.", {
        onEvent(event) {
          if (event.type === "call") start = performance.now();
          if (event.type === "result") [end, text] = [performance.now(), event.text];
        },
      });
      if (!text.includes(expected)) throw new Error(`The call failed on ${engine}: ${text}`);
      return end - start;
    },
    async close(): Promise<void> {
      await agent.close();
      await model.close();
    },
  };
}
