import { spawnSync } from "node:child_process";
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { redirect, serveSite, testBrowser } from "./browser.js";
import { isAlive } from "./process.js";

const account = () =>
  serveSite({
    "/login": redirect("/", { "set-cookie": "user=mei" }),
    "/": (request, response) => response.end(`Hello ${request.headers.cookie ?? "stranger"}`),
  });

/** Chromium names its process in its profile's lock. */
const browserPid = (home: string) => Number(readlinkSync(join(home, "browser/SingletonLock")).split("-").at(-1));

// In a process of its own, since a module stays loaded.
test("Playwright loads with the first browser call, and not before", async () => {
  const script = [{ calls: [["list_directory", {}]] }, "done", { calls: [["browser", { action: "tabs" }]] }, "done"];
  const program = `
    import { createRequire } from "node:module";
    import { createAgent } from "clawgraph";
    const { threads, close } = await createAgent({ workspace: process.argv[1] });
    for (const message of ["list", "browse"]) {
      await threads.run(message);
      console.log(Object.keys(createRequire(process.cwd()).cache).some((path) => path.includes("playwright")));
    }
    await close();`;
  const home = tempFolder({ "config.yaml": "browser:\n  path: ~/no/such/chrome" });
  const env = { ...(await startModel(script)).env, CLAWGRAPH_HOME: home };
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", program, tempFolder()], { env });
  expect(stdout.split(/\r?\n/)).toEqual(["false", "true"]);
});

test("a browser that is not there is explained", async () => {
  const home = tempFolder({ "config.yaml": "browser:\n  path: ~/no/such/chrome" });
  const { results } = await runCalls([["browser", { action: "navigate", url: "about:blank" }]], { home });
  expect(results[0]).toMatchObject({ ok: false, text: expect.stringContaining("~/no/such/chrome, which is not a") });
});

test("deleting a thread closes its tabs, and the browser with the last of them", async (t) => {
  const open = new Set<string>();
  const site = await serveSite({
    // An image, since an action would wait some seconds for a script's request to end.
    "/": "<body><script>document.body.appendChild(new Image()).src = '/held' + location.search</script>",
    "/held": ({ url }, response) => {
      open.add(url);
      response.on("close", () => open.delete(url)).flushHeaders();
    },
  });
  const { browse, threads, reopen, home } = await testBrowser(t);
  for (const thread of ["a", "b"]) await browse({ action: "navigate", url: `${site.url}/?${thread}` }, { thread });
  await expect.poll(() => open.size).toBe(2);
  const pid = browserPid(home);

  await threads.delete("a");
  await expect.poll(() => [...open]).toEqual(["/held?b"]);
  await (await reopen()).threads.delete("b");
  await expect.poll(() => isAlive(pid), { interval: 200 }).toBe(false);
});

test("threads have their own tabs, a second agent gets a temporary profile, and a restart keeps page and login", async (t) => {
  const site = await account();
  const { browse, close, reopen } = await testBrowser(t);
  await browse({ action: "navigate", url: `${site.url}/login` });
  await browse({ action: "navigate", url: `${site.url}/elsewhere` }, { thread: "other" });
  expect((await browse({ action: "tabs" })).text).not.toContain("elsewhere");

  const second = await reopen();
  const { text } = await browse({ action: "navigate", url: site.url }, { threads: second.threads, thread: "second" });
  expect(text).toMatch(/temporary one.*Hello stranger/s);
  await Promise.all([close(), second.close()]);

  const { threads } = await reopen();
  expect((await browse({ action: "snapshot" }, { threads })).text).toMatch(/last page was reopened.*Hello user=mei/s);
});

test.skipIf(process.platform === "win32")("an idle browser closes, and the next call reopens it", async (t) => {
  const site = await account();
  const { browse, home } = await testBrowser(t, { settings: { idleMinutes: 0.02 } });
  await browse({ action: "navigate", url: `${site.url}/login` });
  const pid = browserPid(home);
  await expect.poll(() => isAlive(pid), { timeout: 20_000 }).toBe(false);
  expect((await browse({ action: "extract" })).text).toMatch(/reopened.*Hello user=mei/s);
});

test.skipIf(process.platform !== "linux")("after a crash of the page or the browser, it goes on", async (t) => {
  const site = await account();
  const { browse, home } = await testBrowser(t);
  const recovered = async () => {
    // A call that comes before the crash is noticed fails, and says that the next one reopens the page.
    const first = await browse({ action: "snapshot" });
    return first.ok ? first.text : (await browse({ action: "snapshot" })).text;
  };
  await browse({ action: "navigate", url: site.url });
  const pid = browserPid(home);
  // Our browser leads a session of its own, which holds its renderers and no one else's.
  const { stdout } = spawnSync("ps", ["-ww", "-o", "pid=,args=", "--sid", String(pid)], { encoding: "utf8" });
  for (const [, renderer] of stdout.matchAll(/^ *(\d+) .*--type=renderer/gm)) process.kill(Number(renderer), "SIGKILL");
  expect(await recovered()).toMatch(/reopened.*Hello/s);

  process.kill(pid, "SIGKILL");
  expect(await recovered()).toMatch(/reopened.*Hello/s);
  expect(browserPid(home)).not.toBe(pid);
});
