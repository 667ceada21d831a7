// Runs after npm changes package-lock.json, and puts back what npm gets wrong about better-sqlite3.
// Without `gypfile`, an install from the lockfile runs node-gyp on it, which builds nothing but needs Python and make.
// And it does run on Node 20: see scripts/sqlite/.
import { readFileSync, writeFileSync } from "node:fs";

const file = new URL("../package-lock.json", import.meta.url);
const before = readFileSync(file, "utf8");
const lock = JSON.parse(before);
Object.assign(lock.packages["node_modules/better-sqlite3"], { engines: { node: ">=20.19" }, gypfile: false });
// npm 11 does not count `overrides` for a bundled package, and would look the driver up again at each install.
lock.packages["node_modules/@langchain/langgraph-checkpoint-sqlite"].dependencies["better-sqlite3"] = "^13";
const after = `${JSON.stringify(lock, null, 2)}\n`;
if (after !== before) writeFileSync(file, after);
