import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Refused } from "../../src/chat-apps/contract.js";
import type { TelegramSettings } from "../../src/chat-apps/telegram/api.js";
import { openTelegram } from "../../src/chat-apps/telegram/connect.js";
import { shortenWaits } from "../support/waits.js";
import { testChat } from "./chat.js";
import { replyTo } from "./platforms/listener.js";
import { BOT, startTelegram } from "./platforms/telegram.js";
import { listenTo, memoryPort } from "./platforms/wecom-port.js";

const PNG = Buffer.from("89504e470d0a1a0a0000", "hex");
const team = { id: "team", mention: false };

/** Polling, although a webhook was set, with one message received. */
async function chatting() {
  shortenWaits();
  const platform = await startTelegram();
  onTestFinished(platform.close);
  platform.faults.webhook = true;
  const memory = memoryPort();
  const channel = await openTelegram(platform.settings as TelegramSettings, memory.port);
  const listening = await listenTo(channel);
  await platform.say({ id: "1", sender: "ann", text: "hello" });
  return { platform, channel, ...memory, ...listening, ann: replyTo(memory.received.pop()) };
}

test("/start pairs with a code and otherwise helps, and a 429 is waited out", { tags: "slow" }, async () => {
  const { ask, store, platform, model, reports, workspace } = await testChat("telegram", []);
  await store.users.issue({ name: "li", workspace, agent: false });
  expect(await ask("/start", { sender: "li" })).toMatch(/private/);
  expect(await ask(`/start ${await store.users.pairingCode("li")}`, { sender: "li" })).toMatch(/^Paired/);
  // Longer than the waits that tests shorten.
  platform.faults.floodUntil = Date.now() + 2900;
  expect(await ask("/start")).toContain("/new");
  expect([platform.faults.tooEarly, model.requests, reports]).toEqual([1, [], ["telegram: connected"]]);
});

test("an update is confirmed only once it is stored, and a second poller is named", async () => {
  const { platform, channel, received, disk, ended } = await chatting();
  disk.full = true;
  const said = platform.say({ id: "2", sender: "ann", text: "two" });
  expect(String(await ended)).toContain("disk full");
  disk.full = false;
  const again = await listenTo(channel);
  await said;
  expect(received).toMatchObject([{ text: "two" }]);
  await listenTo(channel);
  expect(String(await again.ended)).toContain("Another program");
});

test("in a group only what names or answers this bot counts, and an album is one message", async () => {
  const { platform, channel, received } = await chatting();
  const push = (id: number, text: string, more = {}, file = undefined) =>
    platform.push({
      message: { ...platform.messageOf({ id: String(id), sender: "ann", text, group: team, file }), ...more },
    });
  const texts = ["/undo@Butler_Bot --only a", "/new@other_bot", "/new", "@butler_bot2 hi", "me@butler_bot.org"];
  await Promise.all([
    ...texts.map((text, index) => push(index, text)),
    push(5, "approve 3", { reply_to_message: { from: BOT } }),
    push(6, undefined, { reply_to_message: { from: BOT }, sticker: {} }),
    platform.push({ message: 7 }),
  ]);
  const photo = (id: number, text?: string) => push(id, text, { media_group_id: "9" }, { name: "a.jpg", bytes: PNG });
  const first = photo(7);
  // The rest comes after the bot has seen the first.
  await new Promise(setImmediate);
  await Promise.all([first, photo(8, "@butler_bot 看看")]);
  expect(received).toMatchObject([
    { text: "/undo --only a", group: true },
    { text: "approve 3" },
    { text: expect.stringContaining("cannot be read") },
    { text: "看看", attachments: [{ name: "image.jpg" }, { name: "image.jpg" }] },
  ]);
  expect(await channel.download(received[3].attachments[1], 100)).toEqual(PNG);
});

test("text mentions nobody, a press is answered, and files keep to Telegram's limits", async () => {
  const { platform, channel, received, ann } = await chatting();
  const texts = ["😀 问@durov <b>*x*</b> https://example.com /undo", "@abc ".repeat(200), "x".repeat(channel.size)];
  for (const text of texts) await channel.sendCard(ann, text, "7");
  expect(platform.sent).toMatchObject(texts.map((text) => ({ text, mentions: [] })));
  await platform.press(platform.sent[0], { sender: "ann", approve: false });
  expect(received).toMatchObject([{ press: { request: "7", approve: false } }]);
  await expect.poll(() => platform.unansweredPresses.size).toBe(0);

  await channel.sendFile(ann, { name: "chart.PNG", bytes: PNG });
  await channel.sendFile(ann, { name: "长 图;1.png", bytes: Buffer.from("not an image") });
  expect(platform.sent.slice(3).map(({ file }) => file.name)).toEqual(["(photo)", "长 图_1.png"]);
  await expect(channel.sendFile(ann, { name: "a", bytes: Buffer.of() })).rejects.toThrow("empty");
  await platform.say({ id: "2", sender: "ann", file: { name: "big.zip", bytes: Buffer.alloc(21e6) } });
  await expect(channel.download(received[1].attachments[0], 100e6)).rejects.toThrow("over 20 MB");
  await expect(channel.sendText({ ...ann, chat: "1" }, "hi")).rejects.toThrow(Refused);
});

test("no error holds the token, even where the answer quotes the address", async () => {
  const { platform, channel, ann } = await chatting();
  const path = `/bot${platform.settings.token}/sendMessage`;
  const answers = [
    new Response(path, { status: 502 }),
    Response.json({ ok: false, error_code: 500, description: path }),
  ];
  for (const answer of [...answers, undefined]) {
    platform.faults.next.sendMessage = answer;
    if (!answer) await platform.close();
    const error = await channel.sendText(ann, "hi").catch((thrown) => thrown);
    expect(error.message).toMatch(/^(Cannot reach|Telegram answered)/);
    expect(inspect(error, { depth: 9 })).not.toContain("secret_of");
  }
});
