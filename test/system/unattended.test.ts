import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { desktopCommand } from "../../src/platform/desktop.js";
import { PLATFORMS } from "../channels/chat.js";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";
import { schedulesChecked } from "../support/schedules.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { shortenWaits } from "../support/waits.js";

const read: [string, object] = ["read_skill", { name: "schedules" }];
const homeWith = (config: object) => tempFolder({ "config.yaml": JSON.stringify(config) });
const daily = { task: "Report", cron: "0 9 * * *" };

/** It answers with each of `statuses` in turn, and then with 200. */
async function testWebhook(statuses: number[] = []) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, ...((await json(request)) as object) });
    response.writeHead(statuses.shift() ?? 200, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/hook/secret-path`, received, statuses };
}

test("a summary of Downloads, approved once, runs unattended and reaches a webhook and Telegram", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2030-01-04T12:00Z"), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  shortenWaits();
  const [webhook, telegram] = [await testWebhook(), await PLATFORMS.telegram()];
  onTestFinished(telegram.close);
  const home = homeWith({
    channels: { telegram: telegram.settings },
    notify: { chat: "telegram", webhook: webhook.url },
  });
  const downloads = tempFolder({ "发票 1.txt": "Invoice for tea" });
  const task = "Summarize the new files in Downloads";
  const add = ["add_schedule", { task, cron: "0 9 * * 1-5", time_zone: "UTC", folders: [downloads] }];
  const maker = await testAgent([{ calls: [read] }, { calls: [add] }, "ok"], { home, approval: "sandboxed" });
  const asked = await maker.threads.run("Every weekday at nine, summarize the new files in Downloads");
  for (const shown of ["at 09:00, Monday through Friday", downloads, "sandbox(*)", "webhook", "service install"]) {
    expect(asked.pending[0].description).toContain(shown);
  }
  await maker.threads.decide(asked.thread, approveAll(asked));

  const look = [
    ["list_directory", { path: downloads }],
    ["shell", { command: `cat '${downloads}'/*.txt` }],
  ];
  const reply = ({ messages }) => (messages.at(-1).role === "user" ? { calls: look } : messages.at(-1).content);
  const { model, call } = await testServer(reply, { home });
  await telegram.say({ id: "1", sender: "me", text: await (await storeOf(home)).users.pairingCode("") });
  await expect.poll(() => telegram.sent.length).toBe(1);

  for (const [index, day] of ["07", "08"].entries()) {
    vi.setSystemTime(new Date(`2030-01-${day}T09:00Z`));
    const text = expect.stringContaining("Invoice for tea");
    await expect.poll(() => webhook.received[index]).toMatchObject({ event: "done", task, text });
    await expect.poll(() => telegram.sent[index + 1]).toMatchObject({ to: "me", text });
  }
  expect(model.requests[2].messages.at(-1).content).toContain("The last finished run began at 2030-01-07 09:00");
  expect(await (await call("/api/schedules/runs")).json()).toMatchObject([{ outcome: "done" }, { outcome: "done" }]);
  expect([webhook.received.length, telegram.sent.length]).toEqual([2, 3]);
});

test("a waiting run is notified once across failures and a restart, and its outcome follows an approval elsewhere", async () => {
  shortenWaits();
  const bin = tempFolder({ "notify-send": '#!/bin/sh\nprintf "%s\\n" "$@" >> "$0.args"\n' });
  chmodSync(join(bin, "notify-send"), 0o755);
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  const webhook = await testWebhook(Array(100).fill(503));
  const home = homeWith({ notify: { webhook: webhook.url, desktop: process.platform === "linux" } });
  const { workspace } = await runCalls([read, ["add_schedule", daily]], { home });
  const answer = "-u <b>$(id)</b> C:\\new";
  const reply = ({ messages }) => (messages.at(-1).role === "user" ? { calls: [mark("a")] } : answer);
  const { call, restart, reports } = await testServer(reply, { home });
  const [{ id, thread, next }] = await (await call("/api/schedules")).json();
  const { clawgraph } = await testCli(reply, { home });

  await clawgraph(["schedules", "pause", id]);
  expect((await clawgraph(["schedules", "run", id])).stdout).toMatch(/^Started/);
  await expect.poll(() => reports.join()).toContain("503");
  expect((await call(`/api/schedules/${id}/run`, {})).status).toBe(409);
  await restart();
  webhook.statuses.splice(0, 100, 200, 307);
  await expect.poll(() => webhook.statuses).toEqual([307]);

  await clawgraph(["approve", thread]);
  await expect.poll(() => reports.join()).toContain("Redirects are not followed");
  await schedulesChecked();
  const distinct = [...new Map(webhook.received.map((each) => [each.id, each])).values()];
  expect(distinct).toMatchObject([
    { event: "waiting", thread },
    { event: "done", text: answer },
  ]);
  expect([marks(workspace), webhook.received.at(-1).path]).toEqual([["a"], "/hook/secret-path"]);
  expect(reports.join()).not.toContain("secret-path");
  expect(await (await call("/api/schedules")).json()).toMatchObject([
    { next, paused: true, last: { outcome: "done" } },
  ]);

  for (const platform of ["darwin", "win32"] as const) {
    expect(
      desktopCommand(platform, "t", answer)
        .args.filter((arg) => arg !== answer)
        .join(),
    ).not.toContain("$(id)");
  }
  if (process.platform !== "linux") return;
  await expect
    .poll(() => readFileSync(join(bin, "notify-send.args"), "utf8"))
    .toContain("--\nClawgraph · Done: Report\n-u &lt;b&gt;$(id)&lt;/b&gt; C:\\\\new\n");
});

test("with no server, a schedule is edited and run in the terminal, with the folders that it was made with", async () => {
  const [added, other] = [tempFolder({ "a.txt": "alpha" }), tempFolder()];
  const look = { calls: [["read_file", { path: join(added, "a.txt") }]] };
  const script = [{ calls: [read] }, { calls: [["add_schedule", daily]] }, "ok", look, "seen", look];
  const { clawgraph, json } = await testCli(script);
  const { stderr } = await clawgraph(["run", "daily", "--yes", "--folder", added]);
  expect(stderr).toMatch(/Nothing runs schedules.*Nobody will be told/s);
  const { 0: made } = await json("schedules");
  expect(made).toMatchObject({ folders: [added], rules: [], notifies: [] });
  expect(await clawgraph(["schedules", "run", made.id])).toMatchObject({ stdout: "seen", exitCode: 0 });

  expect((await clawgraph(["schedules", "edit", made.id, "--cron", "nine"])).exitCode).toBe(2);
  const edited = await json("schedules", "edit", made.id, "--every-minutes", "60", "--folder", other);
  expect(edited).toMatchObject({ task: "Report", when: "every hour", folders: [other] });
  expect((await clawgraph(["schedules", "run", made.id])).exitCode).toBe(3);
  expect((await clawgraph(["schedules", "runs"])).stdout).toMatch(/waiting.*\n.*done/);
});

test("a rule that allows add_schedule does not let it name a new folder unasked", async () => {
  const home = homeWith({ rules: { allow: ["add_schedule"] } });
  const folder = tempFolder();
  const { asked } = await runCalls([read, ["add_schedule", daily], ["add_schedule", { ...daily, folders: [folder] }]], {
    home,
  });
  expect(asked).toMatchObject([{ args: { folders: [folder] } }]);
});

test("a named user's schedule gains no folder, and does not report to the operator's webhook", async () => {
  shortenWaits();
  const [webhook, outside, workspace] = [await testWebhook(), tempFolder(), tempFolder()];
  const home = homeWith({ notify: { webhook: webhook.url } });
  const store = await storeOf(home);
  const token = await store.users.issue({ name: "ann", workspace, agent: false });
  await store.threads.touch({ id: "t", owner: "ann", workspace, title: "" });
  await store.threads.setFolders("t", [outside]);
  await store.threads.setRules("t", ["add_schedule", `read_file(${outside}/**)`, "sandbox(*)"]);
  const calls = [
    ["add_schedule", { ...daily, folders: [outside] }],
    ["add_schedule", daily],
  ];
  const server = await testServer([{ calls: [read] }, { calls }, "ok", "hers", "mine"], { home });
  const call = (path: string, body?: object, method = body ? "POST" : "GET") =>
    server.call(path, body, { method, headers: { authorization: `Bearer ${token}` } });
  await call("/chat", { message: "daily", thread: "t" });
  const listed = await (await call("/api/schedules")).json();
  expect(listed).toMatchObject([{ folders: [], rules: ["sandbox(*)"], notifies: [] }]);
  const [{ id }] = listed;
  expect((await call(`/api/schedules/${id}`, { folders: [outside] }, "PATCH")).status).toBe(403);
  await call(`/api/schedules/${id}/run`, {});
  await expect.poll(() => store.schedules.runs({ outcome: "done" })).toHaveLength(1);

  const timing = JSON.stringify({ every_minutes: 60, time_zone: "UTC" });
  await store.schedules.add({ id: "s", owner: "", workspace, task: "go", timing, next_at: 1 });
  await expect.poll(() => webhook.received).toMatchObject([{ text: "mine" }]);
  expect((await call("/api/schedules/s/run", {})).status).toBe(404);
  expect(await (await call("/api/schedules/runs")).json()).toMatchObject([{ schedule: id }]);
});

test("a run from the API is notified only if it took long", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  shortenWaits();
  const webhook = await testWebhook();
  function reply({ messages }) {
    if (messages.at(-1).content.includes("slow")) vi.setSystemTime(Date.now() + 61_000);
    return "finished";
  }
  const { call } = await testServer(reply, { home: homeWith({ notify: { webhook: webhook.url } }) });
  for (const message of ["quick", "slow"]) await call("/chat", { message });
  await expect.poll(() => webhook.received).toMatchObject([{ title: "Done: slow", text: "finished" }]);
});
