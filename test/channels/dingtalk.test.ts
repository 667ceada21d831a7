import { randomBytes } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type Attachment, Refused } from "../../src/chat-apps/contract.js";
import { openDingtalk } from "../../src/chat-apps/dingtalk/connect.js";
import { frameOf, MESSAGES, startDingtalk } from "./platforms/dingtalk.js";
import { listen, recordingPort, replyTo } from "./platforms/listener.js";

const hello = { id: "1", sender: "ann", text: "你好" };
const team = { id: "team", mention: true };

async function open(more = {}) {
  const dingtalk = await startDingtalk();
  onTestFinished(dingtalk.close);
  const { port, received, store } = recordingPort();
  return { dingtalk, received, store, channel: await openDingtalk({ ...dingtalk.settings, ...more }, port) };
}

/** Connected, with one message received. */
async function chatting() {
  const opened = await open();
  const listening = await listen(opened.channel);
  await opened.dingtalk.say(hello);
  return { ...opened, ...listening, to: replyTo(opened.received[0]) };
}

describe("the stream", () => {
  test("a wrong secret is refused in plain words, without the secret", async () => {
    const { channel } = await open({ clientSecret: "not-the-client-secret" });
    const error = await listen(channel).catch((error) => error);
    expect(error).toBeInstanceOf(Refused);
    expect(error.message).toMatch(/Client ID or Client Secret.*setup dingtalk/);
    expect(error.message).not.toContain("not-the-client-secret");
  });

  test("an outage is an error to try again after", async () => {
    const { dingtalk, channel, ended } = await chatting();
    await dingtalk.close();
    await ended;
    const error = await listen(channel).catch((error) => error);
    expect(error.message).toMatch(/Cannot reach 127.0.0.1/);
    expect(error).not.toBeInstanceOf(Refused);
  });

  test("a ping is echoed, and a notice to disconnect makes way for a new connection", async () => {
    const { dingtalk, channel, received, ended } = await chatting();
    await dingtalk.push("ping", { opaque: "abc" });
    expect(dingtalk.answers.at(-1)).toMatchObject({ code: 200, data: '{"opaque":"abc"}' });
    await dingtalk.gateway.raw(frameOf("disconnect", { reason: "connection is expired" }));
    await ended;
    await listen(channel);
    await dingtalk.say({ ...hello, id: "2" });
    expect(received).toHaveLength(2);
  });

  test("a connection that has gone silent ends", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => void vi.useRealTimers());
    const { dingtalk, ended } = await chatting();
    await dingtalk.gateway.freeze();
    await vi.advanceTimersByTimeAsync(30_000);
    await expect(ended).resolves.toBeUndefined();
  });

  test("junk is passed over", async () => {
    const { dingtalk, received } = await chatting();
    const notJson = JSON.stringify({ headers: { topic: MESSAGES }, data: "{" });
    for (const junk of ["", "null", "<html>", Buffer.from([255, 0]), notJson]) await dingtalk.gateway.raw(junk);
    expect(await dingtalk.push(MESSAGES, { msgId: 7 })).toBe(200);
    expect(await dingtalk.push("/v1.0/card/instances/callback", {})).toBe(404);
    await dingtalk.say({ ...hello, id: "2" });
    expect(received.map(({ id }) => id)).toEqual(["msg1==", "msg2=="]);
  });

  test("a message that was not stored is not acknowledged", async () => {
    const { dingtalk, store } = await chatting();
    store.full = true;
    await dingtalk.gateway.raw(frameOf(MESSAGES, dingtalk.messageOf({ ...hello, id: "2" }), "lost"));
    for (const opaque of ["a", "b"]) await dingtalk.push("ping", { opaque });
    expect(dingtalk.answers.map(({ headers }) => headers.messageId)).not.toContain("lost");
  });
});

describe("messages", () => {
  test("replies go to the sender or the group through the API, never to an address in the message", async () => {
    const { dingtalk, channel, received, to } = await chatting();
    await dingtalk.say({ ...hello, id: "2", group: team });
    expect(received[1]).toMatchObject({ group: true, sender: "ann", text: "你好" });
    await channel.sendText(to, "direct");
    await channel.sendText(replyTo(received[1]), "group");
    expect(dingtalk.sent).toMatchObject([
      { to: "ann", text: "direct" },
      { to: "team", text: "group" },
    ]);
    expect(dingtalk.requests.map(({ path }) => path)).not.toContain("/robot/sendBySession");
  });

  test("someone from another organisation is not taken for the member with the same user id", async () => {
    const { dingtalk, received } = await chatting();
    await dingtalk.push(MESSAGES, { ...dingtalk.messageOf({ ...hello, id: "2", group: team }), senderCorpId: "other" });
    await dingtalk.push(MESSAGES, { ...dingtalk.messageOf({ ...hello, id: "3" }), senderCorpId: "other" });
    expect(received.map(({ sender }) => sender)).toEqual(["ann", "$:LWCP_v1:$ann"]);
  });

  test.for([
    [
      "richText",
      { richText: [{ text: "see " }, { type: "picture", downloadCode: "c" }, { text: "this" }] },
      "see this",
      ["image.png"],
    ],
    ["audio", { downloadCode: "c", recognition: "整理下载文件夹" }, "整理下载文件夹", []],
    ["video", { downloadCode: "c", videoType: "mp4", duration: "5" }, "", ["video.mp4"]],
    ["unknownMsgType", { unknownMsgType: "暂不支持" }, expect.stringContaining("cannot be read"), []],
  ] as const)("a message of type %s gives its words and files", async ([msgtype, content, text, names]) => {
    const { dingtalk, received } = await chatting();
    await dingtalk.push(MESSAGES, { ...dingtalk.messageOf({ ...hello, id: "2" }), text: undefined, msgtype, content });
    expect(received[1]).toMatchObject({ text, attachments: names.map((name) => ({ name })) });
  });

  test("a file is downloaded up to the limit, and its host is not shown the token", async () => {
    const { dingtalk, channel, received } = await chatting();
    const bytes = randomBytes(2000);
    await dingtalk.say({ ...hello, id: "2", file: { name: "报告.pdf", bytes } });
    const file = received[1]?.attachments?.[0] as Attachment;
    expect(file.name).toBe("报告.pdf");
    expect(await channel.download(file, 2000)).toEqual(bytes);
    expect(dingtalk.requests.at(-1)?.path).toBe("/storage/code2");
    expect(JSON.stringify(dingtalk.requests.at(-1))).not.toContain([...dingtalk.tokens][0]);
    await expect(channel.download(file, 1999)).rejects.toThrow();
  });

  test("files and images are sent, also after the token has gone stale", async () => {
    const { dingtalk, channel, to } = await chatting();
    const bytes = randomBytes(100);
    for (const name of ["报告.pdf", "chart.png"]) {
      await channel.sendFile?.(to, { name, bytes });
      dingtalk.tokens.clear();
    }
    expect(dingtalk.sent.map(({ file }) => file)).toEqual(["报告.pdf", "image"].map((name) => ({ name, bytes })));
    const large = { name: "large.zip", bytes: Buffer.alloc(20 * 1024 * 1024 + 1) };
    await expect(channel.sendFile?.(to, large)).rejects.toThrow(/over 20 MB/);
  });

  test("the full size fits however it is escaped", async () => {
    const { dingtalk, channel, to } = await chatting();
    for (const letter of ['"', "\n", "\x01"]) await channel.sendText(to, letter.repeat(channel.size));
    expect(dingtalk.sent.map(({ text }) => text)).toEqual(
      ['"', "\n", "\uFFFD"].map((each) => each.repeat(channel.size)),
    );
    await expect(channel.sendText(to, "x".repeat(15_000))).rejects.toThrow(Refused);
  });

  test("a stale token is renewed, a rate limit is tried again and a user who has left is given up", async () => {
    const { dingtalk, channel, to } = await chatting();
    await channel.sendText(to, "one");
    dingtalk.tokens.clear();
    await channel.sendText(to, "two");
    for (const failure of ["send.too.fast", "send.byToken.tooFast", "flow"]) {
      dingtalk.failures.push(failure);
      await expect(channel.sendText(to, "fast")).rejects.toSatisfy((error) => !(error instanceof Refused));
    }
    await expect(channel.sendText({ ...to, chat: "gone" }, "hi")).rejects.toThrow(Refused);
    expect(dingtalk.sent.map(({ text }) => text)).toEqual(["one", "two"]);
  });
});
