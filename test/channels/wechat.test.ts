import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { Refused } from "../../src/chat-apps/contract.js";
import type { WechatSettings } from "../../src/chat-apps/wechat/api.js";
import { openWechat } from "../../src/chat-apps/wechat/connect.js";
import { startWechat } from "./platforms/wechat.js";
import { listenTo, memoryPort } from "./platforms/wecom-port.js";

async function wechat(options?: { holdMs: number }) {
  const platform = await startWechat(options);
  onTestFinished(platform.close);
  const memory = memoryPort();
  const settings = platform.settings as WechatSettings;
  const channel = await openWechat(settings, memory.port);
  const ann = (key = "k") => ({ chat: "ann", group: false, key, handle: memory.received.at(-1)?.handle });
  return { platform, settings, channel, ann, ...memory, ...(await listenTo(channel)) };
}

test("ids beyond 2^53 stay exact, and text that looks like one is left alone", async () => {
  const { platform, received, stop, ended } = await wechat();
  const said = [
    { id: "18446744073709551614", sender: "ann", text: '{"message_id": 5}' },
    { id: "18446744073709551615", sender: "ann", text: "你好" },
  ];
  await Promise.all(said.map(platform.say));
  expect(received).toMatchObject(said);
  stop();
  expect(await ended).toBeUndefined();
});

test("the cursor moves only past what was stored", async () => {
  const { platform, channel, received, disk, ended } = await wechat();
  await platform.say({ id: "1", sender: "ann", text: "one" });
  disk.full = true;
  const second = platform.say({ id: "2", sender: "ann", text: "two" });
  expect(String(await ended)).toContain("disk full");
  disk.full = false;
  await listenTo(channel);
  await second;
  expect(received.map(({ text }) => text)).toEqual(["one", "two"]);
});

test("a login that goes stale is refused for good, and the next does not use its cursor", async () => {
  const { platform, settings, channel, port, received, disk, ended } = await wechat();
  await platform.connected();
  platform.faults.token = "new";
  const said = platform.say({ id: "1", sender: "ann", text: "one" });
  for (const error of [await ended, await (await listenTo(channel)).ended]) {
    expect(error).toBeInstanceOf(Refused);
    expect(String(error)).toContain("setup wechat");
  }
  disk.state = disk.state?.replace("at-1", "unknown to the new login");
  await listenTo(await openWechat({ ...settings, token: "new" }, port));
  await said;
  expect(received.at(-1)?.text).toBe("one");
});

test("a poll that is never answered is made again", async () => {
  const { platform, received } = await wechat({ holdMs: 300 });
  await platform.connected();
  platform.faults.unanswered = 1;
  await expect.poll(() => platform.faults.unanswered, { timeout: 10_000 }).toBe(0);
  await platform.say({ id: "1", sender: "ann", text: "one" });
  expect(received).toMatchObject([{ text: "one" }]);
});

test("junk updates, groups and the bot's own messages are skipped, and a junk answer is retried", async () => {
  const { platform, channel, received, ended } = await wechat();
  const voice = { message_id: 1, from_user_id: "ann", item_list: [{ type: 3, voice_item: { text: "你好" } }] };
  const others = [null, {}, { ...voice, item_list: 5 }, { ...voice, message_type: 2 }, { ...voice, group_id: "g" }];
  platform.faults.junk = "<html>";
  const taken = Promise.all([...others, voice].map((update) => platform.raw(JSON.stringify(update))));
  expect(String(await ended)).toContain("cannot be read");
  await listenTo(channel);
  await taken;
  expect(received).toMatchObject([{ id: "1", text: "你好" }]);
});

test("a reply past the quota can be sent after the next message, and its file is uploaded once", async () => {
  const { platform, channel, ann } = await wechat();
  const file = { name: "报告.pdf", bytes: randomBytes(1000) };
  await platform.say({ id: "1", sender: "ann", text: "go" });
  for (let count = 0; count < 10; count++) await channel.sendText(ann(`k${count}`), "part");
  const error = await channel.sendFile?.(ann(), file).catch((thrown) => thrown);
  expect(String(error)).toContain("until the person writes again");
  expect(error).not.toBeInstanceOf(Refused);
  await platform.say({ id: "2", sender: "ann", text: "more" });
  await channel.sendFile?.(ann(), file);
  expect(platform.sent.slice(10)).toMatchObject([{ file }]);
  expect(platform.slots.size).toBe(1);
});

test("markup is shown as it was written, and a full message fits however it is escaped", async () => {
  const { platform, channel, ann } = await wechat();
  await platform.say({ id: "1", sender: "ann", text: "go" });
  const texts = ['rm a*b c*d <a href="https://example.com">x</a> ![](y)', "```\n".repeat(channel.size / 4)];
  for (const text of texts) await channel.sendText(ann(), text);
  expect(platform.sent.map(({ text }) => text)).toEqual(texts);
});

test.each([
  ["image.jpg", "(picture)"],
  ["数据.csv", "数据.csv"],
])("%s comes in decrypted and bounded, and goes back encrypted", async (name, shown) => {
  const { platform, channel, received, ann } = await wechat();
  const file = { name, bytes: randomBytes(4096) };
  await platform.say({ id: "1", sender: "ann", file });
  const attachment = received[0]?.attachments?.[0] ?? expect.unreachable();
  expect({ name: attachment.name, bytes: await channel.download(attachment, 4096) }).toEqual(file);
  for (const most of [4095, 100]) await expect(channel.download(attachment, most)).rejects.toThrow();
  await channel.sendFile?.(ann(), file);
  expect(platform.sent).toMatchObject([{ file: { ...file, name: shown } }]);
});
