import { readdirSync } from "node:fs";
import type { Locator, Page } from "playwright";
import { expect, test } from "vitest";
import { testServer } from "../support/server.js";
import { sees, sharedBrowser } from "./page.js";

const open = sharedBrowser();

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true, disabled: false });
const hasFocus = (target: Locator) => target.evaluate((element) => element.matches(":focus"));

/** Presses `key` until the focus is on `target`, at most `most` times, and then Enter. */
async function reach(target: Locator, key: "Tab" | "Shift+Tab", most: number) {
  const { keyboard } = target.page();
  for (let presses = 0; presses < most && !(await hasFocus(target)); presses++) await keyboard.press(key);
  expect(await hasFocus(target)).toBe(true);
  await keyboard.press("Enter");
}

test("logging in, asking, approving, reviewing, undoing and rewinding need no mouse", async (t) => {
  const { url, token, workspace } = await testServer([
    { calls: [["shell", { command: "echo a > a.txt; echo b > b.txt" }]] },
    "Made.",
  ]);
  const page = await open(t, url);
  for (const [field, text] of [
    ["Token", token],
    ["Message", "Make a file"],
  ]) {
    await expect.poll(() => hasFocus(page.getByLabel(field))).toBe(true);
    await page.keyboard.insertText(text);
    await page.keyboard.press("Enter");
  }
  await reach(button(page, "Approve"), "Shift+Tab", 12);
  await sees(page, "200 tokens in");
  expect(readdirSync(workspace)).toEqual(["a.txt", "b.txt"]);

  const review = page.getByRole("region", { name: "Review" });
  await reach(review.locator("summary", { hasText: "b.txt" }), "Tab", 8);
  await sees(page, "+b");
  await reach(review.getByRole("checkbox", { name: "b.txt" }), "Shift+Tab", 1);
  await page.keyboard.press("Space");
  await reach(button(page, "Undo ticked (1)"), "Tab", 5);
  await expect.poll(() => hasFocus(button(page, "Back"))).toBe(true);
  await reach(button(page, "Undo"), "Shift+Tab", 1);
  await expect.poll(() => hasFocus(page.getByRole("region", { name: "Undone" }))).toBe(true);
  expect(readdirSync(workspace)).toEqual(["a.txt"]);

  await reach(button(page, "Delete this thread"), "Shift+Tab", 12);
  await reach(page.getByRole("dialog").getByRole("button", { name: "Keep" }), "Tab", 2);
  await expect.poll(() => hasFocus(button(page, "Delete this thread"))).toBe(true);

  await reach(page.getByRole("link", { name: "Timeline" }), "Shift+Tab", 2);
  const start = page.getByRole("button", { name: "A turn begins" });
  await reach(start, "Tab", 5);
  await button(page, "Rewind to here").waitFor();
  await page.keyboard.press("Escape");
  await reach(start, "Tab", 0);
  await reach(button(page, "Rewind to here"), "Tab", 2);
  await sees(page, "went back");
  expect(readdirSync(workspace)).toEqual([]);
});

test("the open menu keeps Tab from the page behind it, until Escape or a wider window", async (t) => {
  const page = await open(t, (await testServer([])).link, { viewport: { width: 375, height: 700 } });
  const behind = () => page.locator("main[inert]").count();
  await reach(button(page, "Menu"), "Shift+Tab", 3);
  await expect.poll(behind).toBe(1);
  await page.keyboard.press("Escape");
  await expect.poll(behind).toBe(0);

  await reach(button(page, "Menu"), "Tab", 0);
  await reach(page.getByRole("link", { name: "Inbox" }), "Tab", 2);
  await sees(page, "Nothing is waiting for you.");

  await button(page, "Menu").click();
  await expect.poll(behind).toBe(1);
  await page.setViewportSize({ width: 1000, height: 700 });
  await expect.poll(behind).toBe(0);
});
