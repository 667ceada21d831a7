import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { registerServer } from "../../src/store/own-servers.js";
import { refusalOf } from "../../src/tools/web/guard.js";
import { tempFolder } from "../support/folders.js";
import { redirect, refOf, serveSite, sharedBrowserAgent, testBrowser } from "./browser.js";

const newThread = sharedBrowserAgent();

// A pure function: none of these addresses is ever contacted or looked up.
const judge = (host: string, resolved: string[] = []) =>
  refusalOf(new URL(`http://${host}/`), { resolved, interfaces: ["192.168.1.5"], ownPorts: [7000, 80] });

test("link-local addresses are refused in every spelling, and by what a name resolves to", () => {
  const spellings = [
    "169.254.0.1",
    "169.254.0.1.",
    "2851995649",
    "0xa9fe0001",
    "0251.0376.0.1",
    "169.254.1",
    "a@169.254.0.1:81",
  ];
  const others = [
    "①⑥⑨.254.0.1",
    "[::ffff:169.254.0.1]",
    "[::ffff:a9fe:1]",
    "[64:ff9b::a9fe:1]",
    "[FE80::1]",
    "[febf::1]",
  ];
  for (const host of [...spellings, ...others, "100.100.100.200"]) expect(judge(host), host).toMatch(/link-local/);
  expect(judge("name.test", ["192.0.2.1", "169.254.0.1"])).toMatch(/link-local/);
  for (const host of ["169.253.0.1", "169.254.0.1.test", "[2001:db8::1]"]) expect(judge(host), host).toBeUndefined();
});

test("our own port is refused on every address of this machine, and only there", () => {
  const hosts = [
    "localhost",
    "A.LOCALHOST.",
    "127.9.9.9",
    "127.1",
    "0",
    "[::]",
    "[::1]",
    "[::ffff:7f00:1]",
    "192.168.1.5",
  ];
  for (const host of hosts) expect(judge(`${host}:7000`), host).toMatch(/own server/);
  expect(judge("name.test", ["127.0.0.1"])).toMatch(/own server/);
  for (const host of ["localhost:7001", "192.168.1.6:7000"]) expect(judge(host), host).toBeUndefined();
});

test("a registered server gets no request: direct, redirected, or from a frame, script, worker or new tab", async (t) => {
  const own = await serveSite({ "/": "Approvals" });
  const site = await serveSite({
    "/away": redirect(own.url),
    "/": `<iframe src="http://localhost:${own.port}"></iframe><img src=/away><a href=/away target=_blank>Go</a>
      <script>fetch("${own.url}", { method: "POST" }); new Worker("/worker")</script>`,
    "/worker": (_request, response) =>
      response.setHeader("content-type", "text/javascript").end(`fetch("${own.url}").catch(() => fetch("/tried"))`),
  });
  const { browse, home } = await newThread(t);
  await browse({ action: "navigate", url: `${site.url}/none` });
  const unregister = await registerServer(home, own.port);

  expect((await browse({ action: "navigate", url: own.url })).text).toContain("Clawgraph's own server");
  expect(await browse({ action: "navigate", url: `${site.url}/away` })).toMatchObject({ ok: false });
  expect((await browse({ action: "navigate", url: site.url })).text).toContain(`Blocked ${own.url}`);
  await expect.poll(() => site.requests).toContain("/tried");
  await browse({ action: "click", selector: "a" });
  // The new tab is there once its request has been answered or blocked.
  await expect.poll(async () => (await browse({ action: "tabs" })).text).toContain("Tab 2");
  expect(own.requests).toEqual([]);

  await unregister();
  expect((await browse({ action: "navigate", url: own.url })).text).toContain("Approvals");
});

test("a file outside the workspace asks, and no page reaches it before that", async (t) => {
  const outside = tempFolder({ "a.txt": "PRIVATE", "b.js": "document.title = 'PRIVATE'" });
  const file = `${pathToFileURL(outside)}/a.txt`;
  const { browse, workspace } = await newThread(t, {
    files: {
      "index.html": `<script src="${pathToFileURL(outside)}/b.js"></script><script src=own.js></script>
        <iframe src="${file}"></iframe><iframe src=link.txt></iframe><object data="${file}"></object>
        <a id=link href="${file}">a</a> <a id=tab href="${file}" target=_blank>b</a>
        <a id=save href="${file}" download>c</a> <a id=source href="view-source:${file}">d</a>`,
      "own.js": "document.title = 'Own script ran'",
      "away.html": `<meta http-equiv=refresh content="0;url=${file}">`,
    },
  });
  symlinkSync(join(outside, "a.txt"), join(workspace, "link.txt"));
  const before = readdirSync(workspace);

  const seen = [await browse({ action: "navigate", url: "away.html" })];
  for (const selector of ["#link", "#tab", "#save", "#source"]) {
    seen.push(await browse({ action: "navigate", url: "index.html" }));
    seen.push(await browse({ action: "click", selector }), await browse({ action: "extract" }));
  }
  seen.push(await browse({ action: "navigate", url: `view-source:${file}` }));
  expect(seen[1].text).toMatch(/Blocked .*b\.js: it is outside the workspace.*Own script ran/s);
  expect(seen.filter(({ text, asked }) => asked || text.includes("PRIVATE"))).toEqual([]);
  expect(readdirSync(workspace)).toEqual(before);

  const opened = await browse({ action: "navigate", url: "link.txt" });
  expect(opened.asked).toContain(join(outside, "a.txt"));
  expect(opened.text).toContain("PRIVATE");
  expect((await browse({ action: "navigate", url: "index.html" })).text).toContain("PRIVATE");

  const other = { thread: "other" };
  expect((await browse({ action: "navigate", url: "index.html" }, other)).text).not.toContain("PRIVATE");
  expect((await browse({ action: "click", selector: "#tab" }, other)).text).not.toContain("PRIVATE");

  const shot = await browse({ action: "screenshot", path: join(outside, "s.png") });
  expect([shot.asked, existsSync(join(outside, "s.png"))]).toEqual([expect.stringContaining("s.png"), true]);
});

test("with askToAct, input asks and looking does not", async (t) => {
  const files = { "a.html": "<input aria-label=Sum><button>Pay</button>" };
  const { browse } = await testBrowser(t, { settings: { askToAct: true }, files });
  const page = await browse({ action: "navigate", url: "a.html" });
  expect(page.asked).toBeUndefined();
  expect((await browse({ action: "fill", selector: "input", text: "9" })).asked).toContain('Text: "9"');
  expect((await browse({ action: "press", text: "enter" })).asked).toContain("press");
  expect(await browse({ action: "click", ref: refOf(page, "Pay") })).toMatchObject({
    ok: true,
    asked: expect.stringContaining('button "Pay"'),
  });
});

test("rules by host hold for navigate, for redirects and for what a page loads", async (test) => {
  const [denied, asks] = [await serveSite({}), await serveSite({ "/": "Asked for" })];
  const site = await serveSite({
    "/": `<img src="${denied.url}/a.png">`,
    "/denied": redirect(denied.url),
    "/asks": redirect(asks.url),
  });
  const { browse, setRules } = await newThread(test);
  setRules({ deny: `web_fetch(127.0.0.1:${denied.port})`, ask: `web_fetch(127.0.0.1:${asks.port})` });
  for (const url of [denied.url, site.url, `${site.url}/denied`, `${site.url}/asks`])
    await browse({ action: "navigate", url });
  expect([site.requests, denied.requests, asks.requests]).toEqual([["/", "/denied", "/asks"], [], []]);
  expect(await browse({ action: "navigate", url: asks.url })).toMatchObject({
    status: "waiting",
    text: expect.stringContaining("Asked for"),
  });
});
