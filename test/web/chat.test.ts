import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { gate } from "../support/gate.js";
import type { Reply } from "../support/model.js";
import { testServer } from "../support/server.js";
import { serveSite } from "../tools/browser.js";
import { follow, PNG, press, sees, send, sharedBrowser, textFile } from "./page.js";

const open = sharedBrowser();
const shell = (command: string): Reply => ({ calls: [["shell", { command }]] });
const read = (...path: string[]) => readFileSync(join(...path), "utf8").trim();

test("a chat shows Markdown, folded reasoning and tokens, and takes attachments", async (t) => {
  const text = "**Tea** &amp; cake\n\n- [x] one\n\n| a | b |\n|---|---|\n| `1` | 2 |";
  const { link, workspace, model } = await testServer([{ reasoning: "Let me think.", text }, "Seen."]);
  const page = await open(t, link);
  await send(page, "Plan a party");
  await sees(page, "100 tokens in (0 cached), 10 out");
  expect(page.url()).not.toContain("code=");
  expect(await page.locator(".markdown :is(p, strong, li, td)").allTextContents()).toEqual([
    "Tea & cake",
    "Tea",
    "one",
    "1",
    "2",
  ]);
  expect(await page.getByText("Let me think.").isVisible()).toBe(false);
  await page.getByText("Reasoning").click();
  await sees(page, "Let me think.");

  const image = { name: "dot.png", mimeType: "image/png", buffer: PNG };
  await page.locator("[type=file]").setInputFiles([textFile("a.txt", "first"), textFile("a.txt", "second"), image]);
  await send(page, "Look");
  await sees(page, "Seen.");
  await page.getByAltText("dot.png").waitFor();
  expect(["a.txt", "a (2).txt"].map((name) => read(workspace, "attachments", name))).toEqual(["first", "second"]);
  expect(JSON.stringify(model.requests[1].messages)).toMatch(
    /attachments\/a \(2\)\.txt.*There is an image at.*dot\.png/,
  );
});

test("a request is rejected with a message, edited, or allowed by the rule that is shown", async (t) => {
  const { link, workspace, model } = await testServer([
    shell("echo no > no.txt"),
    shell("echo old > out.txt"),
    shell("mkdir -p made"),
    shell("mkdir -p made"),
    "All done.",
  ]);
  const page = await open(t, link);
  await send(page, "Go");
  await sees(page, "│ echo no > no.txt");
  await press(page, "Say why not");
  await page.getByLabel("What should it do instead?").fill("Use out.txt");
  await page.keyboard.press("Enter");

  await sees(page, "│ echo old > out.txt");
  await press(page, "Edit");
  await page.getByLabel("Change it to").fill("echo new > out.txt");
  await press(page, "Approve as edited");

  await sees(page, "│ mkdir -p made");
  expect(await page.locator(".offers code").textContent()).toContain("mkdir");
  await press(page, "Allow for this thread");
  await sees(page, "All done.");
  expect([existsSync(join(workspace, "no.txt")), read(workspace, "out.txt")]).toEqual([false, "new"]);
  expect(model.requests[1].messages.at(-1).content).toContain("Use out.txt");

  await follow(page, "Task log");
  await sees(page, "Calls: 4 · Failed: 1");
  await page.getByText("echo new > out.txt").click();
  await sees(page, "+new");
});

test("Always allow holds in the next thread, and a deleted thread leaves its files", async (t) => {
  const { link, workspace } = await testServer([shell("mkdir -p made"), "First.", shell("mkdir -p made"), "Second."]);
  const page = await open(t, link);
  await send(page, "Make it");
  await press(page, "Always allow");
  await sees(page, "200 tokens in");
  await press(page, "Delete this thread");
  await press(page, "Remove");
  await sees(page, "What can I do for you?");
  await page.getByRole("link", { name: "Make it" }).waitFor({ state: "detached" });
  expect(readdirSync(workspace)).toEqual(["made"]);
  await send(page, "Again");
  await sees(page, "Second.");
});

test("each request of one reply is answered on its own, and a sub-agent's request is too", async (t) => {
  const { link, workspace } = await testServer([
    {
      calls: [
        ["shell", { command: "echo a > a.txt" }],
        ["shell", { command: "echo b > b.txt" }],
      ],
    },
    { calls: [["delegate", { task: "Write c" }]] },
    shell("echo c > c.txt"),
    "Wrote c.",
    `${">".repeat(20_000)} All done.`,
  ]);
  const page = await open(t, link);
  const card = (file: string) => page.getByRole("region", { name: "Approval needed" }).filter({ hasText: file });
  await send(page, "Go");
  await card("b.txt").getByRole("button", { name: "Reject" }).click();
  await card("b.txt").waitFor({ state: "detached" });
  await card("a.txt").getByRole("button", { name: "Approve" }).click();
  await card("c.txt").getByRole("button", { name: "Approve" }).click();
  // Quotes nested too deep to draw are shown as they were written.
  await sees(page, ">>> All done.");
  expect(readdirSync(workspace)).toEqual(["a.txt", "c.txt"]);
});

test("a reload in mid-run shows each thing once, with live output, and Stop ends a run", async (t) => {
  const wait = `node -e "console.log('tick'+1); setInterval(() => fs.existsSync('go') && process.exit(), 50)"`;
  const { link, workspace } = await testServer([
    { text: "Starting.", calls: [["shell", { command: wait }]] },
    { text: "Half an ans", end: "hang" },
    "Whole.",
  ]);
  const page = await open(t, link);
  await send(page, "Go");
  await press(page, "Approve");
  await page.locator(".xterm").getByText("tick1").waitFor();
  await page.reload();
  await page.locator(".xterm").getByText("tick1").waitFor();
  writeFileSync(join(workspace, "go"), "");
  await sees(page, "Half an ans");
  await page.reload();
  await sees(page, "Half an ans");
  expect(await page.locator(".user, .reply, .call strong").allTextContents()).toEqual([
    "Go",
    "Starting.",
    "shell",
    "Half an ans",
  ]);
  await press(page, "Stop");
  await sees(page, "This turn was stopped.");
  await sees(page, "Half an ans");
  await press(page, "Go on");
  await sees(page, "Whole.");
});

test("markup in an answer, a request, a tool's output and a file name stays text, and no image is fetched", async (t) => {
  const site = await serveSite({});
  const tag = `<img src=${site.url}/tag id=planted>`;
  const name = process.platform === "win32" ? "&lt;b&gt;.txt" : "<img src=x id=planted>.txt";
  const answer = `${tag}\n\n![chart](${site.url}/image) <b id=planted>b</b> [run](javascript:alert(1)) The end.`;
  const { link } = await testServer([shell(`echo "${tag}" # \u202e`), answer], {
    workspace: tempFolder({ [name]: tag }),
  });
  const page = await open(t, link);
  await send(page, tag);
  await sees(page, `│ echo "${tag}" # \\u{202e}`);
  await press(page, "Approve");
  await sees(page, "<b id=planted>b</b> run The end.");
  await page.locator(".call summary").click();
  await page.locator("dd").last().getByText(tag).waitFor();
  expect(await page.locator(".markdown a").allTextContents()).toEqual(["Image: chart"]);
  expect(await page.locator("#planted, main img").count()).toBe(0);

  await follow(page, "Files");
  await follow(page, name);
  await page.getByLabel("Preview").getByText(tag).waitFor();
  expect([await page.locator("#planted").count(), site.requests]).toEqual([0, []]);
});

test("a request from the terminal is answered in the inbox after the server restarted", async (t) => {
  const { link, home, workspace, restart } = await testServer(["It ran."]);
  const { json } = await testCli([shell("echo once >> log.txt")], { home, workspace });
  expect(await json("run", "Write the log")).toMatchObject({ status: "waiting", exitCode: 3 });
  const page = await open(t, link);
  await follow(page, "Inbox");
  await sees(page, "│ echo once >> log.txt");
  await restart();
  await page.reload();
  await expect.poll(() => page.title()).toBe("(1) Clawgraph");
  await page.getByRole("button", { name: "Approve" }).dblclick();
  await sees(page, "Nothing is waiting for you.");
  await follow(page, "Write the log");
  await sees(page, "It ran.");
  expect(read(workspace, "log.txt")).toBe("once");
});

test("the timeline previews a rewind, spares the user's own edit until told, and forks the branch that was left", async (t) => {
  const write = (path: string): [string, object] => ["write_file", { path, content: "new" }];
  const { link, workspace } = await testServer([{ calls: [write("a.txt"), write("b.txt")] }, "Written."], {
    workspace: tempFolder({ "a.txt": "old", "b.txt": "old" }),
  });
  const contents = () => [read(workspace, "a.txt"), read(workspace, "b.txt")];
  const page = await open(t, link);
  await send(page, "Rewrite them");
  await sees(page, "200 tokens in");
  writeFileSync(join(workspace, "b.txt"), "mine");
  await follow(page, "Timeline");
  await page.getByRole("button", { name: "A turn begins" }).click();
  await sees(page, "Left alone, because you changed them too");
  await page.getByRole("checkbox").check();
  await sees(page, "Copies will be kept of");
  writeFileSync(join(workspace, "a.txt"), "mine too");
  await press(page, "Rewind to here");
  await sees(page, "Something changed after the preview");
  await sees(page, "2 files go back");
  expect(contents()).toEqual(["mine too", "mine"]);
  await press(page, "Rewind to here");
  await sees(page, "2 files went back");
  expect(contents()).toEqual(["old", "old"]);

  await page.locator("button.left", { hasText: "Written." }).click();
  await press(page, "Fork from here");
  await page.getByRole("log").getByText("Written.").waitFor();
  await page.getByRole("link", { name: "Rewrite them" }).nth(1).waitFor();
  expect(contents()).toEqual(["old", "old"]);
});

test("a message during a turn steers it or waits for its end, and the plan shows as a checklist", async (t) => {
  const { open: release, opened } = gate();
  const items = [
    { text: "Read the notes", status: "done" },
    { text: "整理发票", status: "doing" },
    { text: "Write a summary", status: "todo" },
  ];
  const replies = [{ calls: [["plan", { items }]] }, opened.then(() => shell("touch ran")), "Steered.", "Queued."];
  const { link, model, workspace } = await testServer(() => replies.shift());
  const page = await open(t, link);
  await send(page, "Go");
  await sees(page, "Plan: 1 of 3 done");
  await send(page, "Use the other folder");
  await sees(page, "The model reads this at its next step.");
  await page.getByLabel("Message").fill("Then rest");
  await press(page, "After this turn");
  await expect.poll(() => page.getByLabel("Message").inputValue()).toBe("");
  release();
  await sees(page, "Queued.");
  expect(await page.locator(".user").allTextContents()).toEqual(["Go", "Use the other folder", "Then rest"]);
  expect([model.requests.length, readdirSync(workspace)]).toEqual([4, []]);
  await page.reload();
  await sees(page, "整理发票");
});
