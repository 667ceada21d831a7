// What a chat learns when its request is settled elsewhere. The model is scripted.
import { expect, onTestFinished, test } from "vitest";
import { createAgent } from "../../src/index.js";
import { mark, marks } from "../support/counter.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { shortenWaits } from "../support/waits.js";
import { homeWith, PLATFORMS, testChat } from "./chat.js";

test("a chat hears once who answered and where, loses the buttons, and gets the rest of the turn", async () => {
  const [two, one] = [{ calls: [mark("a"), mark("b")] }, (name: string) => ({ calls: [mark(name)] })];
  const script = [two, one("c"), "Finished.", one("d"), "Changed.", one("e")];
  const { say, hear, hearRequest, call, home, workspace, model, platform, store } = await testChat("telegram", script);
  const { threads, close } = await createAgent({ home, workspace, model: model.settings });
  onTestFinished(close);
  /** A request that the chat has got, and that is recorded as shown. */
  async function shown() {
    const request = await hearRequest();
    const [{ id }] = await store.threads.list("");
    await expect
      .poll(async () => (await store.chats.shownOf(id)).map(({ code }) => String(code)))
      .toContain(request.code);
    return request;
  }
  await say("go");
  const [a, b] = [await shown(), await shown()];
  const [{ thread }] = await threads.list();
  const [first, second] = (await threads.get(thread)).pending;

  const decisions = { [first.id]: { type: "approve" }, [second.id]: { type: "reject" } } as const;
  const { pending } = await threads.decide(thread, decisions, { via: "terminal" });
  expect((await hear()).text.split("\n")).toEqual([
    `Request ${a.code} was approved by the operator in the terminal.`,
    `Request ${b.code} was rejected by the operator in the terminal.`,
  ]);
  const c = await shown();
  await call(`/api/threads/${thread}/decisions`, { decisions: { [pending[0].id]: "approve" } });
  expect((await hear()).text).toBe(`Request ${c.code} was approved by the operator through the API.`);
  expect((await hear()).text).toMatch(/^Finished\./);

  await say("more");
  const d = await shown();
  await say("something else");
  expect((await hear()).text).toBe(`Request ${d.code} was not run: a newer message took its place.`);
  expect((await hear()).text).toBe("Changed.");
  await threads.resume(thread);

  await say("again");
  const e = await shown();
  await threads.delete(thread);
  expect((await hear()).text).toBe(`Request ${e.code} no longer waits: its thread has moved on.`);
  expect(platform.sent.filter(({ card }) => card).map((card) => card.buttonsRemoved)).toEqual(Array(5).fill(true));
  expect(marks(workspace)).toEqual(["a", "c"]);
});

test("an expired WeChat login is told once, also in the operator's other chat, and its replies are kept", async () => {
  shortenWaits();
  const [wechat, telegram] = [await PLATFORMS.wechat(), await PLATFORMS.telegram()];
  for (const { close } of [wechat, telegram]) onTestFinished(close);
  const { home, reports } = await testServer([], {
    home: homeWith({ wechat: wechat.settings, telegram: telegram.settings }),
  });
  const { threads, outbox } = await storeOf(home);
  const chat = String(telegram.messageOf({ id: "1", sender: "me" }).chat.id);
  await threads.touch({ id: "earlier", workspace: home, channel: "telegram", chat });
  await wechat.connected();
  wechat.faults.token = "another login";
  for (const to of ["ann", "bob"]) await outbox.post({ channel: "wechat", chat: to }, { type: "text", text: "Kept." });
  await expect.poll(() => telegram.sent).toMatchObject([{ text: expect.stringMatching(/setup wechat.*restart/) }]);
  expect(reports.filter((report) => !report.endsWith("connected"))).toEqual([telegram.sent[0].text]);
  expect(await outbox.chatsWithMessages("wechat")).toHaveLength(2);
});
