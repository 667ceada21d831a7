import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AIMessage, ToolMessage } from "@langchain/core/messages";
import { expect, test } from "vitest";
import { parseRules } from "../../src/config/rules.js";
import { applyCuts } from "../../src/hooks/context/cuts.js";
import { findBrowser } from "../../src/platform/browser.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { storeOf } from "../support/store.js";
import { browserHome, refOf, serveSite, sharedBrowserAgent, testBrowser } from "../tools/browser.js";

const newThread = sharedBrowserAgent();
const paid = ({ requests }) => requests.filter((url) => url.startsWith("/paid"));

test("paying asks by ref, point, selector, Enter or Space and in a frame, with the site, button and amount", async (t) => {
  const bank = await serveSite({ "/": `<p>应付金额：￥1,299.00</p><div onclick="fetch('/paid')">确认 支付</div>` });
  const site = await serveSite({
    "/": `<button style="position:fixed;left:0;top:0;height:40px" onclick="fetch('/paid')"><b>Place order</b></button>
      <p style="margin-top:60px">Subtotal $40.00, Total (2 items): $42.50</p><input aria-label=Search><a href=# onclick="confirm('Charge $7?') && fetch('/paid')">Extra</a>
      <form onsubmit="fetch('/paid'); return false"><input aria-label="Card number"><input aria-label=Holder><button>Go on</button></form>
      <iframe src="http://localhost:${bank.port}"></iframe>`,
  });
  const { browse } = await newThread(t, { skill: true });
  const page = await browse({ action: "navigate", url: site.url });
  const [order, holder, host] = [refOf(page, "Place order"), refOf(page, "Holder"), new URL(site.url).host];
  for (const [args, button, amount] of [
    [{ action: "click", ref: order }, "Place order", "$42.50"],
    [{ action: "click", x: 30, y: 20 }, "Place order", "$42.50"],
    [{ action: "click", selector: "b" }, "Place order", "$42.50"],
    [{ action: "press", ref: order, text: "space" }, "Place order", "$42.50"],
    [{ action: "click", ref: refOf(page, "Go on") }, "Go on", "$42.50"],
    [{ action: "press", ref: holder, text: "Enter" }, "Go on", "$42.50"],
    [{ action: "type", ref: holder, text: "Li\n" }, "Go on", "$42.50"],
    [{ action: "click", ref: refOf(page, "确认") }, "确认 支付", "￥1,299.00"],
  ] as const) {
    const { asked } = await browse(args, { approve: false });
    expect(asked, JSON.stringify(args)).toContain(
      `Pay on ${host}, with the button "${button}"\nAmount, as the page gives it: ${amount}`,
    );
    expect(asked).toMatch(/cannot be undone\.$/);
  }
  const search = refOf(page, "Search");
  expect(await browse({ action: "press", ref: search, text: "Enter" })).toMatchObject({ ok: true, asked: undefined });
  expect((await browse({ action: "press", ref: search, text: "Tab Tab Enter" })).text).toContain("was not approved");
  const extra = { action: "click", ref: refOf(page, "Extra"), accept: true };
  expect((await browse(extra)).text).toContain("Dismissed");
  expect([paid(site), paid(bank)]).toEqual([[], []]);

  expect((await browse(extra)).asked).toContain("$7");
  await browse({ action: "press", ref: search, text: "Tab Tab" });
  expect((await browse({ action: "press", text: "Enter" })).asked).toContain("Go on");
  expect((await browse({ action: "click", ref: order })).summary).toBe(`click 'Place order' on ${host}`);
  expect(paid(site)).toHaveLength(3);
});

test("words that are only about paying do not ask", async (t) => {
  const free = [
    "Checkout",
    "Add to cart $5",
    "Payment methods",
    "Sort order",
    "Submit",
    "PayPal",
    "支付方式",
    "待付款",
    "去结算",
    "我的订单",
  ];
  const asking = ["Pay $5", "Buy now", "Subscribe for €9", "立即购买", "提交订单", "微信支付 12元"];
  const site = await serveSite({
    "/": `<a href=/x>Pay scales in 2030</a>${[...free, ...asking].map((name) => `<p><button>${name}</button>`).join("")}`,
  });
  const { browse, setRules } = await newThread(t);
  const page = await browse({ action: "navigate", url: site.url });
  expect(page.text).toContain("read_skill browser-actions");
  expect(await browse({ action: "click", ref: refOf(page, "Add to cart") })).toMatchObject({
    ok: true,
    asked: undefined,
  });
  // The request tells how a click is judged, without the time that making it takes.
  setRules({ ask: ["browser"] });
  const asked = [];
  for (const name of [...free, ...asking, "Pay scales in 2030"]) {
    const request = (await browse({ action: "click", ref: refOf(page, `"${name}"`) }, { approve: false })).asked;
    if (request.startsWith("Pay on")) asked.push(name);
  }
  expect(asked).toEqual(asking);
});

test("only the rule on paying allows a payment, and denying it leaves the rest of the web", async (t) => {
  const site = await serveSite({ "/": `<button onclick="fetch('/paid')">Pay now</button>` });
  const { browse, setRules } = await newThread(t);
  const pay = { action: "click", ref: refOf(await browse({ action: "navigate", url: site.url }), "Pay now") };

  setRules({ allow: ["browser", "*"] });
  expect((await browse(pay, { approve: false })).asked).toContain("Pay on");
  setRules({ allow: ["browser(pay)"], ask: ["browser"] });
  expect((await browse(pay, { approve: false })).asked).toContain("says to ask");
  setRules({ deny: ["browser(pay)"] });
  expect((await browse(pay)).text).toContain("browser(pay) forbids");
  expect(await browse({ action: "snapshot" })).toMatchObject({ ok: true });
  expect(parseRules({ allow: [], ask: [], deny: ["browser(pay)"] }).deny[0].covers).toEqual([]);
  expect(paid(site)).toEqual([]);
  setRules({ allow: ["browser(pay)"] });
  expect(await browse(pay)).toMatchObject({ ok: true, asked: undefined });
  expect(paid(site)).toEqual(["/paid"]);
});

test("after a restart, an approval holds only for the amount or the file that was shown", async (t) => {
  let total = 10;
  const site = await serveSite({
    "/": (_, response) =>
      response.end(`<p>Total: $${total}</p><button onclick="fetch('/paid?${total}')">Pay now</button>`),
    "/apply": `<input type=file hidden onchange="this.files[0].text().then((text) => fetch('/got?' + text))">
      <button onclick="document.querySelector('input').click()">Attach</button>`,
  });
  const { browse, threads, close, reopen, workspace } = await testBrowser(t, { files: { "cv.txt": "one" } });
  const ref = refOf(await browse({ action: "navigate", url: `${site.url}/apply` }), "Attach");
  expect((await browse({ action: "click", ref })).text).toContain("Use upload");
  expect((await browse({ action: "upload", selector: "input", path: "cv.txt" })).asked).toContain("cv.txt (3 B)");
  const uploading = await threads.run(JSON.stringify({ action: "upload", ref, path: "cv.txt" }), { thread: "t" });
  expect(uploading.pending[0].description).toContain(`Page: ${site.url}/apply\nElement: button "Attach"`);
  const shop = { thread: "shop" };
  const pay = { action: "click", ref: refOf(await browse({ action: "navigate", url: site.url }, shop), "Pay now") };
  const paying = await threads.run(JSON.stringify(pay), shop);

  await close();
  total = 99;
  writeFileSync(join(workspace, "cv.txt"), "other");
  const later = await reopen();

  const again = await later.threads.decide("t", approveAll(uploading));
  expect(again.status).toBe("waiting");
  await later.threads.decide("t", approveAll(again));
  expect(site.requests.filter((url) => url.startsWith("/got"))).toEqual(["/got?one", "/got?other"]);

  await later.threads.decide("shop", approveAll(paying));
  expect(paid(site)).toEqual([]);
  expect((await browse(pay, { ...shop, threads: later.threads })).asked).toContain("$99");
  expect(paid(site)).toEqual(["/paid?99"]);
});

test.skipIf(process.platform === "win32")(
  "--yes lets it pay, but a hand-over waits for the person, and only while there is a page",
  async (t) => {
    const site = await serveSite({
      "/": `<button onclick="fetch('/paid')">Pay now</button><input type=password aria-label=Word value=hunter2>`,
    });
    await browserHome(t);
    // To Clawgraph this browser has a window.
    const path = join(tempFolder(), "chrome");
    writeFileSync(path, `#!/bin/sh\nexec "${await findBrowser()}" --headless "$@"`);
    chmodSync(path, 0o755);
    const home = tempFolder({
      "config.yaml": JSON.stringify({ browser: { path, headless: false } }),
    });
    const calls = [
      ["read_skill", { name: "browser-actions" }],
      ["browser", { action: "navigate", url: site.url }],
      ["browser", { action: "click", ref: "e1" }],
      ["browser", { action: "hand_over", text: "Log in" }],
    ];
    const { threads, model, reopen, close } = await testAgent(
      [...calls.map((call) => ({ calls: [call] })), "done", { calls: [calls[3]] }, "done"],
      { home, approval: "auto" },
    );
    const run = await threads.run("go");
    expect([paid(site), run.pending[0].description]).toEqual([
      ["/paid"],
      expect.stringMatching(/^Your turn.*"Log in"/),
    ]);
    await threads.decide(run.thread, approveAll(run));
    expect(model.requests.at(-1).messages.at(-1).content).toContain("The user has finished");
    expect(JSON.stringify(model.requests)).not.toContain("hunter2");
    expect(JSON.stringify(model.requests[0])).not.toMatch(/browser-actions|hand_over/);
    await close();
    await (await reopen()).threads.run("again", { thread: run.thread });
    expect(model.requests.at(-1).messages.at(-1).content).toContain("has no page open");
  },
);

test("what is typed into a password field stays out of the audit, and other typing is kept", async (context) => {
  const { browse, home, thread } = await newThread(context);
  const { url } = await serveSite({
    "/": `<input aria-label="Name"> <label id="l">Word <input type="password"></label>
      <input id="late" onfocus="this.type = 'password'"> <input id="shown" autocomplete="current-password">
      <iframe srcdoc="<input id='framed' type='password'>"></iframe>`,
  });
  const page = await browse({ action: "navigate", url });
  const [name, word] = [refOf(page, 'textbox "Name"'), refOf(page, 'textbox "Word"')];
  const calls = [
    { action: "fill", ref: name, text: "li" },
    { action: "press", text: "End" },
    { action: "press", text: "Tab 7 7 7" },
    { action: "fill", ref: word, text: "hunter2" },
    ...["#l", "#late", "#shown", "#framed"].map((selector) => ({ action: "fill", selector, text: "hunter2" })),
    { action: "press", text: "7 7 7" },
  ];
  for (const call of calls) expect(await browse(call)).toMatchObject({ ok: true });
  expect(await browse({ action: "fill", ref: "e999", text: "hunter2" })).toMatchObject({ ok: false });

  const [, ...typed] = await (await storeOf(home)).audit.ofThreads(thread);
  expect(typed.map(({ args }) => args.text)).toEqual(["li", "End", ...Array(8).fill("[redacted]")]);
  expect(typed[0].call).toBe(`browser fill 'Name' "li" on ${new URL(url).host}`);
  expect(JSON.stringify(typed)).not.toMatch(/hunter2|7 7 7/);
});

test("the skill's actions obey rules on the browser, and a hand-over needs a window", async () => {
  for (const [config, args, refusal] of [
    [{ rules: { deny: ["browser"] } }, { action: "reload" }, "forbids"],
    [{ rules: { deny: ["web_fetch(127.0.0.1)"] } }, { action: "extract", url: "http://127.0.0.1:1" }, "forbids"],
    [{ browser: { headless: true } }, { action: "hand_over", text: "Log in" }, "no window"],
  ] as const) {
    const home = tempFolder({ "config.yaml": JSON.stringify(config) });
    const { results } = await runCalls(
      [
        ["read_skill", { name: "browser-actions" }],
        ["browser", args],
      ],
      { home },
    );
    expect(results[1].text).toContain(refusal);
  }
});

test("changes are sent with the whole page once the snapshot that they build on is left out", () => {
  const result = (id: string, page: string, wholeSnapshot?: string) =>
    new ToolMessage({
      id,
      tool_call_id: id,
      content: `Page\n${page}`,
      artifact: { details: { snapshotAt: 5, wholeSnapshot } },
    });
  const messages = [
    result("a", "first ".repeat(50)),
    new AIMessage({ id: "r", content: "" }),
    result("b", "+ b", "second"),
    result("c", "+ c", "third"),
  ];
  const sent = (cuts) =>
    applyCuts(messages, cuts)
      .slice(-2)
      .map(({ text }) => text);
  expect(sent({})).toEqual(["Page\n+ b", "Page\n+ c"]);
  const summary = { text: "Notes", through: "a", kept: [] };
  for (const cuts of [{ snapshotsFrom: "b" }, { pointersThrough: "a" }, { withheld: ["a"] }, { summary }]) {
    expect(sent(cuts)).toEqual(["Page\n+ b\n[The page now:]\nsecond", "Page\n+ c"]);
  }
});
