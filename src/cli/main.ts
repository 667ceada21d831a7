#!/usr/bin/env node
// Nothing of ours is imported before the compile cache is on, as it serves only what is loaded later.
import module from "node:module";
import { fileURLToPath } from "node:url";

// Node has it from 22.1. It is kept beside the code, because in the shared temporary folder another user could forge it.
const { enableCompileCache } = module as { enableCompileCache?(folder: string): unknown };
enableCompileCache?.(fileURLToPath(new URL(".cache", import.meta.url)));

// In a long turn V8 lets the space for new objects grow to 100 MB, which makes no step quicker. This stops it where it
// is. It waits for start-up to end, because code that is loaded after a flag has changed cannot use any cache.
setTimeout(async () => (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1"), 1000).unref();

// A reader that leaves early, as `head` does, must not crash a turn that is changing files.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

const { runProgram } = await import("./program.js");
await runProgram(process.argv.slice(2));
