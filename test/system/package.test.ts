// Installs from a fresh clone, as users do. NODE_22 and NODE_24 name the folders that hold those versions' `node`.
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, type TestContext, test } from "vitest";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { needs } from "../support/programs.js";

const PROGRAM = `
import { Command, CompiledStateGraph } from "@langchain/langgraph";
import { createAgent } from "clawgraph";

const { graph, close } = await createAgent({ workspace: "work" });
if (!(graph instanceof CompiledStateGraph)) throw new Error("The library has a LangGraph of its own.");
const config = { configurable: { thread_id: "library" } };
const { __interrupt__ } = await graph.invoke({ messages: [{ role: "user", content: "library" }] }, config);
if (__interrupt__) console.log((await graph.invoke(new Command({ resume: "approve" }), config)).messages.at(-1)?.text);
await close();
`;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const PDF = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >> >> endobj
4 0 obj <</Length 69>> stream
BT /F 12 Tf 20 100 Td (The invoice for March is paid in full.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`;

test("on Node 24 with no compiler, a clone starts, and its tarball works as command and library", async (context) => {
  const { inFolder, toolsTried, model } = await computer(context, 24);
  const clone = await freshClone();
  const dotenv = Object.entries(model.env).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(clone, ".env"), dotenv.join(""));
  const unset = Object.fromEntries(Object.keys(model.env).map((name) => [name, undefined]));
  await inFolder(clone)({ env: unset })`npm start -- run clone --yes`;
  expect(marks(join(clone, "workspace"))).toEqual(["clone"]);
  const devTools = ["vitest", "@biomejs/biome", "typescript", "typescript-7", "@langchain/langgraph-cli", "mongodb"];
  expect(devTools.filter((name) => existsSync(join(clone, "node_modules", name)))).toEqual([]);

  const app = tempFolder({ "package.json": '{ "type": "module" }', "main.ts": PROGRAM, "work/a.pdf": PDF });
  const inApp = inFolder(app);
  await inFolder(clone)`npm pack --pack-destination ${app}`;
  expect((await inFolder(clone)`git status --porcelain`).stdout).toBe("");
  const tarball = `./clawgraph-${JSON.parse(readFileSync("package.json", "utf8")).version}.tgz`;
  await inApp`npm install --engine-strict ${tarball} @types/node@20`;
  // It fails if a package lacks what it asks for.
  await inApp`npm ls --all`;
  expect(toolsTried()).toBe("");
  await approvesAndUndoes(inApp, app);

  const tsc = [resolve("node_modules/typescript-7/bin/tsc"), "--strict", "--module", "nodenext", "--types", "node"];
  const { stdout: errors } = await inApp({ reject: false })`node ${tsc} --target es2024 main.ts`;
  // Other packages' declarations have errors of their own, which users skip.
  expect(errors.split("\n").filter((line) => /^(main|node_modules\/clawgraph)/.test(line))).toEqual([]);
  expect((await inApp`node main.js`).stdout).toBe("done");
  expect(marks(join(app, "work"))).toEqual(["library"]);

  // These two load WebAssembly from beside their code.
  writeFileSync(join(app, "work/a.png"), Buffer.from(PIXEL, "base64"));
  await inApp`clawgraph run read --workspace work`;
  const results = JSON.stringify(model.requests.at(-1).messages.slice(1));
  expect(results).toContain("The invoice for March");
  expect(results).toContain("data:image/");

  // Playwright is cut down too. This is the command that a user without a browser is given.
  const download = await inApp`npm exec --prefix node_modules/clawgraph -- playwright install chromium --dry-run`;
  expect(download.stdout).toContain("chromium");

  const notices = readFileSync(join(app, "node_modules/clawgraph/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["bullmq", "kysely", "react"]) expect(notices).toMatch(new RegExp(`^${name} .*\n\n.*MIT`, "m"));
});

// The tests reach npm's cache through a link, and npm then packs no `bundleDependencies`: see scripts/prepare.mjs.
test("on Node 22 with no compiler, it installs from a Git URL and works", async (context) => {
  const { inFolder, toolsTried } = await computer(context, 22);
  const app = tempFolder({ "package.json": "{}", "work/keep.txt": "" });
  await inFolder(app)`npm install --engine-strict git+${pathToFileURL(await freshClone()).href}`;
  expect(toolsTried()).toBe("");
  await approvesAndUndoes(inFolder(app), app);
});

test("the lockfile keeps npm from running node-gyp on better-sqlite3, and asks for no more than Node 20", () => {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const advice = "Run node scripts/lockfile.mjs";
  expect(packages["node_modules/better-sqlite3"], advice).toMatchObject({
    gypfile: false,
    engines: packages[""].engines,
  });
});

type InFolder = ReturnType<Awaited<ReturnType<typeof computer>>["inFolder"]>;

async function approvesAndUndoes(inApp: InFolder, app: string) {
  const waiting = await inApp({ reject: false })`clawgraph run command --thread t --workspace work`;
  expect([waiting.exitCode, marks(join(app, "work"))], waiting.stderr).toEqual([3, []]);
  expect((await inApp`clawgraph approve t`).stdout).toBe("done");
  expect(marks(join(app, "work"))).toEqual(["command"]);
  await inApp`clawgraph undo t`;
  expect(marks(join(app, "work"))).toEqual([]);
}

/** A PATH with that Node, npm, Git and a shell. In place of Python and the compilers are scripts that note a try and fail. */
async function computer(context: TestContext, major: number) {
  context.skip(process.platform === "win32", "its PATH is made of links and shell scripts");
  const own = process.versions.node.startsWith(`${major}.`) ? dirname(process.execPath) : `$NODE_${major}`;
  const folder = process.env[`NODE_${major}`] ?? own;
  needs(context, join(folder, "node"));

  const bin = tempFolder({ "tried.txt": "" });
  for (const name of ["node", "npm"]) symlinkSync(join(folder, name), join(bin, name));
  for (const name of ["git", "sh", "bash", "ps", "basename", "sed", "uname"]) {
    symlinkSync((await execa`which ${name}`).stdout, join(bin, name));
  }
  for (const name of ["python", "python3", "make", "cc", "c++", "gcc", "g++"]) {
    writeFileSync(join(bin, name), `#!/bin/sh\necho ${name} "$@" >> '${bin}/tried.txt'\nexit 1\n`, { mode: 0o755 });
  }

  const model = await startModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    if (role !== "user" || typeof content !== "string") return "done";
    return { calls: content === "read" ? ["a.pdf", "a.png"].map((path) => ["read_file", { path }]) : [mark(content)] };
  });
  // What the npm that runs the tests says about itself must not reach this one.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(userconfig|registry|cache)$)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...model.env,
    CLAWGRAPH_HOME: tempFolder({ "config.yaml": "model: { vision: true }" }),
    npm_config_prefer_offline: "true",
  };
  return {
    model,
    toolsTried: () => readFileSync(join(bin, "tried.txt"), "utf8"),
    inFolder: (cwd: string) =>
      execa({ cwd, env: { ...env, PATH: `${cwd}/node_modules/.bin:${bin}` }, extendEnv: false, stdin: "ignore" }),
  };
}

/** Holds the files as they are now, committed or not. */
async function freshClone() {
  const clone = tempFolder();
  const { stdout } = await execa`git ls-files -z --cached --others --exclude-standard`;
  for (const file of stdout.split("\0").filter(existsSync)) cpSync(file, join(clone, file));
  const git = execa({ cwd: clone });
  await git`git init --quiet`;
  await git`git add .`;
  await git`git -c user.name=Test -c user.email=test@example.com commit --quiet --message Clone`;
  return clone;
}
