import { existsSync, linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright";
import { expect, test, vi } from "vitest";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { gate } from "../support/gate.js";
import { pdf, text } from "../support/pdf.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { follow, press, sees, send, sharedBrowser, textFile } from "./page.js";

const open = sharedBrowser();

const fixture = (name: string) => readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const write = (path: string, content: string): [string, object] => ["write_file", { path, content }];

async function enterName(page: Page, name: string) {
  await page.getByRole("dialog").getByLabel("Name", { exact: true }).fill(name);
  await page.keyboard.press("Enter");
}

test("documents and a CSV in GBK are previewed, and a preview that failed is tried again", async (t) => {
  const gbk = Buffer.from(`d0d5c3fb3bb1b8d7a20d0a${"d5c5c8fd3b22322a332a343b20782222792222220d0a".repeat(150)}`, "hex");
  const workspace = tempFolder({
    "名单.CSV": gbk,
    "a.pdf": pdf([text("第一页"), text("Second")]),
    "b.docx": fixture("python-docx.docx"),
    "c.xlsx": fixture("openpyxl.xlsx"),
    "d.pptx": fixture("python-pptx.pptx"),
    "locked.xlsx": fixture("encrypted.xlsx"),
  });
  const page = await open(t, (await testServer([], { workspace })).link);
  await follow(page, /^Files$/);
  await page.route("**/api/file?*", (route) => route.abort(), { times: 1 });
  await follow(page, "名单.CSV");
  await press(page, "Try again");
  await sees(page, "100 of 150 rows");
  expect(await page.locator("tr:first-child > *").allTextContents()).toEqual(["姓名", "备注", "张三", '2*3*4; x"y"']);
  await page.getByLabel("Encoding").selectOption("Windows-1252");
  await page.getByRole("columnheader", { name: "ÐÕÃû" }).waitFor();

  await follow(page, "a.pdf");
  await press(page, "Next");
  await expect.poll(() => page.getByAltText("Page 2").evaluate((image) => image.naturalHeight)).toBe(1800);
  await press(page, "Text");
  await sees(page, "第一页");
  for (const [name, role, words] of [
    ["b.docx", "cell", "龙井"],
    ["c.xlsx", "cell", "甲|乙 丙"],
    ["d.pptx", "heading", "Slide 2: 结论"],
  ] as const) {
    await follow(page, name);
    await page.getByRole(role, { name: words }).waitFor();
  }
  await follow(page, "locked.xlsx");
  await sees(page, "No preview: it is encrypted");
});

test("a page in Chinese gets a preview's notes and a request in Chinese, from a server in English", async (t) => {
  const workspace = tempFolder({ "c.xlsx": fixture("openpyxl.xlsx") });
  const { link } = await testServer([{ calls: [["shell", { command: "rm c.xlsx" }]] }], { workspace });
  const page = await open(t, link, { locale: "zh-CN" });
  await page.getByRole("main").getByRole("textbox").fill("删掉它");
  await press(page, "发送");
  await sees(page, "它可以访问你的所有文件和网络。");
  await follow(page, /^文件$/);
  await follow(page, "c.xlsx");
  await sees(page, "工作表：底稿（已隐藏）");
  expect(await page.getByRole("region", { name: "c.xlsx" }).innerText()).not.toMatch(/Row|Formulas|Comment|merged/);
});

// Elsewhere the trash is the system's own, which a test must not fill.
test.skipIf(process.platform !== "linux")(
  "files are renamed, deleted and uploaded without loss, among 10,000, and the list follows a turn",
  async (t) => {
    const data = tempFolder();
    vi.stubEnv("XDG_DATA_HOME", data);
    const workspace = tempFolder({ "a.txt": "A", "b.txt": "B", "many/0.txt": "" });
    for (let n = 1; n < 10_000; n++) linkSync(join(workspace, "many/0.txt"), join(workspace, `many/${n}.txt`));
    const { link, home, call } = await testServer([{ calls: [write("made.txt", "new")] }, "Made."], { workspace });
    const page = await open(t, link);
    await follow(page, /^Files$/);
    await press(page, "Rename a.txt");
    await enterName(page, "b.txt");
    await sees(page, "There is already something named b.txt.");
    await enterName(page, "../a.txt");
    await sees(page, "A name has 1 to 255 bytes");

    // As a running call does.
    const store = await storeOf(home);
    const release = await store.snapshots.lock({ folders: [workspace], paths: [] }, "call", {});
    await enterName(page, "甲.txt");
    await expect.poll(() => store.locks.holders(["files"])).toEqual(["call", "files"]);
    expect(existsSync(join(workspace, "a.txt"))).toBe(true);
    await release();
    await sees(page, "Renamed a.txt to 甲.txt.");
    expect([read(workspace, "甲.txt"), read(workspace, "b.txt")]).toEqual(["A", "B"]);

    await press(page, "Delete b.txt");
    await press(page, "Delete");
    await sees(page, "Moved b.txt to the trash.");
    expect(read(data, "Trash/files/b.txt")).toBe("B");
    await press(page, "New folder");
    await enterName(page, "发票");
    await page.getByRole("link", { name: "发票" }).waitFor();

    const slow = gate();
    await page.route("**/api/file?*", (route) => slow.opened.then(() => route.continue()), { times: 1 });
    for (const name of ["one.txt", "two.txt"]) await page.locator("[type=file]").setInputFiles(textFile(name, name));
    await sees(page, "2 to go");
    slow.open();
    await page.getByRole("link", { name: "two.txt" }).waitFor();
    await call("/chat", { message: "Make a file" });
    await page.getByRole("link", { name: "made.txt" }).waitFor();
    expect(readdirSync(workspace).sort()).toEqual(["made.txt", "many", "one.txt", "two.txt", "发票", "甲.txt"]);
    // As another tab does.
    await call("/api/files/rename", { path: "one.txt", name: "1.txt" });
    await page.getByRole("link", { name: "1.txt" }).waitFor();

    await follow(page, "many");
    await page.getByLabel("Find among 10,000").fill("9999.TXT");
    await page.getByRole("link", { name: "9999.txt" }).waitFor();
  },
);

test.skipIf(process.platform === "win32")(
  "a named user changes only their own files, and what they delete goes to the kept folder",
  async () => {
    const data = tempFolder();
    vi.stubEnv("XDG_DATA_HOME", data);
    const { home, workspace, call } = await testServer([], { workspace: tempFolder({ "secret.txt": "S" }) });
    const { stdout } = await (await testCli(undefined, { home })).clawgraph(["users", "add", "ann"]);
    const headers = { authorization: `Bearer ${stdout.match(/cg_\S+/)[0]}` };
    const own = (await (await call("/api/status", undefined, { headers })).json()).workspace;
    const post = (action: string, body: object) => call(`/api/files/${action}`, body, { headers });
    await call("/api/file?path=x/skills/a.md", undefined, { method: "PUT", body: "mine", headers });
    symlinkSync(workspace, join(own, "link"));
    const { thread } = await (await call("/api/threads", {})).json();

    const refused = await Promise.all([
      post("delete", { path: join(workspace, "secret.txt") }),
      post("delete", { path: "link/secret.txt" }),
      post("delete", { path: "." }),
      post("rename", { path: "x", name: ".git" }),
      post("rename", { path: "x", name: ".agents" }),
      post("folder", { path: "link", name: "new" }),
      post("delete", { thread, path: "secret.txt" }),
      post("delete", { path: "absent" }),
    ]);
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403, 403, 404, 404]);
    await post("delete", { path: "link" });
    const { kept } = await (await post("delete", { path: "x" })).json();
    expect([kept.startsWith(join(home, "kept")), read(kept, "skills/a.md")]).toEqual([true, "mine"]);
    expect([readdirSync(own), readdirSync(data), readdirSync(workspace)]).toEqual([[], [], ["secret.txt"]]);
  },
);

test("a file's change is found among hundreds of steps, the preview follows the thread, and kept copies are found again", async (t) => {
  const steps = Array.from({ length: 100 }, (_, n) => ({
    calls: [write(n % 90 === 3 ? "预算.txt" : `${n}.txt`, `v${n}`)],
  }));
  const turns = [0, 20, 40, 60, 80].flatMap((start) => [...steps.slice(start, start + 20), "Done."]);
  const { link, workspace, call } = await testServer([...turns, { calls: [write("late.txt", "late")] }, "Late."]);
  const chat = (message: string) => call("/chat", { message, thread: "long" });
  for (let turn = 0; turn < 5; turn++) await chat("Write them");
  const history = await (await call("/api/threads/long/history")).json();
  expect(history.length).toBeGreaterThan(200);

  const page = await open(t, link);
  await follow(page, "Write them");
  await follow(page, "Timeline");
  const rows = page.locator(".tree button");
  await expect.poll(() => rows.count()).toBe(80);
  await press(page, "Show earlier");
  await expect.poll(() => rows.count()).toBe(Math.min(240, history.length));

  await page.route("**/rewind", (route) => route.abort());
  await rows.last().click();
  await page.getByRole("button", { name: "Try again" }).waitFor();
  await page.unroute("**/rewind");
  await press(page, "Try again");
  await sees(page, "No file goes back");
  await chat("One more");
  await sees(page, "1 file goes back");

  await page.getByLabel("Find when a file changed").fill("预算.TXT");
  await expect.poll(() => rows.count()).toBe(4);
  writeFileSync(join(workspace, "late.txt"), "mine");
  await rows.nth(2).click();
  await page.getByRole("checkbox").check();
  await sees(page, "Copies will be kept of");
  await press(page, "Rewind to here");
  await sees(page, "went back");
  expect([read(workspace, "预算.txt"), existsSync(join(workspace, "late.txt"))]).toEqual(["v3", false]);

  await page.reload();
  await page.getByRole("button", { name: "copies kept" }).click();
  const line = await page.getByText(/^late\.txt → /).textContent();
  expect(read(line.split(" → ")[1])).toBe("mine");
});

test("on a phone, a dozen abandoned branches leave the timeline its text", async (t) => {
  const { link, call } = await testServer(Array(12).fill("Hello."));
  const page = await open(t, link, { viewport: { width: 375, height: 700 } });
  await send(page, "Hi");
  await sees(page, "Hello.");
  const [{ thread }] = await (await call("/api/threads")).json();
  const { checkpoint } = (await (await call(`/api/threads/${thread}/history`)).json()).at(-1);
  const rewinds = async () => (await call(`/api/threads/${thread}/rewind`, { checkpoint })).status;
  for (let branch = 0; branch < 12; branch++) await expect.poll(rewinds).toBe(200);
  await follow(page, "Timeline");
  await page.locator(".tree button.left").nth(12).waitFor();
  expect((await page.locator(".tree > svg").boundingBox()).width).toBeLessThan(375 / 5);
});
