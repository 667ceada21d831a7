import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { testServer } from "../support/server.js";

const json = async (response) => (await response).json();

test("every route but /ok and the page needs the token, the right host and the right origin", async () => {
  const home = tempFolder({ "config.yaml": "server:\n  origins: [https://studio.example]\n" });
  const { url, token, call, link } = await testServer([], { home });
  const { paths } = await json(call("/openapi.json"));
  expect(paths["/chat"].post.requestBody.content["application/json"].schema.required).toEqual(["message"]);
  for (const [path, methods] of Object.entries(paths)) {
    for (const method of Object.keys(methods))
      expect((await fetch(url + path, { method: method.toUpperCase() })).status, path).toBe(401);
  }
  expect((await fetch(`${url}/ok`)).status).toBe(200);
  expect((await fetch(`${url}/api/status?token=${token}`)).status).toBe(401);

  const from = (origin) => call("/api/status", undefined, { headers: { "x-api-key": token, origin } });
  expect((await from("https://other.example")).status).toBe(403);
  expect((await from("null")).status).toBe(403);
  expect((await from("https://studio.example")).headers.get("access-control-allow-origin")).toBe(
    "https://studio.example",
  );
  const rebound = await new Promise((resolve) => get(`${url}/ok`, { headers: { host: "other.example" } }, resolve));
  expect(rebound.resume().statusCode).toBe(403);

  const logIn = () => fetch(`${url}/login`, { method: "POST", body: JSON.stringify({ code: link.split("=")[1] }) });
  expect(await json(logIn())).toEqual({ token });
  expect((await logIn()).status).toBe(401);
  expect(readFileSync(join(home, ".env"), "utf8")).toContain(token);
});

test("/chat answers as run --json does, and its approval is answered once, after a restart", async () => {
  const { call, restart, workspace } = await testServer([{ calls: [mark("a")] }, "done"]);
  const { thread, status, pending } = await json(call("/chat", { message: "go" }));
  expect(status).toBe("waiting");
  await restart();
  expect(await json(call("/api/approvals"))).toEqual([
    { ...pending[0], thread, title: "go", offers: ["shell(echo *)"] },
  ]);
  const decide = () => call(`/api/threads/${thread}/decisions`, { decisions: { [pending[0].id]: "approve" } });
  await Promise.all([decide(), decide()]);
  await expect.poll(async () => (await json(call(`/api/threads/${thread}`))).status, { timeout: 20_000 }).toBe("idle");
  expect((await decide()).status).toBe(409);
  expect(marks(workspace)).toEqual(["a"]);
});

test("bad bodies are refused and say why", async () => {
  const { call } = await testServer([]);
  const outcome = async (body) => {
    const response = await call("/chat", undefined, { method: "POST", body });
    return `${response.status} ${(await response.json()).message}`;
  };
  expect(await outcome("{")).toBe("400 The body is not JSON.");
  expect(await outcome('{"message":"a","approval":"auto"}')).toBe("422 approval: not supported");
  expect(await outcome('{"message":" "}')).toBe("422 message: it is empty");
  expect(await outcome("x".repeat(10_000_001))).toMatch(/^413/);
});

test("files go up and down inside the workspace only, and nothing is overwritten", async () => {
  const { call, workspace, home } = await testServer([]);
  symlinkSync(home, join(workspace, "link"), "junction");
  const file = (path, init) => call(`/api/file?path=${encodeURIComponent(path)}`, undefined, init);
  const put = async (path) => (await file(path, { method: "PUT", body: "你好" })).status;
  expect([await put("文档/a.txt"), await put("文档/a.txt"), await put(".git/config"), await put("../x")]).toEqual([
    200, 409, 403, 403,
  ]);
  expect(await (await file("文档/a.txt")).text()).toBe("你好");
  // Larger than any other body may be.
  expect((await file("文档/big.bin", { method: "PUT", body: Buffer.alloc(11e6) })).status).toBe(200);
  expect([(await file("link/.env")).status, (await file("missing")).status]).toEqual([403, 404]);
  expect(readdirSync(workspace).sort()).toEqual(["link", "文档"]);
});

test("with no model, set-up saves one and the server then uses it", async () => {
  const { call, model } = await testServer();
  expect((await json(call("/api/status"))).model).toBeNull();
  expect((await json(call("/api/setup", model.settings))).model).toBe("scripted");
  await call("/chat", { message: "hi" });
  expect(model.requests).toHaveLength(1);
  expect((await call("/api/setup", model.settings)).status).toBe(409);
});

test("set-up that is asked to check saves nothing until the model answers", async () => {
  const { call } = await testServer();
  const { settings } = await startModel([{ status: 503 }, "Hello."]);
  const choice = { ...settings, provider: "deepseek", check: true };
  expect((await call("/api/setup", { ...choice, apiKey: "sk-wrong" })).status).toBe(400);
  expect((await call("/api/setup", choice)).status).toBe(502);
  expect((await json(call("/api/status"))).model).toBeNull();
  expect((await json(call("/api/setup", choice))).model).toBe("scripted");
});

test("after a SIGKILL, the next start finishes the cut run without repeating its command, then the queued one", async () => {
  const hanging = ["shell", { command: "echo a >> runs.txt; sleep 60" }];
  const env = { CLAWGRAPH_TOKEN: "a-token-for-this-test" };
  const { spawn, workspace, model } = await testCli([{ calls: [hanging] }, "first", "second"], { env });
  async function serve() {
    const child = spawn(["serve", "--port", "0", "--yes"]);
    const url = await new Promise((resolve) => child.stdout.once("data", (text) => resolve(/http:\S+/.exec(text)[0])));
    const headers = { "x-api-key": env.CLAWGRAPH_TOKEN };
    return {
      child,
      call: (path, body) =>
        json(fetch(url + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })),
    };
  }

  const first = await serve();
  const { thread } = await first.call("/api/threads", {});
  for (const message of ["one", "two"]) await first.call(`/api/threads/${thread}/messages`, { message });
  await expect.poll(() => marks(workspace), { timeout: 30_000 }).toEqual(["a"]);
  first.child.kill("SIGKILL");
  await first.child;

  const { call } = await serve();
  const texts = async () =>
    (await call(`/api/threads/${thread}`)).items.map((item) => item.text ?? item.result?.text.slice(0, 15));
  await expect.poll(texts, { timeout: 30_000 }).toEqual(["one", "Outcome unknown", "first", "two", "second"]);
  expect([marks(workspace), model.requests.length]).toEqual([["a"], 3]);
});

test("a body of unstated length is read, and is held to the same limit", async () => {
  const { call } = await testServer(["Hello."]);
  const chunked = (message: string) =>
    call("/chat", undefined, {
      method: "POST",
      body: new Blob([JSON.stringify({ message })]).stream(),
      duplex: "half",
    });
  expect(await (await chunked("hi")).json()).toMatchObject({ answer: "Hello." });
  expect((await chunked("x".repeat(10e6))).status).toBe(413);
});

test("a run after a change of settings still has the background jobs from before", async () => {
  const start = ["shell", { command: "sleep 100 & echo up" }];
  const script = [{ calls: [start] }, "Started.", { calls: [["job", { action: "stop", id: 1 }]] }, "Stopped."];
  const { call, model } = await testServer(script, { approval: "auto" });
  await call("/chat", { message: "start", thread: "t" });
  expect((await call("/api/settings/reload", {})).ok).toBe(true);
  await call("/chat", { message: "stop", thread: "t" });
  expect(model.requests[3].messages.at(-1).content).toContain("Job 1: Stopped");
});
