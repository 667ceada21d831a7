import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { inTerminal } from "../cli/terminal.js";
import { testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import type { Reply, RequestBody, Script } from "../support/model.js";

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const imagesIn = (body: RequestBody) => JSON.stringify(body).split(`data:image/png;base64,${png}`).length - 1;

function picture(name = "截图 1.jpg", bytes = Buffer.from(png, "base64")) {
  const path = join(tempFolder(), name);
  writeFileSync(path, bytes);
  return path;
}

async function seeingAgent(script: Script, shoot = () => picture()) {
  const run = () => ({ text: "Taken.", images: [shoot()] });
  const tools = [defineTool({ name: "shot", description: "Shoots.", schema: z.object({}), effect: "read", run })];
  const blind = await testAgent(script, { tools });
  const { threads } = await blind.reopen({ model: { ...blind.model.settings, vision: true } });
  return { threads, blind, requests: blind.model.requests };
}

const shots = (count: number): Reply => ({ calls: Array(count).fill(["shot", {}]) });

test("a reply's images follow all its results, and a text-only model is told where they are", async () => {
  const { threads, blind, requests } = await seeingAgent([shots(2), "Seen.", "Told."]);
  await threads.run("Look", { thread: "t" });
  expect(requests[1].messages.slice(-4).map(({ role }) => role)).toEqual(["assistant", "tool", "tool", "user"]);
  await blind.threads.run("Again", { thread: "t" });
  expect(requests.map(imagesIn)).toEqual([0, 2, 0]);
  expect(requests[2].messages[3].content).toMatch(/^Taken\.\n.*image at .*截图 1\.jpg.*cannot see/);
  expect(JSON.stringify((await threads.get("t")).messages)).not.toContain(png);
});

test("an attachment outlives its original, and a lost copy does not stop the thread", async () => {
  const { threads, blind, requests } = await seeingAgent(() => "Fine.");
  const original = picture();
  await threads.run("What is it?", { thread: "t", images: [original] });
  rmSync(original);
  await threads.run("Sure?", { thread: "t" });
  rmSync(join(blind.home, "output"), { recursive: true });
  expect(await threads.run("And now?", { thread: "t" })).toMatchObject({ status: "done" });
  expect(requests.map(imagesIn)).toEqual([1, 1, 0]);
  expect(requests[2].messages[1]).toMatchObject({ content: "What is it?", notes: expect.stringContaining("missing") });
});

test("old screenshots are dropped four at a time, and the user's image stays", async () => {
  const { threads, requests } = await seeingAgent([shots(7), shots(1), shots(1), "Done."]);
  await threads.run("Look", { images: [picture()] });
  expect(requests.map(imagesIn)).toEqual([1, 8, 9, 6]);
});

test.each([400, 413])("an image that the provider refuses with %i is left out from then on", async (status) => {
  const refusal = { status, body: { error: { message: "Cannot decode it." } } };
  const { threads, requests } = await seeingAgent((body) => (imagesIn(body) ? refusal : "Fine."));
  expect(await threads.run("Look", { thread: "t", images: [picture()] })).toMatchObject({ answer: "Fine." });
  await threads.run("Go on", { thread: "t" });
  expect(requests.map(imagesIn)).toEqual([1, 0, 0]);
});

test("an unfit file is refused as an attachment, and described when a tool returns it", async () => {
  const huge = picture("huge.png", Buffer.alloc(8 * 2 ** 20, "\x89PNG", "latin1"));
  const { threads, blind, requests } = await seeingAgent([shots(1), "Fine."], () => huge);
  await expect(threads.run("Look", { images: [picture(), huge] })).rejects.toThrow("over 7 MB");
  await expect(threads.run("Look", { images: [picture("a.png", Buffer.from("text"))] })).rejects.toThrow("not a PNG");
  expect(readdirSync(blind.home)).not.toContain("output");
  expect(await threads.run("Look")).toMatchObject({ answer: "Fine." });
  expect(requests[1].messages.at(-1)?.content).toContain("over 7 MB");
});

test("run --image sends each file to a model whose name says that it can see", async () => {
  const { json, model } = await testCli(["A dot."], { env: { MODEL_NAME: "qwen3-vl-plus" } });
  expect(await json("run", "--image", picture(), "--image", picture(), "What?")).toMatchObject({ answer: "A dot." });
  expect(model.requests.map(imagesIn)).toEqual([2]);
});

test("/image takes a path with spaces, and asks for the question if there is none", async (context) => {
  const cli = await testCli(["A dot.", "Still a dot."], { env: { MODEL_NAME: "qwen3-vl-plus" } });
  const terminal = await inTerminal(context, cli);
  await terminal.send(`/image ${picture()}这是什么`);
  await terminal.see("A dot.");
  await terminal.send(`/image '${picture()}'`);
  await terminal.see(/About this image>$/);
  await terminal.type("And this?");
  await terminal.press("Enter");
  await terminal.see("Still a dot.");
  expect(cli.model.requests.map(imagesIn)).toEqual([1, 2]);
  expect(JSON.stringify(cli.model.requests[1].messages)).toMatch(/"这是什么\\n.*"And this\?\\n/);
});
