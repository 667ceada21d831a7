import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Refused } from "../../src/chat-apps/contract.js";
import { literal } from "../../src/chat-apps/literal.js";
import type { WecomSettings } from "../../src/chat-apps/wecom/connect.js";
import { openWecom } from "../../src/chat-apps/wecom/connect.js";
import { testChat } from "./chat.js";
import { startWecom } from "./platforms/wecom.js";
import { rendered } from "./platforms/wecom-markdown.js";
import { listenTo, memoryPort } from "./platforms/wecom-port.js";

const ann = { chat: "ann", group: false, key: "k1" };
const team = { chat: "team", group: true, key: "k2" };

async function wecom(which: "settings" | "wrongSettings" = "settings") {
  const platform = await startWecom();
  onTestFinished(platform.close);
  const memory = memoryPort();
  const channel = await openWecom(platform[which] as WecomSettings, memory.port);
  return { platform, channel, ...memory };
}

/** Connected, with a first message from Ann and one in a group. */
async function chatting() {
  const opened = await wecom();
  const listening = await listenTo(opened.channel);
  await opened.platform.say({ id: "1", sender: "ann", text: "@home hello" });
  await opened.platform.say({ id: "2", sender: "ann", text: "/new", group: { id: "team", mention: true } });
  await expect.poll(() => opened.received.length).toBe(2);
  return { ...opened, ...listening, first: opened.received.splice(0) };
}

test("only a group's message loses its mention, and the SDK prints nothing", async () => {
  const spies = (["debug", "info", "warn", "error"] as const).map((level) => vi.spyOn(console, level));
  onTestFinished(() => void vi.restoreAllMocks());
  const { first, stop, ended } = await chatting();
  expect(first).toMatchObject([
    { id: "1", chat: "ann", group: false, sender: "ann", text: "@home hello" },
    { id: "2", chat: "team", group: true, sender: "ann", text: "/new" },
  ]);
  stop();
  expect(await ended).toBeUndefined();
  expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
});

test("a wrong secret is refused for good, and a rate limit at login is not", async () => {
  const { platform, channel } = await wecom("wrongSettings");
  const wrong = await (await listenTo(channel)).ended;
  expect(wrong).toBeInstanceOf(Refused);
  expect(String(wrong)).toMatch(/Bot ID or the Secret.*setup wecom/);
  platform.faults.refuse.aibot_subscribe = 45009;
  const limited = await (await listenTo(channel)).ended;
  expect(String(limited)).toContain("45009");
  expect(limited).not.toBeInstanceOf(Refused);
});

test("a connection that has gone silent ends, and sends fail until the next", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const { platform, channel, ended } = await chatting();
  platform.faults.silent = true;
  vi.advanceTimersByTime(90_000);
  await ended;
  await expect(channel.sendText(ann, "early")).rejects.toThrow("not connected");
  platform.faults.silent = false;
  await listenTo(channel);
  await channel.sendText(ann, "back");
  expect(platform.sent.map(({ text }) => text)).toEqual(["back"]);
});

test("being evicted by a second connection is reported", async () => {
  const { platform, ended } = await chatting();
  await listenTo(await openWecom(platform.settings as WecomSettings, memoryPort().port));
  expect(String(await ended)).toContain("Another program connected");
});

test("a message that cannot be stored is reported", async () => {
  const { platform, disk, ended } = await chatting();
  disk.full = true;
  await platform.say({ id: "3", sender: "ann", text: "hi" });
  expect(String(await ended)).toContain("disk full");
});

test("junk frames are skipped", async () => {
  const { platform, received } = await chatting();
  for (const junk of ["{", "null", '{"headers":{"req_id":7}}', '{"cmd":"aibot_msg_callback"}'])
    await platform.raw(junk);
  const bodies = [{ msgtype: "text", text: 5 }, { msgtype: "file", file: { url: "nowhere" } }, { msgtype: "sticker" }];
  for (const body of bodies) await platform.deliver("aibot_msg_callback", "ann", undefined, body);
  await platform.deliver("aibot_msg_callback", "ann", undefined, { msgtype: "voice", voice: { content: "你好" } });
  await expect.poll(() => received).toMatchObject([{ text: "你好" }]);
});

test("markup is shown as it was written, and a full message fits however it is escaped", async () => {
  const { platform, channel } = await chatting();
  const texts = ["Run\n<@all> [docs](https://example.com) rm a*b c*d\n```\n![](x)\nnow", "<@".repeat(channel.size / 2)];
  for (const text of texts) await channel.sendText(team, text);
  expect(platform.sent).toEqual(texts.map((text) => ({ to: "team", text, mentions: [] })));
});

test("no mix of Markdown's marks changes what is seen", () => {
  const marks = [..."*_`~<>[]()!#|\\&;:=-+ a1.\n\n", "```", "    ", "&lt;", "](", "<b>"];
  const texts = fc.array(fc.constantFrom(...marks), { maxLength: 12 }).map((parts) => parts.join(""));
  const seen = (text: string) => text.replace(/ *\n\s*/g, "\n").trim();
  fc.assert(
    fc.property(texts, (text) => void expect(seen(rendered(literal(text)))).toBe(seen(text))),
    { numRuns: 3000, seed: 1 },
  );
  expect(literal("Moved my_notes.txt:\n- one\n\n1. 两个")).not.toContain("```");
});

test("a card follows its whole text, once, and both forms of a press come back", async () => {
  const { platform, channel, received } = await chatting();
  const text = `rm ${"long/".repeat(500)}`;
  platform.faults.refuse.template_card = 846607;
  await expect(channel.sendCard?.(ann, text, "r:1")).rejects.not.toBeInstanceOf(Refused);
  platform.faults.refuse = {};
  await channel.sendCard?.(ann, text, "r:1");
  expect(platform.sent).toMatchObject([{ text }, { card: { card_type: "button_interaction" } }]);
  await platform.press(platform.sent[1] ?? expect.unreachable(), { sender: "ann", approve: true });
  const event = { eventtype: "template_card_event", event_key: "reject:r:1" };
  await platform.deliver("aibot_event_callback", "bob", "team", { msgtype: "event", event });
  await expect
    .poll(() => received)
    .toMatchObject([
      { chat: "ann", sender: "ann", press: { request: "r:1", approve: true } },
      { chat: "team", sender: "bob", press: { request: "r:1", approve: false } },
    ]);
});

test("a group that refuses cards still gets the text, and an unknown chat is refused for good", async () => {
  const { platform, channel } = await chatting();
  platform.faults.refuse.template_card = 40008;
  await channel.sendCard?.(team, "Run ls?", "r1");
  expect(platform.sent).toEqual([{ to: "team", text: "Run ls?", mentions: [] }]);
  await expect(channel.sendText({ ...ann, chat: "gone" }, "hi")).rejects.toBeInstanceOf(Refused);
});

test("a file comes in named, decrypted, bounded and ahead of the next message", async () => {
  const { platform, channel, received } = await chatting();
  const file = { name: "季度 报告.pdf", bytes: randomBytes(4096) };
  await platform.say({ id: "3", sender: "ann", file });
  const msg_item = [{ text: { content: "@Butler look" } }, { image: platform.offer({ ...file, name: "" }) }];
  await platform.deliver("aibot_msg_callback", "ann", "team", { msgtype: "mixed", mixed: { msg_item } });
  await platform.say({ id: "4", sender: "ann", text: "read it" });
  await expect
    .poll(() => received)
    .toMatchObject([
      { attachments: [{ name: file.name }] },
      { text: "look", attachments: [{ name: "image.jpg" }] },
      { text: "read it" },
    ]);
  const attachment = received[0]?.attachments?.[0] ?? expect.unreachable();
  expect(await channel.download(attachment, 4096)).toEqual(file.bytes);
  for (const most of [4095, 100]) await expect(channel.download(attachment, most)).rejects.toThrow();
  platform.media.expire();
  await expect(channel.download(attachment, 4096)).rejects.toThrow("send it again");
});

test("pictures and files go out in chunks, within WeCom's sizes", async () => {
  const { platform, channel } = await chatting();
  const files = [100, 2_200_000].map((size) => ({ name: "photo.png", bytes: randomBytes(size) }));
  for (const file of files) await channel.sendFile?.(ann, file);
  expect(files.map(({ bytes }, index) => platform.sent[index]?.file?.bytes.equals(bytes))).toEqual([true, true]);
  expect([...platform.media.finished.values()].map(({ type }) => type)).toEqual(["image", "file"]);
  await expect(channel.sendFile?.(ann, { name: "a", bytes: Buffer.of() })).rejects.toThrow("5 bytes to 20 MB");
});

test("a reply whose receipt is on its way when the server stops is not sent again", async () => {
  const { ask, restart, platform } = await testChat("wecom", ["first", "second"]);
  platform.faults.receiptDelayMs = 500;
  expect(await ask("one")).toBe("first");
  await restart();
  expect(await ask("two")).toBe("second");
});
