import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { transform } from "esbuild";
import { execa } from "execa";
import { expect, test } from "vitest";
import { distPath } from "./checkout.js";
import { expectReleased, shapeOf } from "./facts.js";
import { newPlace, PNG, SKILL } from "./places.js";
import { scriptOf } from "./script.js";

const script = scriptOf({
  Stamp: [["stamp", { word: "draft" }]],
  Echo: [["echo", { text: "hello" }]],
  Delegate: [["ask_b", { task: "Say your name" }]],
});

test("a program written against the release runs, with its members, results and events", {
  timeout: 180_000,
}, async () => {
  const { root, place, model } = await newPlace(
    (body) => (body.messages.at(-1).content === "Hang" ? { text: "Well", end: "hang" } : script(body)),
    {
      "home/config.yaml": "telemetry: { metrics: true }\nspending: { prices: { scripted: { input: 1, output: 2 } } }\n",
      "work/dot.png": PNG,
      "tea/SKILL.md": SKILL,
    },
  );
  // As `npm install /path/to/clawgraph` leaves a project.
  mkdirSync(join(root, "node_modules"));
  symlinkSync(dirname(distPath), join(root, "node_modules/clawgraph"), "junction");
  for (const name of ["@langchain", "zod"]) {
    const folder = fileURLToPath(new URL(`../../node_modules/${name}`, import.meta.url));
    symlinkSync(folder, join(root, "node_modules", name), "junction");
  }
  const source = readFileSync(new URL("consumer/main.ts", import.meta.url));
  writeFileSync(join(root, "main.mjs"), (await transform(source, { loader: "ts" })).code);

  const { stdout } = await execa(process.execPath, [join(root, "main.mjs")], { ...place, timeout: 170_000 });
  const { members, seen } = JSON.parse(stdout);
  const shapes = Object.entries(seen).map(([subject, value]) => [subject, shapeOf(value)]);
  expectReleased("library", { ...members, ...Object.fromEntries(shapes) });
  const [request] = model.requests;
  expect(request).toMatchObject({ temperature: 0.5, top_p: 0.9 });
  for (const part of ["You keep the notes.", "You are watched, butler.", "Brews.", "Makes tea."]) {
    expect(request.messages[0].content).toContain(part);
  }
});
