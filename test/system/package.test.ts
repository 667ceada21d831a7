import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";

const PROGRAM = `
import { Command } from "@langchain/langgraph";
import { createAgent } from "clawgraph";

const { graph, close } = await createAgent({ workspace: "." });
const config = { configurable: { thread_id: "t1" } };
const { __interrupt__ } = await graph.invoke({ messages: [{ role: "user", content: "library" }] }, config);
if (__interrupt__) console.log((await graph.invoke(new Command({ resume: "approve" }), config)).messages.at(-1)?.text);
await close();
`;

test("it runs from a checkout, and from a package as command and library", { timeout: 400_000 }, async () => {
  // Packing rebuilds dist/, which other tests are using, so it happens in a copy.
  const checkout = tempFolder();
  const { stdout: tracked } = await execa`git ls-files -z --cached --others --exclude-standard`;
  for (const file of tracked.split("\0").filter(Boolean))
    cpSync(file, join(checkout, file), { preserveTimestamps: true });
  symlinkSync(resolve("node_modules"), join(checkout, "node_modules"), "junction");
  const app = tempFolder({ "package.json": '{ "type": "module" }', "main.ts": PROGRAM });
  await execa({ cwd: checkout })`npm pack --pack-destination ${app}`;

  const model = await startModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "user" ? { calls: [mark(content)] } : "done";
  });
  const dotenv = Object.entries(model.env).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(checkout, ".env"), dotenv.join(""));
  await execa({ cwd: checkout, stdin: "ignore" })`npm start -- run checkout --yes`;
  expect(marks(join(checkout, "workspace"))).toEqual(["checkout"]);

  const inApp = execa({ cwd: app, env: model.env, preferLocal: true, stdin: "ignore" });
  const tarball = `./clawgraph-${JSON.parse(readFileSync("package.json", "utf8")).version}.tgz`;
  await inApp`npm install --engine-strict --ignore-scripts --prefer-offline ${tarball} @types/node@20`;
  // This saves compiling SQLite a second time.
  const binary = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
  cpSync(binary, join(app, binary));

  expect((await inApp`clawgraph run command --yes`).stdout).toBe("done");
  const tsc = resolve("node_modules/typescript/bin/tsc");
  await inApp`node ${tsc} --strict --skipLibCheck --module nodenext --target es2023 main.ts`;
  expect((await inApp`node main.js`).stdout).toBe("done");
  expect(marks(app)).toEqual(["command", "library"]);
});
