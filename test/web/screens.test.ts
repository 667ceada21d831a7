import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { skillText, startDirectory, userHome } from "../skills/skills.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { testServer } from "../support/server.js";
import { serveSite } from "../tools/browser.js";
import { follow, PNG, press, sees, send, sharedBrowser, textFile } from "./page.js";

const open = sharedBrowser();

test("without the link it takes the token, and with no model it sets one up", async (t) => {
  const { url, token, model } = await testServer();
  const page = await open(t, `${url}/#code=stale`);
  await sees(page, "That link was used already");
  await page.getByLabel("Token").fill("wrong");
  await press(page, "Log in");
  await sees(page, "That is not the token.");
  await page.getByLabel("Token").fill(token);
  await press(page, "Log in");

  await page.getByLabel("Provider").selectOption("");
  await page.getByLabel("Base URL").fill(model.settings.baseURL);
  await page.getByLabel("Model name").fill(model.settings.name);
  await page.getByLabel("API key").fill(model.settings.apiKey);
  // The script is empty, so the trial and then the turn fail, and the page says so.
  await press(page, "Save and start");
  await press(page, "Save anyway");
  await send(page, "Hello");
  await page.getByRole("button", { name: "Try again" }).waitFor();
  expect(model.requests[1].messages.at(-1).content).toBe("Hello");
});

test("files are browsed, previewed, uploaded without overwriting, and downloaded", async (t) => {
  const workspace = tempFolder({
    "笔记/a #1.md": "# Title",
    "笔记/dot.png": PNG,
    "笔记/data.bin": Buffer.from([0, 255]),
  });
  const page = await open(t, (await testServer([], { workspace })).link);
  await follow(page, "Files");
  await follow(page, "笔记");
  await follow(page, "dot.png");
  await page.getByAltText("dot.png").waitFor();
  await follow(page, "data.bin");
  await sees(page, "No preview");
  await follow(page, "a #1.md");
  await page.getByRole("heading", { name: "Title" }).waitFor();

  await page.locator("[type=file]").setInputFiles([textFile("a #1.md", "lost"), textFile("new.txt", "fresh")]);
  await sees(page, "a #1.md: There is a file of that name already.");
  expect(readFileSync(join(workspace, "笔记/a #1.md"), "utf8")).toBe("# Title");
  await follow(page, "new.txt");
  await sees(page, "fresh");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual(["new.txt", "fresh"]);
});

test("HTML plays with its forms and the script beside it, in a frame that reaches neither the token, the API nor another site", async (t) => {
  const site = await serveSite({});
  const script = `
    const tried = (work) => Promise.resolve().then(work).then(String, () => "refused");
    Promise.all([
      tried(() => parent.localStorage.getItem("token")),
      tried(() => localStorage.getItem("token")),
      tried(() => fetch("/api/status")),
      tried(() => fetch("${site.url}/fetch", { mode: "no-cors" })),
    ]).then((results) => { document.querySelector("p").textContent = results.join(" "); });
    document.querySelector("#greet").onsubmit = (event) => {
      event.preventDefault();
      document.querySelector("p").textContent = "Hello, " + new FormData(event.target).get("who");
    };
    onkeydown = ({ key }) => { document.querySelector("p").textContent = "按下 " + key; };`;
  const html = `<p></p><img src="${site.url}/image">
    <form id="greet"><input name="who" value="Ann"><button>Greet</button></form>
    <form action="${site.url}/form" method="post"><button>Post</button></form>
    <form action="${site.url}/forced"><button type="button" onclick="form.submit()">Force</button></form>
    <script src="js/game.js"></script>`;
  const workspace = tempFolder({ "game.html": html, "js/game.js": script });
  const page = await open(t, (await testServer([], { workspace })).link);
  await follow(page, "Files");
  await follow(page, "game.html");
  await page.frameLocator("iframe").getByText("refused null refused refused").waitFor();
  // It has the keyboard without a click.
  await page.keyboard.press("ArrowUp");
  await page.frameLocator("iframe").getByText("按下 ArrowUp").waitFor();
  const click = (name: string) =>
    page.frameLocator("iframe").getByRole("button", { name }).click({ noWaitAfter: true });
  await click("Post");
  await click("Greet");
  await page.frameLocator("iframe").getByText("Hello, Ann").waitFor();
  await Promise.all([page.waitForEvent("console", (line) => line.text().includes("form-action")), click("Force")]);
  expect(site.requests).toEqual([]);
});

test("skills are searched for, inspected, installed, read and removed", async (t) => {
  const installed = join(userHome(), ".agents/skills/brew-tea");
  vi.stubEnv("SKILLS_API_URL", await startDirectory([{ name: "tea-timer", source: "ann/skills", installs: 1200 }]));
  const source = tempFolder({ "SKILL.md": skillText("brew-tea"), "scripts/boil.sh": "echo hot" });
  const page = await open(t, (await testServer([])).link);
  const ask = (text: string) =>
    page
      .getByLabel("Search the directory")
      .fill(text)
      .then(() => page.keyboard.press("Enter"));
  await follow(page, "Skills");
  await ask("tea");
  await sees(page, "ann/skills@tea-timer · 1,200 installs");
  await ask("outage");
  await sees(page, "Could not search the skill directory");

  await ask(source);
  await sees(page, "Scripts: scripts/boil.sh");
  expect(existsSync(installed)).toBe(false);
  await press(page, "Install");
  await page.getByRole("article", { name: "brew-tea" }).getByRole("button", { name: "Read" }).click();
  await sees(page, "Body of brew-tea.");
  expect(existsSync(installed)).toBe(true);
  await page.keyboard.press("Escape");
  await press(page, "Remove brew-tea");
  await press(page, "Remove");
  await page.getByRole("article", { name: "brew-tea" }).waitFor({ state: "detached" });
  expect(existsSync(installed)).toBe(false);
});

test("a named user sees their name, adds and removes a schedule, and is not offered skills to install", async (t) => {
  const { url, home } = await testServer([
    { calls: [["add_schedule", { task: "Water the plants", every_minutes: 90 }]] },
    "Scheduled.",
  ]);
  const { stdout } = await (await testCli(undefined, { home })).clawgraph(["users", "add", "ann"]);
  const page = await open(t, url);
  await page.getByLabel("Token").fill(stdout.match(/cg_\S+/)[0]);
  await press(page, "Log in");
  await page.getByRole("complementary").getByText("ann", { exact: true }).waitFor();
  await send(page, "/schedules Remind me");
  await press(page, "Approve");
  await sees(page, "Scheduled.");
  await follow(page, /^Schedules$/);
  await sees(page, "every 90 minutes");
  await press(page, "Remove this schedule");
  await press(page, "Remove");
  await sees(page, "Nothing is scheduled.");

  await follow(page, "Skills");
  await sees(page, "file-organizer");
  expect(await page.getByRole("main").getByRole("textbox").count()).toBe(0);
});

test.skipIf(process.platform === "win32")(
  "demo --web plays in Chinese on a phone, and leaves nothing behind",
  async (t) => {
    const temporary = tempFolder();
    const { spawn } = await testCli(undefined, { env: { TMPDIR: temporary, LANG: "zh_CN.UTF-8" } });
    const demo = spawn(["demo", "--web", "--port", "0"]);
    let printed = "";
    demo.stdout.on("data", (chunk) => (printed += chunk));
    await expect.poll(() => printed).toMatch(/#code=\S+\s/);
    const [link] = printed.match(/http\S+#code=\S+/);
    const page = await open(t, link, { locale: "zh-CN", viewport: { width: 375, height: 700 } });
    await press(page, "把照片单独放进一个文件夹。");
    await press(page, "批准");
    await sees(page, /beach\.jpg\s+cat\.jpg/);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    await press(page, "菜单");
    await page.getByRole("complementary").getByRole("link", { name: "文件", exact: true }).click();
    await follow(page, "photos");
    await sees(page, "cat.jpg");
    demo.kill("SIGINT");
    expect([(await demo).exitCode, readdirSync(temporary)]).toEqual([0, []]);
  },
);
