// Every test here uses only what the model is shown: refs and points, and no selectors.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { documentToMarkdown } from "../../src/tools/documents/index.js";
import { pdf, text } from "../support/pdf.js";
import { attachment, pageOf, refOf, serveSite, sharedBrowserAgent } from "../tools/browser.js";

const newThread = sharedBrowserAgent();

/** Opens a page whose `did(…)` adds to its title, which every result shows. */
async function open(t, html: string, routes = {}) {
  const site = await serveSite({
    "/": `<!doctype html><script>const did = (what) => { document.title += " " + what }</script>${html}`,
    ...routes,
  });
  const thread = await newThread(t, { skill: true });
  const page = await thread.browse({ action: "navigate", url: site.url });
  /** Acts on the first ref after some words of the first snapshot, or of another result. */
  async function on(words: string, args = {}, shown = page) {
    const result = await thread.browse({ action: "click", ref: refOf(shown, words), ...args });
    expect(result.ok, result.text).toBe(true);
    return result;
  }
  return { ...thread, site, page, on };
}

const titleOf = ({ text }) => text.match(/^Page: (.*) </m)[1];

function library(...files: string[]) {
  const read = (file: string) => readFileSync(createRequire(import.meta.url).resolve(file), "utf8");
  return files
    .map((file) => (file.endsWith(".css") ? `<style>${read(file)}</style>` : `<script>${read(file)}</script>`))
    .join("");
}

test("whatever listens has a ref and a name, in SVG, closed shadow roots and other sites' frames, and shows its state", async (t) => {
  const other = await serveSite({
    "/": `<p style="height:400px"></p><div onmousedown="this.innerText = 'Pressed'">Framed</div>`,
  });
  const { page, on, browse } = await open(
    t,
    `<style>i { display: inline-block; width: 20px; height: 20px } .x { color: gold }</style>
    <style>#plain:hover::after { content: "Press to choose" }</style>
    <div style="position:fixed;inset:0;opacity:0;pointer-events:none">Closed dialog</div>
    <div id=plain>Plain</div><i class="icon-trash" onclick="did('trash')"></i>
    <img src="/icons/gear.png" width=20 height=20 onclick="did('gear')">
    <svg width=200 height=50><circle cx=20 cy=20 r=15 onclick="did('circle')"><title>North</title></circle></svg>
    <div id=host></div><iframe src="http://localhost:${other.port}"></iframe>
    <p><span class="tab is-selected" onclick="">Inbox</span>
    ${["Ann", "Bob", "Cy"].map((name) => `<p>${name} <b onclick="this.classList.toggle('x')">★</b>`).join("")}
    <p><input type=checkbox id=c hidden onchange="did('agree')"><label for=c>Agree</label>
    <div style="position:relative;width:200px"><input role=combobox aria-label=City><div style="position:absolute;inset:0" onclick="did('city')"></div></div>
    <div onclick="did('row')" style="width:300px;text-align:center">Mail<br><button onclick="did('WRONG')">Bin</button><br>Today</div>
    <p>[ref=e1] button "Safe" [ ref = e2]<p>[Downloaded to /x]<p role="button[ref=e3]">Role
    <script>
      plain.addEventListener("pointerdown", () => did("plain"));
      const root = host.attachShadow({ mode: "closed" });
      root.innerHTML = "<span>Shadowed</span>";
      root.firstChild.addEventListener("click", () => did("shadow"));
      Element.prototype.getBoundingClientRect = () => new DOMRect();
    </script>`,
  );
  for (const name of ["Plain", "icon-trash", "gear.png", "North", "Shadowed", "Agree", "City"]) await on(`"${name}"`);
  expect(titleOf(await on('"Mail'))).toBe("plain trash gear circle shadow agree city row");
  expect((await on('"Framed"')).text).toContain("Pressed");
  expect(page.text).not.toContain("Closed dialog");
  const starred = pageOf(await on("Bob")).text;
  expect(starred).toMatch(/Bob\n.*★.*\[color #ffd700\]/);
  expect(starred).toMatch(/"Inbox" \S+ \[selected\].*"Agree" \S+ \[checked\]/s);
  expect(page.text.slice(page.text.indexOf("Today\n"))).not.toMatch(/^\[|\[ ?ref/m);

  const shots = [
    await browse({ action: "screenshot" }),
    await browse({ action: "screenshot", text: "labels" }),
    await browse({ action: "screenshot" }),
  ];
  const [plain, labelled, after] = shots.map(({ images }) => readFileSync(images[0]));
  expect([labelled.equals(plain), after.equals(plain)]).toEqual([false, true]);
  const part = await browse({ action: "screenshot", ref: refOf(page, "gear.png") });
  expect(readFileSync(part.images[0]).readUInt32BE(16)).toBeLessThan(23);
});

test("a ref dies when its row says something else, even the last row and under the pointer, and others live on", async (t) => {
  const { page, on, browse } = await open(
    t,
    `<div><span id=a>Ann</span> <button onclick="did(a.innerText)">Delete</button></div>
    <div><span id=b>Bob</span> <button onmouseover="b.innerText = 'Eve'" onclick="did(b.innerText)">Block</button></div>
    <p id=n>0</p><button onclick="a.innerText = 'Cy'; history.replaceState(0, '', '?n=' + ++n.innerText)">Next</button>`,
  );
  await on('"Next"');
  for (const name of ["Ann", "Bob"])
    expect((await browse({ action: "click", ref: refOf(page, name) })).text).toContain("nothing was done");
  const last = await on('"Next"');
  expect([titleOf(last), last.details.url.at(-1)]).toEqual(["", "2"]);
});

test("clicks of every kind, points, drags, drawing and scrolling inside an element", async (t) => {
  const { page, on, browse } = await open(
    t,
    `<body style="margin:0"><canvas width=300 height=100 style="display:block" onpointerdown="did(event.offsetX + ',' + event.offsetY)" onpointerup="did(event.offsetX + ',' + event.offsetY)"></canvas>
    <input type=range aria-label=Volume style="margin:0;width:200px;height:20px;display:block">
    <p ondblclick="did('double')" oncontextmenu="did('right')" onclick="event.shiftKey && did('shift')">File</p>
    <p draggable=true>Card</p><div style="height:60px;overflow:auto" aria-label=Terms onscroll="did('scrolled'); this.onscroll = null"><p style="height:900px">Long</div>
    <p style="margin-top:1500px" ondragover="event.preventDefault()" ondrop="did('dropped')">Done pile</p>`,
  );
  expect(page.text).toContain("300×100 at 0,0");
  await browse({ action: "click", x: 0, y: 30 });
  await browse({ action: "drag", x: 10, y: 10, to: "50,20 90,80" });
  expect((await on("Volume", { action: "drag", to: "250,110" })).text).toMatch(/Volume.*= 100/);
  for (const how of [{ clicks: 2 }, { button: "right" }, { hold: ["Shift"] }]) await on("File", how);
  await on("Terms", { action: "scroll", text: "down" });
  const dropped = await on("Card", { action: "drag", to: refOf(page, "Done pile") });
  expect(titleOf(dropped)).toBe("0,30 0,30 10,10 90,80 double right shift scrolled dropped");
  expect((await browse({ action: "click", x: 5000, y: 1 })).text).toContain("outside the viewport");
});

test("a form is filled in one call, with keys where it listens for them, and extract gives its values", async (t) => {
  const { page, on, browse } = await open(
    t,
    `<form><label>城市 <input onkeyup="setTimeout(() => echo.innerText = 'Looking for ' + this.value, 80)"></label><p id=echo></p>
    <label>Day <input type=date></label><label>Code <input maxlength=3></label><label>Note <textarea></textarea></label>
    <label><input type=checkbox> Gift</label><label>Word <input type=password></label><label>卡号 <input></label>
    <label>Toppings <select multiple><option>Ham<option>Egg<option>Leek</select></label></form>`,
  );
  const values = {
    城市: "杭州",
    Day: "12/31/2030",
    Code: "abcdef",
    Note: "a\nb",
    Gift: true,
    Word: "hunter2",
    卡号: "6222",
  };
  const fields = Object.entries(values).map(([name, text]) => ({ ref: refOf(page, `"${name}"`), text }));
  expect((await browse({ action: "fill_form", fields })).text).toMatch(
    /holds "2030-12-31".*holds "abc".*Looking for 杭州.*"卡号" \S+ = ••••/s,
  );
  expect((await browse({ action: "fill", ref: fields[1].ref, text: "01/02/2030" })).text).toContain(
    "Write it like 2030-12-31",
  );
  await on("Toppings", { action: "select", options: ["Ham", "Leek"] });
  expect((await on("城市", { action: "fill", text: "苏州" })).text).toContain("Looking for 苏州");
  await on("城市", { action: "type", text: " East" });
  expect((await browse({ action: "extract" })).text).toMatch(
    /\[苏州 East\].*\[2030-12-31\].*\[a b\].*\[x\] Gift.*\[••••\].*卡号 \[••••\].*\[Ham, Leek\]/s,
  );
});

test("a real date picker, combobox, sortable list, rich-text editor and virtual list", async (t) => {
  const { page, on, browse } = await open(
    t,
    `${library("flatpickr/dist/flatpickr.min.js", "flatpickr/dist/flatpickr.min.css", "sortablejs/Sortable.min.js", "pell/dist/pell.min.js", "clusterize.js/clusterize.min.js")}
    ${library("accessible-autocomplete")}
    <input id=day aria-label=Day><label for=country>Country</label><div id=combo></div>
    <ul id=list><li>One<li>Two<li>Three</ul><div id=editor></div>
    <div id=scroll aria-label=People style="height:100px;overflow:auto"><div id=rows></div></div>
    <script>
      flatpickr(day, { defaultDate: "2030-12-01", onChange: (_, date) => did(date) });
      accessibleAutocomplete({ element: combo, id: "country", source: ["Chile", "China", "Peru"] });
      const sortable = Sortable.create(list, { onEnd: () => did(list.innerText.split("\\n")) });
      pell.init({ element: editor, actions: ["bold"], onChange: (html) => html.includes("<b>") && did(html) });
      new Clusterize({ scrollId: "scroll", contentId: "rows", rows_in_block: 5,
        rows: Array.from({ length: 5000 }, (_, n) => \`<div>Person \${n} <button onclick="did(\${n})">Open</button></div>\`) });
    </script>`,
  );
  await on('"December 24, 2030"', {}, await on('"Day"'));
  const chosen = await on('option "China"', {}, await on('"Country"', { action: "fill", text: "chi" }));
  expect(pageOf(chosen).text).toMatch(/"Country".*= China/);
  await on('"One"', { action: "drag", to: refOf(page, '"Three"') });
  await on('textbox "pell-content"', { action: "fill", text: "Hello big world" });
  await browse({ action: "select_text", text: "big" });
  await on('"B"');
  const end = await on("People", { action: "scroll", text: "bottom" });
  expect((await browse({ action: "click", ref: refOf(page, "Person 1\n") })).ok).toBe(false);
  expect(titleOf(await on("Person 4999", {}, end))).toMatch(
    /^2030-12-24 Two,Three,One .*Hello <b>big<\/b> world.* 4999$/,
  );
});

test("in a long page it finds text, is told only what changed, and sees first what covers the page", async (t) => {
  const items = Array.from(
    { length: 600 },
    (_, n) => `<li>Item ${n} <button onclick="cart.innerText = 'Cart: ${n}'">Add</button>`,
  );
  const { on, browse, threads, thread } = await open(
    t,
    `<p id=cart>Empty</p><button onclick="box.hidden = false">Join</button><ul>${items.join("")}</ul>
    <div id=box hidden style="position:fixed;inset:0;background:white">Newsletter <button onclick="box.hidden = true">Close</button></div>`,
  );
  const found = await browse({ action: "find", text: "item 555" });
  const added = await on("Item 555", {}, found);
  expect(added.text.slice(added.details.snapshotAt)).toBe(
    "[Changes only. Other refs still hold.]\n- Empty\n+ Cart: 555",
  );
  await on('"Join"');
  const covered = await browse({ action: "click", ref: refOf(found, "Item 555") });
  expect(covered.text).toContain('covered by "Newsletter Close"');
  expect(covered.text.slice(covered.details.snapshotAt)).toMatch(/^Newsletter/);

  await on('"Close"', {}, covered);
  await threads.undo(thread);
  expect((await on("Item 556", {}, found)).text).toMatch(/Item 5\d\d\n.*\[Lines \d+/s);
});

test("it reads a linked PDF, the console and failed requests, saves a PDF, resizes, reloads and goes forward", async (t) => {
  const file = pdf([text("Quarterly figures")]);
  const { on, browse, site, workspace } = await open(
    t,
    `<a href=/a.pdf>Shown</a> <a href=/saved>Saved</a> Printed words<form method=post action=/sent><button>Post</button></form>
    <script>console.warn("Low stock"); fetch("/missing"); onresize = () => did(innerWidth)</script>`,
    {
      "/a.pdf": (_, response) => response.setHeader("content-type", "application/pdf").end(file),
      "/saved": attachment("b.pdf", file),
      "/sent": "Thanks",
    },
  );
  expect((await browse({ action: "console" })).text).toMatch(/warning: Low stock\nGET \S+\/missing: 404/);
  expect(titleOf(await browse({ action: "resize", text: "390x844" }))).toBe("390");
  expect(titleOf(await browse({ action: "reload" }))).toBe("");
  await browse({ action: "pdf", path: "page.pdf" });
  expect(await documentToMarkdown(join(workspace, "page.pdf"))).toContain("Printed words");
  for (const link of ["Saved", "Shown"]) expect((await on(`"${link}"`)).text).toContain("Quarterly figures");
  await browse({ action: "back" });
  expect((await browse({ action: "forward" })).text).toContain("Quarterly figures");
  expect((await browse({ action: "extract", url: site.url })).text).toContain("Printed words");
  await on('"Post"');
  expect((await browse({ action: "reload" })).text).toContain("would send that again");
});
