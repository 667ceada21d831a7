import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attachment, redirect, refOf, serveSite, sharedBrowserAgent } from "./browser.js";

const newThread = sharedBrowserAgent();

test("it logs in, fills a form in a frame, follows a new tab, downloads a file and extracts a table", async (t) => {
  const other = await serveSite({
    "/form": `<form action=/sent><label>姓名 <input name=name></label>
      <select name=city aria-label=City><option>Beijing<option value=hz>杭州</select><button>Send</button></form>`,
    "/sent": "Thanks",
  });
  const site = await serveSite({
    "/": "<form action=/login><input name=user aria-label=User><input name=pw type=password aria-label=Password><button>Log in",
    "/login": redirect("/home", { "set-cookie": "user=mei" }),
    "/home": (request, response) =>
      response.end(`Hello ${request.headers.cookie}<iframe src="http://localhost:${other.port}/form"></iframe>
        <a href=/report target=_blank>Report</a>`),
    "/report": `<nav>Menu</nav><main><h1>Sales</h1><a href=/file>CSV</a>
      <table><tr><th>City<th>Sum<tr><td>杭州<td>1|2</table></main>`,
    "/file": attachment("报表.csv", "a,b"),
  });
  const { browse, workspace, threads, thread } = await newThread(t, { files: { "报表.csv": "mine" } });

  const login = await browse({ action: "navigate", url: site.url });
  await browse({ action: "fill", ref: refOf(login, "User"), text: "mei" });
  const typed = await browse({ action: "fill", selector: "[name=pw]", text: "hunter2" });
  expect(typed.text).toMatch(/"User" \[ref=e1\] = mei\n.*"Password" \[ref=e2\] = ••••/);
  const home = await browse({ action: "click", ref: refOf(login, "Log in") });
  expect(site.requests).toContain("/login?user=mei&pw=hunter2");
  expect(home.text.slice(home.details.snapshotAt)).toMatch(/^Hello user=mei/);
  expect(home.details.url).toBe(`${site.url}/home`);

  await browse({ action: "fill", ref: refOf(home, 'textbox "姓名"'), text: "小梅" });
  await browse({ action: "select", ref: refOf(home, "City"), text: "杭州" });
  expect((await browse({ action: "click", ref: refOf(home, "Send") })).text).toContain("Thanks");
  expect(other.requests).toContain(`/sent?name=${encodeURIComponent("小梅")}&city=hz`);

  const report = await browse({ action: "click", ref: refOf(home, "Report") });
  expect(report.text).toContain("A new tab opened. Now on tab 2.");
  const table = await browse({ action: "extract" });
  expect(table.text).toContain(`# Sales\n\n[CSV](${site.url}/file)\n\n| City | Sum |\n| --- | --- |\n| 杭州 | 1\\|2 |`);
  expect(table.text).not.toContain("Menu");
  expect(table.details.snapshotAt).toBeUndefined();

  const saved = join(workspace, "报表 (1).csv");
  const download = await browse({ action: "click", ref: refOf(report, "CSV") });
  expect(download).toMatchObject({ ok: true, asked: undefined, text: expect.stringContaining(saved) });
  expect(readFileSync(saved, "utf8")).toBe("a,b");
  await threads.undo(thread);
  expect(readdirSync(workspace)).toEqual(["报表.csv"]);
  expect(readFileSync(join(workspace, "报表.csv"), "utf8")).toBe("mine");

  expect((await browse({ action: "tabs", text: 1 })).text).toContain(`Tab 1 (current): ${site.url}/home\nTab 2:`);
  expect((await browse({ action: "tabs", text: "close" })).details.url).toBe(`${site.url}/report`);
});

test("a tab that opens after its click was answered is mentioned, and takes over no later action", async (t) => {
  const site = await serveSite({
    "/": `<button onclick="onhashchange = () => window.open('/late')">Later</button>Main page`,
    "/late": `<script>opener.document.body.append("It has opened")</script>Late page`,
  });
  const { browse } = await newThread(t);
  await browse({ action: "navigate", url: site.url });
  await browse({ action: "click", selector: "button" });
  const later = [
    await browse({ action: "navigate", url: `${site.url}/#now` }),
    await browse({ action: "wait", text: "It has opened" }),
  ];
  async function toldSoFar() {
    later.push(await browse({ action: "snapshot" }));
    return later.map(({ text }) => text).join();
  }
  await expect.poll(toldSoFar, { interval: 500 }).toContain("A page opened tab 2.");
  later.push(await browse({ action: "click", selector: "button" }));
  expect(later.filter(({ text }) => !text.includes("Main page"))).toEqual([]);
  expect((await browse({ action: "tabs", text: 2 })).text).toContain("Late page");
});

test("a table of 5,000 rows comes in bounded parts that leave nothing out", { tags: "slow" }, async (t) => {
  const rows = Array.from({ length: 5000 }, (_, n) => `<tr><td>row ${n}<td><button>Open</button>`);
  const site = await serveSite({
    "/": `<table onclick="document.title=event.target.closest('tr').innerText">${rows.join("")}`,
  });
  const { browse } = await newThread(t);
  const numbers = ({ text }) => [...text.matchAll(/\| row (\d+)/g)].map((match) => Number(match[1]));
  const next = ({ text }) => Number(text.match(/with offset (\d+)/)?.[1]);

  const first = await browse({ action: "navigate", url: site.url });
  expect(first.text.length).toBeLessThan(8500);
  const second = await browse({ action: "snapshot", offset: next(first) });
  expect(numbers(second)[0]).toBe(numbers(first).at(-1) + 1);
  const bottom = await browse({ action: "scroll", text: "bottom" });
  expect(numbers(bottom).at(-1)).toBe(4999);

  const read = [];
  for (let offset = 0; offset >= 0; ) {
    const part = await browse({ action: "extract", offset });
    expect(part.text.length).toBeLessThan(12_500);
    read.push(...numbers(part));
    offset = next(part);
  }
  expect(read).toEqual(rows.map((_, n) => n));
});

test("dialogs are reported, and a confirm is accepted only on request", async (t) => {
  const site = await serveSite({
    "/": `<script>alert("欢迎")</script><button onclick="this.innerText = confirm('Sure?') ? 'Gone' : 'Kept'">Delete</button>`,
  });
  const { browse } = await newThread(t);
  expect((await browse({ action: "navigate", url: site.url })).text).toContain('Dialog (alert): "欢迎"');
  expect((await browse({ action: "click", selector: "button" })).text).toMatch(/"Sure\?"\. Dismissed.*"Kept"/s);
  expect((await browse({ action: "click", selector: "button", accept: true })).text).toMatch(/Accepted.*"Gone"/s);
  expect((await browse({ action: "click", selector: "button" })).text).toContain('"Kept"');
});

test("a ref stays with its row when a list is sorted by swapping text, and a dead ref does nothing", async (t) => {
  const site = await serveSite({
    "/": `<div><span>Ann</span><div><button>Delete</button></div></div><div><span>Bob</span><div><button>Delete</button></div></div>
      <script>
        const [a, b] = document.querySelectorAll("span");
        onkeydown = ({ key }) => key === "s" ? [a.innerText, b.innerText] = [b.innerText, a.innerText] : a.innerText = "Cy";
        onclick = ({ target }) => fetch("/delete?" + target.parentNode.previousSibling.innerText);
      </script>`,
    "/other": "<button>Delete</button><button>Delete</button>",
  });
  const { browse } = await newThread(t);
  const list = await browse({ action: "navigate", url: site.url });
  await browse({ action: "press", text: "s" });
  await browse({ action: "click", ref: refOf(list, "Ann") });
  await browse({ action: "press", text: "r" });
  const dead = await browse({ action: "click", ref: refOf(list, "Bob") });
  expect(dead).toMatchObject({ ok: false, text: expect.stringMatching(/nothing was done.*Cy/s) });
  expect((await browse({ action: "click", selector: "button" })).text).toContain("matches 2 elements");
  await browse({ action: "navigate", url: `${site.url}/other` });
  expect((await browse({ action: "click", ref: refOf(list, "Ann") })).ok).toBe(false);
  expect(site.requests.filter((url) => url.startsWith("/delete"))).toEqual(["/delete?Ann"]);
});

test("an attachment is saved under a safe name, and a late one only by a call that undo covers", async (t) => {
  const site = await serveSite({
    "/file": attachment("../../.envrc", "x"),
    "/": `<p onmouseover="location = '/late'">Here`,
    "/late": attachment("late.txt", "y"),
  });
  const { browse, workspace, threads, thread } = await newThread(t);
  const result = await browse({ action: "navigate", url: `${site.url}/file` });
  const [name] = readdirSync(workspace);
  expect(name).toMatch(/^[^.].*envrc$/);
  expect(result).toMatchObject({ ok: true, text: expect.stringContaining(join(workspace, name)) });

  await browse({ action: "navigate", url: site.url });
  await browse({ action: "hover", selector: "p" });
  expect(readdirSync(workspace)).toEqual([name]);
  expect((await browse({ action: "wait", text: "0.5" })).text).toContain(join(workspace, "late.txt"));
  await threads.undo(thread);
  expect(readdirSync(workspace)).toEqual([name]);
});

test("extract keeps structure, merged cells, frames and shadow DOM, and leaves out what is hidden", async (t) => {
  const { browse } = await newThread(t, {
    files: {
      "文 档.html": `<meta charset=utf-8><h2>Plan</h2><p>One<b> bold </b>word<br>next <i hidden>secret</i></p>
        <ol><li>a<ul><li>b</ul><li>c</ol><pre>if x:\n    y</pre>
        <table><tr><th rowspan=2>A<th colspan=2>B<tr><td>1<td>2</table>
        <div><template shadowrootmode=open>shadow</template></div><iframe srcdoc=framed></iframe>`,
    },
  });
  await browse({ action: "navigate", url: "文 档.html" });
  expect((await browse({ action: "extract" })).text.replace(/.*\n/, "").split("\n\n")).toEqual([
    "## Plan",
    "One **bold** word\nnext",
    "1. a\n   - b\n2. c",
    "```\nif x:\n    y\n```",
    "| A | B | B |\n| --- | --- | --- |\n| A | 1 | 2 |",
    "shadow",
    "framed",
  ]);
  expect((await browse({ action: "get_html", selector: "h2" })).text).toMatch(/\n<h2>Plan<\/h2>$/);
});

test("it hovers, waits and goes back, and undo lists only the actions that could change something", async (t) => {
  const site = await serveSite({
    "/": `<p onmouseover="setTimeout(() => document.body.innerHTML = '<a href=/next>Ready</a>', 600)">Menu`,
    "/next": "Next",
  });
  const { browse, threads, thread } = await newThread(t);
  await browse({ action: "navigate", url: `127.0.0.1:${site.port}` });
  await browse({ action: "hover", selector: "text=Menu" });
  const ready = await browse({ action: "wait", text: "Ready" });
  await browse({ action: "click", ref: refOf(ready, "Ready") });
  expect(JSON.stringify(await threads.undo(thread))).toContain("browser");
  const { images } = await browse({ action: "screenshot" });
  expect(existsSync(images[0])).toBe(true);
  expect(JSON.stringify(await threads.undo(thread))).not.toContain("browser");
  expect((await browse({ action: "back" })).details.url).toBe(`${site.url}/`);
});

test("mistakes come back with what to try", async (t) => {
  const { browse } = await newThread(t, {
    files: { "a.html": "<button disabled>Go</button><script>oops()</script>" },
  });
  for (const [args, advice] of [
    [{ action: "snapshot" }, "Use navigate first"],
    [{ action: "fill", ref: "e1" }, "fill needs text"],
    [{ action: "navigate", url: "a.htm" }, "Did you mean"],
    [{ action: "navigate", url: "a.html#top" }, "Script error: oops is not defined"],
    [{ action: "press", text: "hello" }, "Use fill for text"],
    [{ action: "click", selector: "button" }, "element is not enabled"],
    [{ action: "screenshot", path: "a.html" }, "end its path in .png"],
  ] as const) {
    expect((await browse(args)).text).toContain(advice);
  }
});

test("cancel stops a page that never arrives, and the tab works on", async (t) => {
  const stop = new AbortController();
  let hungUp = false;
  const site = await serveSite({
    "/": "Fine",
    "/never": (_request, response) => {
      response.on("close", () => {
        hungUp = true;
      });
      stop.abort();
    },
  });
  const { browse } = await newThread(t);
  await browse({ action: "navigate", url: site.url });
  const { status } = await browse({ action: "navigate", url: `${site.url}/never` }, { signal: stop.signal });
  expect(status).toBe("cancelled");
  await expect.poll(() => hungUp).toBe(true);
  expect((await browse({ action: "snapshot" })).text).toContain("Fine");
});
