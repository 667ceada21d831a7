// `npm run bench [-- NAME...]`: prints each figure beside its target, and exits with 1 on a miss.
import "./isolate.js";
import { cpus } from "node:os";
import type { Figure } from "./measure.js";

const benchmarks: Record<string, () => Promise<Figure[]>> = {
  startup: async () => (await import("./startup.js")).startup(),
  pi: async () => (await import("./beside-pi.js")).besidePi(),
  install: async () => (await import("./install.js")).install(),
  steps: async () => (await import("./steps.js")).steps(),
  growth: async () => (await import("./growth.js")).growth(),
  "long-task": async () => (await import("./long-task.js")).longTask(),
  snapshots: async () => (await import("./snapshots.js")).snapshots(),
  "large-files": async () => (await import("./undo.js")).largeFiles(),
  "many-files": async () => (await import("./undo.js")).manyFiles(),
  documents: async () => (await import("./documents.js")).documents(),
  sandbox: async () => (await import("./sandbox.js")).sandbox(),
  browser: async () => (await import("./browser.js")).browser(),
  server: async () => (await import("./server.js")).server(),
  page: async () => (await import("./page.js")).page(),
  workers: async () => (await import("./cluster/workers.js")).workers(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
const unknown = names.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of names) {
  console.log(`\n${name}`);
  for (const { name: label, value, unit, target, least } of await benchmarks[name]()) {
    const met = value <= (target ?? value) && value >= (least ?? value);
    const bound = least === undefined ? target !== undefined && `at most ${target}` : `at least ${least}`;
    const verdict = bound ? `${bound}: ${met ? "ok" : "MISSED"}` : "";
    const shown = value.toLocaleString("en", { maximumSignificantDigits: 3 });
    console.log(`  ${label.padEnd(58)}${shown.padStart(8)} ${unit.padEnd(7)}${verdict}`.trimEnd());
    if (!met) process.exitCode = 1;
  }
}
