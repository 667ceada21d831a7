// A scripted ten-step purchase in a shop with 200 products, made with our browser and with Playwright's MCP server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createAgent } from "clawgraph";
import { execa } from "execa";
import { getEncoding } from "js-tiktoken";
import { canSandbox, findBrowser } from "../src/platform/browser.js";
import { serveModel } from "../test/support/model-server.js";
import { type Figure, inTempFolder, median } from "./measure.js";

const PEER = "@playwright/mcp@0.0.86";
const ROUNDS = 5;
const ORDER = "/order?name=Mei&street=1+Lake+Road&shipping=Express&items=42%2C187";

/** `at` is the words that lead to an element's ref, in what has been shown. */
type Step = { do: "navigate" | "find" | "click" | "fill" | "select"; at?: string[]; text?: string };

const STEPS: Step[] = [
  { do: "navigate" },
  { do: "find", text: "Lamp 42" },
  { do: "click", at: ['link "Lamp 42"', 'button "Add to cart"'] },
  { do: "find", text: "Lamp 187" },
  { do: "click", at: ['link "Lamp 187"', 'button "Add to cart"'] },
  { do: "click", at: ['link "Checkout"'] },
  { do: "fill", at: ['textbox "Name"'], text: "Mei" },
  { do: "fill", at: ['textbox "Street"'], text: "1 Lake Road" },
  { do: "select", at: ['combobox "Shipping"'], text: "Express" },
  { do: "click", at: ['button "Place order"'] },
];

const PRODUCTS = Array.from(
  { length: 200 },
  (_, n) =>
    `<li><h3><a href="/lamp/${n}">Lamp ${n}</a></h3><p>$${20 + n}.00</p><button onclick="add(${n})">Add to cart</button>`,
);
const PAGES: Record<string, string> = {
  "/": `<title>Shop</title><header><p id=cart>Cart: 0</p><a href=/checkout>Checkout</a></header><ul>${PRODUCTS.join("")}</ul>
    <script>const items = []; function add(n) { cart.innerText = "Cart: " + items.push(n); sessionStorage.items = items }</script>`,
  "/checkout": `<title>Checkout</title><form action=/order><label>Name <input name=name></label><label>Street <input name=street></label>
    <label>Shipping <select name=shipping><option>Standard<option>Express</select></label><input type=hidden name=items id=items>
    <p>Total: $269.00</p><button>Place order</button></form><script>items.value = sessionStorage.items</script>`,
  "/order": "<title>Done</title><h1>Thank you</h1>",
};

interface Purchase {
  /** The results, in order. */
  shown: string[];
  /** Those of them that are linked snapshots. */
  linked?: string[];
  ms: number;
}

export function browser(): Promise<Figure[]> {
  return inTempFolder(async (folder) => {
    const orders: string[] = [];
    const shop = createServer(({ url = "" }, response) => {
      if (url.startsWith("/order")) orders.push(url);
      response.setHeader("content-type", "text/html").end(PAGES[url.split("?")[0]] ?? "");
    });
    await once(shop.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(shop.address() as AddressInfo).port}/`;
    const peer = new Client({ name: "bench", version: "1" });
    try {
      await execa("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", PEER]);
      await peer.connect(await peerIn(folder));
      // Both processes last through all rounds, and each starts its browser anew in every one. Their first purchase
      // loads and compiles their code, so it is not among the rounds.
      const [first, frugal] = [await withClawgraph(url), await withPeer(peer, url, folder, false)];
      const [ours, theirs]: Purchase[][] = [[], []];
      const turns = [
        async () => ours.push(await withClawgraph(url)),
        async () => theirs.push(await withPeer(peer, url, folder, true)),
      ];
      for (let round = 0; round < ROUNDS; round++) for (const turn of turns.reverse()) await turn();
      assert.deepEqual(orders, Array(2 * ROUNDS + 2).fill(ORDER));
      const encoding = getEncoding("o200k_base");
      const [ourTokens, theirTokens, frugalTokens] = [ours[0], theirs[0], frugal].map(
        ({ shown }) => encoding.encode(shown.join("\n")).length,
      );
      const { shown, linked } = frugal;
      const bareTokens = encoding.encode(shown.filter((text) => !linked?.includes(text)).join("\n")).length;
      const [ourMs, theirMs] = [ours, theirs].map((all) => median(all.map(({ ms }) => ms)));
      return [
        { name: "Results of a ten-step purchase", value: ourTokens, unit: "tokens" },
        { name: "  Playwright MCP, with the snapshots that it links to", value: theirTokens, unit: "tokens" },
        { name: "  ours / theirs", value: ourTokens / theirTokens, unit: "×", target: 0.5 },
        { name: "  Playwright MCP, reading one only to get a ref", value: frugalTokens, unit: "tokens" },
        { name: "  ours / theirs", value: ourTokens / frugalTokens, unit: "×", target: 0.5 },
        { name: "  Playwright MCP, not counting any linked snapshot", value: bareTokens, unit: "tokens" },
        { name: "Its time, with the browser's start", value: ourMs, unit: "ms" },
        { name: "  Playwright MCP", value: theirMs, unit: "ms" },
        { name: "  ours / theirs", value: ourMs / theirMs, unit: "×", target: 1 },
        { name: "The first purchase, in which we also load Playwright", value: first.ms, unit: "ms" },
        { name: "  Playwright MCP, which has loaded it before", value: frugal.ms, unit: "ms" },
      ];
    } finally {
      shop.close();
      await peer.close();
    }
  });
}

/** The ref that follows these words, in the latest result that has them. */
function refIn(shown: string[], words: string[] = []): string | undefined {
  const pattern = new RegExp(`${words.join("[^]*?")}.*?\\[ref=(\\w+)\\]`);
  return shown.map((text) => text.match(pattern)?.[1]).findLast(Boolean);
}

/** A whole agent, with its checkpoints, ledger and approval of the payment. Reading the skill counts too. */
function withClawgraph(url: string): Promise<Purchase> {
  return inTempFolder(async (folder) => {
    const [home, workspace] = [join(folder, "home"), join(folder, "workspace")];
    for (const each of [home, workspace]) mkdirSync(each);
    writeFileSync(join(home, "config.yaml"), "browser: { headless: true }");
    let shown: string[] = [];
    const model = await serveModel(({ messages }) => {
      shown = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
      if (shown.length === 0) return { calls: [["browser", { action: "navigate", url }]] };
      if (shown.length === 1) return { calls: [["read_skill", { name: "browser-actions" }]] };
      const step = STEPS[shown.length - 1];
      return step
        ? { calls: [["browser", { action: step.do, ref: step.at && refIn(shown, step.at), text: step.text }]] }
        : "Bought.";
    });
    const { threads, close } = await createAgent({ home, workspace, model: model.settings });
    try {
      const start = performance.now();
      const { thread, pending } = await threads.run("Buy two lamps");
      await threads.decide(thread, { [pending[0].id]: "approve" });
      return { shown, ms: performance.now() - start };
    } finally {
      await Promise.all([close(), model.close()]);
    }
  });
}

async function peerIn(cwd: string): Promise<StdioClientTransport> {
  const program = join(cwd, "node_modules/@playwright/mcp/cli.js");
  const args = [program, "--headless", "--isolated", "--executable-path", String(await findBrowser())];
  // As ours does where Chromium cannot have one.
  if (!canSandbox()) args.push("--no-sandbox");
  return new StdioClientTransport({ command: process.execPath, args, cwd, env: process.env });
}

/** The bare server, with no agent. Its actions answer with a link to a snapshot, which shows their effect. */
async function withPeer(client: Client, url: string, cwd: string, readsAll: boolean): Promise<Purchase> {
  try {
    const shown: string[] = [];
    const linked: string[] = [];
    let unread: string | undefined;
    function readSnapshot(): void {
      if (!unread) return;
      linked.push(readFileSync(resolve(cwd, unread), "utf8"));
      shown.push(...linked.slice(-1));
      unread = undefined;
    }
    const start = performance.now();
    for (const { do: action, at, text } of STEPS) {
      if (at && !refIn(shown, at)) readSnapshot();
      const target = at && refIn(shown, at);
      const call = {
        navigate: { name: "browser_navigate", arguments: { url } },
        find: { name: "browser_find", arguments: { text } },
        click: { name: "browser_click", arguments: { target } },
        fill: { name: "browser_type", arguments: { target, text } },
        select: { name: "browser_select_option", arguments: { target, values: [text] } },
      }[action];
      const { content, isError } = await client.callTool(call);
      const result = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      assert.ok(!isError, result);
      shown.push(result);
      unread = result.match(/\[Snapshot\]\((.+?)\)/)?.[1] ?? unread;
      if (readsAll) readSnapshot();
    }
    return { shown, linked, ms: performance.now() - start };
  } finally {
    await client.callTool({ name: "browser_close", arguments: {} });
  }
}
