#!/usr/bin/env node
import { sayFor } from "../base/text.js";
import { runProgram } from "./program.js";

// A reader that leaves early, as `head` does, must not crash a turn that is changing files.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

await runProgram(process.argv.slice(2), sayFor(process.env));
