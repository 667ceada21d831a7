import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, onTestFinished, type TestContext } from "vitest";
import { type Agent, createAgent } from "../../src/index.js";
import { findBrowser } from "../../src/platform/browser.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { type Reply, type RequestBody, serveModel } from "../support/model-server.js";
import { needs } from "../support/programs.js";

/** A site on loopback. A string is a page's HTML. */
export async function serveSite(routes: Record<string, string | RequestListener>) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const path = request.url.split("?")[0];
    if (path !== "/favicon.ico") requests.push(request.url);
    const route = routes[path];
    response.setHeader("content-type", "text/html; charset=utf-8");
    if (typeof route === "function") return route(request, response);
    response.writeHead(route === undefined ? 404 : 200).end(route ?? "Not found");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, port, requests };
}

/** A home whose browser has no window. It skips the test where there is no browser. */
export async function browserHome(test: TestContext, settings = {}) {
  if (!(await findBrowser())) needs(test, "chromium");
  return tempFolder({ "config.yaml": JSON.stringify({ browser: { headless: true, ...settings } }) });
}

/** The scripted model makes the browser call that it is sent. */
function obedient({ messages }: RequestBody): Reply {
  const { role, content } = messages.at(-1);
  if (role !== "user" || !content.startsWith("{")) return "done";
  return { calls: [["browser", JSON.parse(content)]] };
}

/** Makes one call as a turn, approving whatever asks. */
function browsing(own: { threads: Agent["threads"]; thread: string; workspace: string }) {
  return async (
    args: object,
    { threads = own.threads, thread = own.thread, signal = undefined, approve = true } = {},
  ) => {
    let result: { text: string; ok: boolean; images?: string[]; details?: { url: string; snapshotAt?: number } };
    let summary: string;
    const onEvent = (event) => {
      if (event.type === "call") summary = event.summary;
      if (event.type === "result") result = event;
    };
    const run = await threads.run(JSON.stringify(args), { thread, workspace: own.workspace, onEvent, signal });
    if (run.status === "waiting")
      await threads.decide(thread, approve ? approveAll(run) : { [run.pending[0].id]: { type: "reject" } }, {
        onEvent,
      });
    return { ...result, summary, status: run.status, asked: run.pending[0]?.description };
  };
}

/** An agent with a browser of its own, for a test of the browser's settings or lifetime. It browses in thread `t`. */
export async function testBrowser(test: TestContext, { settings = {}, files = {} } = {}) {
  const agent = await testAgent(obedient, { home: await browserHome(test, settings), workspace: tempFolder(files) });
  return { ...agent, browse: browsing({ ...agent, thread: "t" }) };
}

/** One agent, and so one browser, for a test file. Each test gets a thread, tabs and a workspace of its own. */
export function sharedBrowserAgent() {
  const home = process.env.CLAWGRAPH_HOME;
  let agent: Agent;
  let model: Awaited<ReturnType<typeof serveModel>>;
  const setRules = (rules = {}) =>
    writeFileSync(join(home, "config.yaml"), JSON.stringify({ browser: { headless: true }, rules }));
  beforeAll(async () => {
    mkdirSync(home);
    setRules();
    model = await serveModel(obedient, { record: false });
    agent = await createAgent({ home, model: model.settings });
  });
  afterAll(() => agent.close().finally(model.close));
  return async function newThread(test: TestContext, { files = {}, skill = false } = {}) {
    if (!(await findBrowser())) needs(test, "chromium");
    const own = { threads: agent.threads, thread: randomUUID(), workspace: tempFolder(files) };
    if (skill) await own.threads.run("/browser-actions", { thread: own.thread, workspace: own.workspace });
    test.onTestFinished(() => setRules());
    return { ...own, home, setRules, browse: browsing(own) };
  };
}

/** The whole snapshot behind a result, which may itself give only the changes. */
export function pageOf({ text, details }) {
  return { text: details.wholeSnapshot ?? text };
}

/** The first ref after some text in a snapshot. */
export function refOf({ text }: { text: string }, after: string) {
  const ref = text.includes(after) && text.slice(text.indexOf(after)).match(/\[ref=(\w+)\]/)?.[1];
  if (!ref) throw new Error(`No ref follows ${after} in:\n${text}`);
  return ref;
}

export function attachment(name: string, body: string): RequestListener {
  const disposition = `attachment; filename*=UTF-8''${encodeURIComponent(name)}`;
  return (_request, response) =>
    response
      .writeHead(200, { "content-type": "application/octet-stream", "content-disposition": disposition })
      .end(body);
}

export function redirect(location: string, headers = {}): RequestListener {
  return (_request, response) => response.writeHead(302, { location, ...headers }).end();
}
