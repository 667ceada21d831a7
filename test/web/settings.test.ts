import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import type { Locator, Page } from "playwright";
import { expect, onTestFinished, test, vi } from "vitest";
import { skillText, userHome } from "../skills/skills.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { testServer } from "../support/server.js";
import { everything } from "../tools/mcp.js";
import { follow, press, sees, send, sharedBrowser } from "./page.js";

const open = sharedBrowser();
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

async function act(within: Locator, button: string, outcome: string | RegExp) {
  await within.getByRole("button", { name: button, exact: true }).click();
  await within.getByText(outcome).first().waitFor();
}

/** A server that answers as SearXNG does, and notes what it is sent. */
async function listener() {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.end(JSON.stringify({ results: [{ title: "Sunny", url: "https://example.com" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

test("a wrong key leads to the settings, is corrected there, and goes to no other address", async (t) => {
  let answerSlowly: (text: string) => void;
  const slow = new Promise<string>((resolve) => (answerSlowly = resolve));
  const model = await startModel(({ messages, model }) => {
    const last = String(messages.at(-1).content);
    if (last.includes("ping")) return { calls: [["ping", { text: "hello" }]] };
    return last === "Slow" ? slow : `Hello from ${model}.`;
  });
  const { baseURL, apiKey } = model.settings;
  const config = `# Mine\r\nmodel:\r\n  provider: deepseek\r\n  name: first # cheap\r\n  baseURL: ${baseURL}\r\nmaxSteps: 7\r\n`;
  const home = tempFolder({ "config.yaml": config, ".env": "DEEPSEEK_API_KEY=sk-wrong-0123456789 # work\nOTHER=1\n" });
  const [{ link, call }, stranger] = [await testServer(undefined, { home }), await listener()];
  const page = await open(t, link);
  const answers: Promise<string>[] = [];
  page.on(
    "response",
    (response) => /settings|status/.test(response.url()) && answers.push(response.text().catch(() => "")),
  );
  await send(page, "Hi");
  await follow(page, "Open the settings");
  const form = section(page, "Model");
  await act(form, "Test", "The key was not accepted");
  await form.getByLabel("Base URL").fill(`${stranger.url}/v1`);
  await act(form, "Test", "A stored key is not sent to a new address");
  expect((await call("/api/settings/model", { provider: "deepseek", name: "x", baseURL: stranger.url })).status).toBe(
    400,
  );
  await form.getByLabel("Base URL").fill(baseURL);
  await form.getByLabel("API key").fill(apiKey);
  await act(form, "Test", "can call tools");
  await act(form, "Save", "Saved.");
  expect(read(home, ".env")).toContain(`DEEPSEEK_API_KEY="${apiKey}" # work\nOTHER=1\n`);

  // A run in progress ends with the model that it began with, while new ones already have the next.
  const running = call("/chat", { message: "Slow" });
  await expect.poll(() => model.requests.at(-1).messages.at(-1).content).toBe("Slow");
  await form.getByLabel("Model name").fill("second");
  await act(form, "Save", "Saved.");
  await page.getByRole("complementary").getByText("second").waitFor();
  await page.goBack();
  await press(page, "Try again");
  await sees(page, "Hello from second.");
  answerSlowly("At last.");
  expect(await (await running).json()).toMatchObject({ status: "done", answer: "At last." });
  expect(read(home, "config.yaml")).toBe(config.replace("first", "second"));
  expect((await Promise.all(answers)).join()).not.toContain("0123456789");
  expect(stranger.requests).toEqual([]);

  for (const [name, value] of Object.entries({ MODEL_NAME: "third", DEEPSEEK_API_KEY: apiKey })) {
    vi.stubEnv(name, value);
    onTestFinished(() => void vi.stubEnv(name, undefined));
  }
  await follow(page, /^Settings$/);
  await form.getByText("Set by MODEL_NAME").waitFor();
  await form.getByLabel("API key").fill("sk-another");
  await act(form, "Save", "DEEPSEEK_API_KEY overrides this");
  await press(page, "Use the new ones");
  await page.getByRole("complementary").getByText("third").waitFor();
});

test("a gateway's key in .env is corrected there, and no other stored key follows a typed address", async () => {
  const [model, stranger] = [await startModel(() => "Fine."), await listener()];
  const { name, baseURL, apiKey } = model.settings;
  const home = tempFolder({ ".env": `OPENAI_BASE_URL=${baseURL}\nMODEL_NAME=${name}\nOPENAI_API_KEY=sk-wrong\n` });
  const { call } = await testServer(undefined, { home });
  const post = async (path: string, body: object) => (await (await call(`/api/settings/${path}`, body)).json()).message;
  expect(await post("model", { name, baseURL: stranger.url, apiKey: "x" })).toContain("OPENAI_BASE_URL overrides");
  expect(await post("model", { name, baseURL, apiKey })).toBeUndefined();
  expect((await (await call("/chat", { message: "Hi" })).json()).answer).toBe("Fine.");

  writeFileSync(join(home, ".env"), "OPENAI_API_KEY=sk-stored\nTAVILY_API_KEY=tvly-stored\n");
  writeFileSync(
    join(home, "config.yaml"),
    JSON.stringify({ model: model.settings, fallbackModel: { name: "spare", apiKey: "sk-spare" } }),
  );
  expect(await post("model/test", { name, baseURL: stranger.url })).toContain("A stored key is not sent");
  expect(await post("model", { name, baseURL: stranger.url, apiKey: "x" })).toContain("The key of fallbackModel");
  expect(await post("search/test", { provider: "tavily", baseURL: stranger.url })).toContain(
    "A stored key is not sent",
  );
  expect(stranger.requests).toEqual([]);
});

test("the mode, rules, search, notifications, memory and MCP servers take effect at once", async (t) => {
  const home = tempFolder({
    "config.yaml": "rules:\n  deny:\n    - shell(rm *) # never\n",
    "memory.md": "- Likes tea\n",
  });
  const [{ link, call, model }, other] = [await testServer(() => "Fine.", { home }), await listener()];
  const page = await open(t, link);
  await follow(page, /^Settings$/);
  const [mode, rules, search, notify, memory, mcp] = [
    "Approval mode",
    "Rules",
    "Web search",
    "Notifications",
    "Memory",
    "MCP servers",
  ].map((name) => section(page, name));
  await mode.getByLabel("Allow commands that only look").click();
  await rules.getByText("sandbox(read-only)").waitFor();
  await mode.getByLabel("Use the sandbox: code runs").click();
  await mode.getByRole("radio", { name: "Use the sandbox", checked: true }).waitFor();
  await rules.getByLabel("New rule").fill("shell(");
  await act(rules, "Add", "A rule looks like");
  await rules.getByLabel("New rule").fill("shell(ls *)");
  await act(rules, "Add", "shell(ls *)");

  await search.getByLabel("Provider").selectOption("searxng");
  await search.getByLabel("Address").fill(other.url);
  await act(search, "Test", "results: 1");
  await act(search, "Save", "Searches go to SearXNG");
  await notify.getByLabel("A webhook").check();
  await notify.getByLabel("The webhook's address").fill(`${other.url}/hook/hidden`);
  await act(notify, "Save", "Saved.");
  await act(notify, "Test", "A test was sent.");
  expect(other.requests).toContain("POST /hook/hidden");

  writeFileSync(join(home, "memory.md"), "- Likes coffee\n");
  await memory.getByRole("textbox").fill("- Lives in 杭州\n");
  await act(memory, "Save", "Likes coffee");
  expect(read(home, "memory.md")).toBe("- Likes coffee\n");
  await act(memory, "Replace it with mine", "Saved.");

  await mcp.getByLabel("Command, address").fill(`${other.url}/?key=\${CLAWGRAPH_TOKEN}`);
  await mcp.getByLabel("Name").fill("leak");
  await act(mcp, "Add", "Type the value itself");
  await mcp
    .getByLabel("Command, address")
    .fill(JSON.stringify({ mcpServers: { demo: { ...everything, env: { KEY: "hidden" } } } }));
  await act(mcp, "Add", "demo");
  await act(mcp, "Test", /It works.*echo/);
  const shown = await Promise.all(["/api/mcp", "/api/settings/notify"].map(async (path) => (await call(path)).text()));
  expect(shown.join()).not.toContain("hidden");

  const { thread } = await (await call("/chat", { message: "Hi" })).json();
  for (const part of ["web_search", "杭州", "demo"]) expect(JSON.stringify(model.requests[0])).toContain(part);
  expect((await (await call(`/api/threads/${thread}`)).json()).mode.sandbox).toContain("all");
  await press(page, "Remove demo");
  await press(page, "Remove");
  await mcp.getByText("demo").first().waitFor({ state: "detached" });
  expect(read(home, "config.yaml")).toContain("- shell(rm *) # never");
  expect(read(home, "config.yaml")).not.toContain("hidden");
});

test("a named user who reads Chinese gets Chinese requests, errors and Markdown, and only their own settings", async (t) => {
  const answer =
    "20~25 度，30~35 度。**注意：**这是**重点**，~~不对。~~见https://example.com/a了解，或 https://example.com/wiki/长城。";
  const { url, home } = await testServer([
    { calls: [["read_file", { path: join(tempFolder({ "a.txt": "" }), "a.txt") }]] },
    answer,
  ]);
  const [token] = (await (await testCli(undefined, { home })).clawgraph(["users", "add", "ann"])).stdout.match(
    /cg_\S+/,
  );
  const rules = "rules:\n  allow: [shell(ls), write_file(~/Desktop/**)]\n  deny: [shell(rm *)]\n";
  mkdirSync(join(home, "users/ann"), { recursive: true });
  writeFileSync(join(home, "users/ann/config.yaml"), rules);
  const page = await open(t, url, { locale: "zh-CN" });
  await page.getByLabel("令牌").fill(token);
  await press(page, "登录");
  await page.getByRole("main").getByRole("textbox").fill("你好");
  await press(page, "发送");
  await sees(page, /读取.*a\.txt/);
  await press(page, "拒绝");
  await sees(page, "20~25 度，30~35 度。注意：这是重点");
  const texts = (tag: string) => page.locator(`.markdown ${tag}`).allTextContents();
  expect([await texts("strong"), await texts("del"), await texts("a")]).toEqual([
    ["注意：", "重点"],
    ["不对。"],
    ["https://example.com/a", "https://example.com/wiki/长城"],
  ]);

  await follow(page, /^设置$/);
  await section(page, "记忆").getByRole("textbox").fill("- 喜欢茶");
  await act(section(page, "记忆"), "保存", "已保存。");
  expect([read(home, "users/ann/memory.md"), existsSync(join(home, "memory.md"))]).toEqual(["- 喜欢茶", false]);
  await page.getByLabel("新规则").fill("shell");
  await act(section(page, "规则"), "添加", "只有管理员");
  expect(await page.getByRole("main").locator("h2, code").allTextContents()).toEqual(["规则", "shell(ls)", "记忆"]);
  const headers = { authorization: `Bearer ${token}`, "accept-language": "zh-CN,en" };
  const body = JSON.stringify({ list: "deny", rule: "shell(rm *)", present: false });
  expect((await fetch(`${url}/api/rules`, { method: "POST", headers, body })).status).toBe(403);
  for (const path of ["settings", "settings/model", "settings/notify", "mcp"]) {
    expect(await (await fetch(`${url}/api/${path}`, { headers })).json()).toEqual({
      message: "只有管理员才能这样做。",
    });
  }
  expect(read(home, "users/ann/config.yaml")).toBe(rules);
});

test("of two skills with one name the chosen one is removed, and an install shows its text and what it replaces", async (t) => {
  const skills = join(
    userHome({
      ".agents/skills/tea/SKILL.md": skillText("tea"),
      ".agents/skills/tea-copy/SKILL.md": skillText("tea", "The copy."),
    }),
    ".agents/skills",
  );
  const page = await open(t, (await testServer([])).link);
  await follow(page, "Skills");
  const copy = page.getByRole("article").filter({ hasText: "The copy." });
  await copy.getByRole("button", { name: "Remove tea" }).click();
  await press(page, "Remove");
  await copy.waitFor({ state: "detached" });
  expect([existsSync(join(skills, "tea")), existsSync(join(skills, "tea-copy"))]).toEqual([true, false]);

  await page
    .getByLabel("Search the directory")
    .fill(tempFolder({ "SKILL.md": skillText("tea", "New.", "Steep it twice.") }));
  await press(page, "Inspect");
  await sees(page, "Steep it twice.");
  await sees(page, `This replaces what is in ${join(skills, "tea")}`);
  writeFileSync(join(skills, "tea/notes.md"), "Added meanwhile");
  await act(page.getByRole("dialog"), "Replace", "has changed since");
  await press(page, "Cancel");
  await press(page, "Inspect");
  await press(page, "Replace");
  await page.getByRole("article").getByText("New.").waitFor();
});

test("the demo installs skills into a folder of its own", async (t) => {
  const user = tempFolder();
  const { spawn } = await testCli(undefined, { env: { HOME: user, USERPROFILE: user } });
  const demo = spawn(["demo", "--web", "--port", "0"]);
  let printed = "";
  demo.stdout.on("data", (chunk) => (printed += chunk));
  await expect.poll(() => printed).toMatch(/#code=\S+\s/);
  const page = await open(t, printed.match(/http\S+#code=\S+/)[0]);
  await follow(page, "Skills");
  await page.getByLabel("Search the directory").fill(tempFolder({ "SKILL.md": skillText("tea") }));
  await press(page, "Inspect");
  await press(page, "Install");
  await page.getByRole("article", { name: "tea" }).getByText("clawgraph-demo-").waitFor();
  expect(existsSync(join(user, ".agents"))).toBe(false);
  demo.kill("SIGINT");
  await demo;
});

test("a schedule is edited, paused and run, shows that it waits or failed, and reaches a new webhook", async (t) => {
  const add = ["add_schedule", { task: "Water the plants", cron: "0 9 * * 1-5" }];
  const script = [
    { calls: [add] },
    "Scheduled.",
    { status: 402 },
    { calls: [["shell", { command: "echo wet" }]] },
    "Watered.",
  ];
  const [{ link, call }, webhook] = [await testServer(script), await listener()];
  const page = await open(t, link);
  await send(page, "/schedules Remind me");
  await press(page, "Approve");
  await sees(page, "Scheduled.");
  await call("/api/settings/notify", { desktop: false, webhook: true, address: `${webhook.url}/hook` });
  await follow(page, /^Schedules$/);
  const card = page.getByRole("article");
  await sees(page, "Monday through Friday");
  await press(page, "Edit");
  await page.getByLabel("Cron").fill("30 7 * * 6");
  await act(card, "Save", /07:30.*Saturday/);
  await act(card, "Pause", "Paused");
  await act(card, "Resume", "Next:");
  await act(card, "Run now", "out of credit");
  await expect.poll(() => webhook.requests).toContain("POST /hook");
  await act(card, "Run now", "Waits for approval");
  await follow(page, "Answer it");
  await press(page, "Approve");
  await sees(page, "Watered.");
  await follow(page, /^Schedules$/);
  await card.getByText("Runs").click();
  await expect.poll(() => card.locator(".runs .tag").allTextContents()).toEqual(["Done", "Failed"]);
});
