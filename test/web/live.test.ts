import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright";
import { expect, test } from "vitest";
import { outsideText } from "../../src/tools/web/text.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { gate } from "../support/gate.js";
import type { Reply } from "../support/model.js";
import { testServer } from "../support/server.js";
import { follow, press, sees, send, sharedBrowser, textFile } from "./page.js";

const open = sharedBrowser();
const shell = (...commands: string[]): Reply => ({ calls: commands.map((command) => ["shell", { command }]) });
const card = (page: Page, text: string) => page.locator(".approval").filter({ hasText: text });
const button = (page: Page, text: string, name: string) => card(page, text).getByRole("button", { name, exact: true });
const listed = (page: Page) => page.locator(".threads a");

test("seven tabs share one stream, which tells of a terminal's request, notifies, and outlives a restart", async (t) => {
  const { link, url, home, workspace, restart, call } = await testServer(["Hello."]);
  const first = await open(t, link, { permissions: ["notifications"] });
  await follow(first, "Inbox");
  await first.evaluate(() => {
    document.hasFocus = () => false;
    Object.defineProperty(document, "hidden", { value: true });
    window.Notification = class {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) {
        document.body.dataset.notified = `${title}: ${body}`;
      }
    };
  });
  await first.getByLabel("Notify me").check();
  for (let tabs = 1; tabs < 7; tabs++) {
    const [tab] = await Promise.all([first.waitForEvent("popup"), first.evaluate((url) => void window.open(url), url)]);
    await sees(tab, "What can I do for you?");
  }
  await (await testCli([shell("echo hi")], { home, workspace })).json("run", "From the terminal");
  const tabs = first.context().pages();
  await expect.poll(() => Promise.all(tabs.map((tab) => tab.title()))).toEqual(Array(7).fill("(1) Clawgraph"));
  expect(await first.getAttribute("body", "data-notified")).toBe("Approval needed: shell: From the terminal");

  // The last of them holds the stream.
  for (const tab of tabs.slice(1)) await tab.close();
  await restart();
  await expect.poll(async () => (await call("/ok").catch(() => undefined))?.ok).toBe(true);
  await call("/chat", { message: "After the restart" });
  await listed(first).getByText("After the restart").waitFor();
});

test("inbox cards stay in place, take no early click, show an edit, and report a Reject that lost", async (t) => {
  const replies = { Two: shell("echo a > a.txt", "echo b > b.txt"), One: shell("echo c > c.txt") };
  const { link, workspace, call } = await testServer(({ messages }) => replies[messages.at(-1).content] ?? "Done.");
  const page = await open(t, link);
  await follow(page, "Inbox");
  await call("/chat", { message: "Two" });
  await card(page, "b.txt").getByText("None of its calls runs until all are answered").waitFor();
  const places = () => page.locator(".approval").evaluateAll((all) => all.map((each) => each.offsetTop));
  const before = await places();

  const clickedAtOnce = page.evaluate(
    () =>
      new Promise((resolve) =>
        new MutationObserver((_, observer) => {
          const approve = document.querySelector(".request:nth-of-type(4) .primary");
          if (!approve) return;
          observer.disconnect();
          approve.click();
          resolve(approve.matches(":disabled"));
        }).observe(document.body, { childList: true, subtree: true }),
      ),
  );
  const { thread, pending } = await (await call("/chat", { message: "One" })).json();
  expect(await clickedAtOnce).toBe(true);

  await button(page, "a.txt", "Edit").click();
  await page.getByLabel("Change it to").fill("echo new > new.txt");
  await press(page, "Back");
  await button(page, "b.txt", "Reject").click();
  await card(page, "b.txt").getByText("Rejected").waitFor();
  expect((await places()).slice(0, 2)).toEqual(before);
  const third = (await places())[2];
  expect(third).toBeGreaterThan(before[1]);

  // The Reject is held on its way, while another client approves twice at once.
  const { open: release, opened } = gate();
  await page.route(`**/${thread}/decisions`, (route) => opened.then(() => route.continue()));
  await button(page, "c.txt", "Reject").click();
  const approve = () => call(`/api/threads/${thread}/decisions`, { decisions: { [pending[0].id]: "approve" } });
  expect((await Promise.all([approve(), approve()])).map(({ status }) => status).sort()).toEqual([200, 409]);
  release();
  await card(page, "c.txt")
    .getByRole("alert")
    .getByText(/did not count. The call was approved elsewhere/)
    .waitFor();
  expect(await places()).toEqual([...before, third]);

  await button(page, "a.txt", "Edit").click();
  await page.getByLabel("Change it to").fill("echo new > new.txt");
  await press(page, "Approve as edited");
  await page.locator(".over").getByText("command: echo new > new.txt").waitFor();
  await follow(page, "Two");
  await sees(page, "Done.");
  expect(await page.locator(".call code").allTextContents()).toEqual(["echo new > new.txt", "echo b > b.txt"]);
  expect(readdirSync(workspace)).toEqual(["c.txt", "new.txt"]);
});

test("a thread is renamed, found by its words alone, told from its fork, and goes on without its folder", async (t) => {
  const reads: Reply = {
    calls: Array.from({ length: 120 }, (_, at) => ["read_file", { path: "web.txt", offset: at + 1 }]),
  };
  const { link, call, workspace } = await testServer([reads, "The ÉCOLE 发票 is paid.", "Still here."], {
    workspace: tempFolder({ "web.txt": "text" }),
    hooks: [{ name: "web", aroundTool: async () => ({ text: outsideText("From a stranger") }) }],
  });
  await call("/chat", { message: "Pay it", thread: "hidden-id" });
  const page = await open(t, link);
  await follow(page, "Pay it");
  await page.locator(".call summary").last().click();
  expect((await page.locator("dd").last().textContent()).trim()).toBe("From a stranger");
  expect(await page.locator(".user").count()).toBe(0);
  await page.getByRole("button", { name: "Show earlier (22 more)" }).click();
  await page.locator(".user").waitFor();

  await press(page, "Rename this thread");
  await page.keyboard.insertText("  ");
  await page.keyboard.press("Enter");
  await sees(page, "A title has 1 to 200 characters.");
  await page.getByLabel("Title").fill(" 学费  bills ");
  await press(page, "Rename");
  await page.getByRole("heading", { name: "学费 bills" }).waitFor();
  for (const [words, found] of [
    ["hidden-id"],
    ["école 发票", /ÉCOLE 发票 is paid/],
    ["usage_metadata"],
    ["BILLS", /学费/],
  ]) {
    await page.getByLabel("Search threads").fill(words);
    await page
      .locator(".threads")
      .getByText(found ?? "No thread matches.")
      .waitFor();
  }

  const [{ checkpoint }] = await (await call("/api/threads/hidden-id/history")).json();
  await call("/api/threads/hidden-id/fork", { checkpoint });
  rmSync(workspace, { recursive: true });
  await listed(page).filter({ hasText: "Fork" }).click();
  await sees(page, "Forked from 学费 bills");
  await press(page, "Create the folder again");
  await page.getByText("is gone").waitFor({ state: "detached" });
  await send(page, "Go on");
  await sees(page, "Still here.");
  expect(existsSync(workspace)).toBe(true);
});

test("drafts and attachments are their user's alone, as are changes, and the operator sees whose is whose", async (t) => {
  const { link, home, workspace, call } = await testServer(["Seen.", "Own.", shell("echo hi")]);
  const cli = await testCli([], { home, workspace });
  const [ann] = (await cli.clawgraph(["users", "add", "ann"])).stdout.match(/cg_\S+/);
  const page = await open(t, link);
  const attach = (name: string) => page.locator("[type=file]").setInputFiles(textFile(name, name));
  await attach("first.txt");
  await follow(page, "Inbox");
  await follow(page, "New thread");
  const { open: release, opened } = gate();
  await page.route("**/api/file?*", (route) => opened.then(() => route.continue()));
  await send(page, "Look");
  await sees(page, "Uploading…");
  await attach("second.txt");
  release();
  await sees(page, "Seen.");
  expect(await page.locator(".attachment").allTextContents()).toEqual(["second.txt"]);
  expect(readFileSync(join(workspace, "attachments", "first.txt"), "utf8")).toBe("first.txt");

  const headers = { authorization: `Bearer ${ann}` };
  const stream = (await call("/api/changes", undefined, { headers })).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  expect((await stream.read()).value).toBe("data: []\n\n");
  await call("/chat", { message: "The operator's", thread: "own" });
  await call("/chat", { message: "Ann's task", thread: "anns" }, { headers });
  const { value } = await stream.read();
  expect([...new Set(value.match(/"thread":"\w*"/g))]).toEqual(['"thread":"anns"']);
  await stream.cancel();
  await follow(page, "Inbox");
  await page.locator(".request .owner").getByText("ann").waitFor();
  expect(await page.locator(".threads .owner").allTextContents()).toEqual(["ann"]);

  await follow(page, "New thread");
  await page.getByLabel("Message").fill("A secret");
  await page.reload();
  expect(await page.getByLabel("Message").inputValue()).toBe("A secret");
  await page.evaluate((ann) => localStorage.setItem("token", ann), ann);
  await page.reload();
  await listed(page).waitFor();
  expect([await page.getByLabel("Message").inputValue(), await listed(page).count()]).toEqual(["", 1]);
});

test("a retry's notice goes, a silent model is named, Stop keeps the output, and a restart is not a stop", async (t) => {
  const { open: release, opened } = gate();
  const endless = `node -e "console.log('tick'+1); setInterval(() => {}, 1000)"`;
  const replies = [{ status: 503 }, opened.then(() => shell(endless)), shell(`${endless} again`), "Back."];
  const { link, restart } = await testServer(() => replies.shift(), { approval: "auto" });
  const page = await open(t, link);
  await send(page, "Go");
  await sees(page, "Trying again in 1 s");
  await sees(page, "Waiting for the model…");
  release();
  await page.locator(".xterm").getByText("tick1").waitFor();
  expect(await page.locator(".notice").count()).toBe(0);
  await press(page, "Stop");
  await sees(page, "This turn was stopped.");
  await page.locator(".why").getByText("tick1").waitFor();

  await press(page, "Go on");
  await page.locator(".call", { hasText: "again" }).locator(".xterm").getByText("tick1").waitFor();
  await restart();
  await sees(page, "The server stopped during this turn");
  expect(await page.locator(".call", { hasText: "again" }).textContent()).not.toContain("by the user");
});
