import axe from "axe-core";
import type { Page, Request } from "playwright";
import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { testServer } from "../support/server.js";
import { follow, PNG, press, sees, send, sharedBrowser } from "./page.js";

const open = sharedBrowser();

/** Returns a function that waits until the page has every answer that it asked for, and has drawn them. */
function watchLoading(page: Page) {
  const unanswered = new Set<Request>();
  let asked = 0;
  page.on("request", (request) => void (unanswered.add(request) && asked++));
  page.on("response", (response) => void unanswered.delete(response.request()));
  page.on("requestfailed", (request) => void unanswered.delete(request));
  async function isQuiet() {
    const before = asked;
    for (let frame = 0; frame < 3; frame++) await page.evaluate("new Promise(requestAnimationFrame)");
    return unanswered.size === 0 && asked === before;
  }
  return () => expect.poll(isQuiet).toBe(true);
}

/** The serious violations on the screen, in both themes. A theme changes only colours. */
async function violationsOn(page: Page) {
  const found: string[] = [];
  for (const [colorScheme, runOnly] of [["dark", ["color-contrast", "link-in-text-block"]], ["light"]] as const) {
    await page.emulateMedia({ colorScheme });
    // A played file is the user's own page.
    const { violations } = await page.evaluate((options) => window.axe.run(options), {
      ...(runOnly && { runOnly }),
      iframes: false,
      resultTypes: ["violations"],
    });
    for (const { id, nodes } of violations.filter(({ impact }) => impact === "serious" || impact === "critical")) {
      found.push(
        ...nodes.map(({ html, any }) => `${colorScheme}, ${id}: ${html.slice(0, 150)} ${any[0]?.message ?? ""}`),
      );
    }
  }
  return found;
}

test("axe-core finds no serious violation on any screen that the navigation leads to, in either theme", async (t) => {
  const workspace = tempFolder({ "a.csv": "name,sum\nAnn,3\n", "b.png": PNG, "old.txt": "old\n" });
  const edits = "echo new > new.txt; echo more >> a.csv; rm old.txt";
  const answer = `# Done\n- [x] See [a.csv](a.csv)\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n\`\`\`\n${"wide ".repeat(90)}\n\`\`\``;
  const { url, token, call } = await testServer(
    [
      { calls: [["add_schedule", { task: "Water the plants", every_minutes: 90 }]] },
      { calls: [["shell", { command: edits }]] },
      answer,
      { calls: [["shell", { command: "echo waits" }]] },
    ],
    { workspace },
  );
  const page = await open(t, url);
  const loaded = watchLoading(page);
  await page.evaluate(axe.source);
  const found: Record<string, string[]> = {};
  async function check(screen: string) {
    await loaded();
    const violations = await violationsOn(page);
    if (violations.length > 0) found[screen] = violations;
  }

  await page.getByLabel("Token").fill(token);
  await check("login");
  await press(page, "Log in");
  await page.getByLabel("Message").waitFor();
  await check("welcome");
  await send(page, "/schedules Tidy up");
  await press(page, "Approve");
  await sees(page, edits);
  await press(page, "Approve");
  await page.getByRole("region", { name: "Review" }).getByText("old.txt").click();
  await sees(page, "-old");
  await check("review");
  await press(page, "Undo all");
  await sees(page, "3 files go back");
  await check("undo");
  await follow(page, "Timeline");
  await page.getByRole("button", { name: "3 files" }).click();
  await check("checkpoint");
  await follow(page, /^Files$/);
  await press(page, "Rename a.csv");
  await check("dialog");
  await page.keyboard.press("Escape");
  await call("/chat", { message: "Wait for me" });
  await page.getByRole("link", { name: "Wait for me" }).waitFor();

  // A set is walked to its end as it grows. A thread's own files look like those of the Files screen.
  const places = new Set(["#view=files"]);
  for (const place of places) {
    await page.evaluate((hash) => location.assign(hash), place);
    await check(place);
    const links = await page.locator("nav a[href^='#']").evaluateAll((all) => all.map((link) => link.hash));
    for (const link of links) if (!/thread=.*file=/.test(link)) places.add(link || "#");
  }
  expect([...places].join()).toMatch(/^(?=.*view=inbox)(?=.*view=log)(?=.*file=a\.csv)/);
  expect(found).toEqual({});
});
