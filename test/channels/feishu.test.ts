import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type Attachment, Refused } from "../../src/chat-apps/contract.js";
import type { FeishuSettings } from "../../src/chat-apps/feishu/api.js";
import { openFeishu } from "../../src/chat-apps/feishu/connect.js";
import { tempFolder } from "../support/folders.js";
import { startFeishu } from "./platforms/feishu.js";
import { listen, recordingPort, replyTo } from "./platforms/listener.js";
import type { Sent } from "./platforms/platform.js";

const PNG = Buffer.from("89504e470d0a1a0a0000", "hex");
const hello = { id: "1", sender: "ou_ann", text: "你好" };

async function open(more: Partial<FeishuSettings> = {}) {
  const feishu = await startFeishu();
  onTestFinished(feishu.close);
  const { port, received, store } = recordingPort();
  return { feishu, received, store, channel: await openFeishu({ ...feishu.settings, ...more }, port) };
}

/** Connected, with one message received. */
async function chatting() {
  const opened = await open();
  const listening = await listen(opened.channel);
  await opened.feishu.say(hello);
  return { ...opened, ...listening, to: () => replyTo(opened.received[0]) };
}

describe("the long connection", () => {
  test("a wrong secret is refused in plain words, without the secret", async () => {
    const { channel } = await open({ appSecret: "not-the-app-secret" });
    const error = await listen(channel).catch((error) => error);
    expect(error).toBeInstanceOf(Refused);
    expect(error.message).toMatch(/App ID or App Secret.*setup feishu/);
    expect(error.message).not.toContain("not-the-app-secret");
  });

  test("an outage is an error to try again after", async () => {
    const { feishu, channel, ended } = await chatting();
    await feishu.close();
    await ended;
    const error = await listen(channel).catch((error) => error);
    expect(error.message).toMatch(/Cannot reach 127.0.0.1/);
    expect(error).not.toBeInstanceOf(Refused);
  });

  test("a connection that has gone silent ends, and the next one works", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { feishu, channel, received, ended } = await chatting();
    await feishu.gateway.freeze();
    await vi.advanceTimersByTimeAsync(131_000);
    vi.useRealTimers();
    await ended;
    feishu.drop();
    await listen(channel);
    await feishu.say({ ...hello, id: "2" });
    expect(received.map(({ id }) => id)).toEqual(["om_1", "om_2"]);
  });

  test("junk is passed over, and the SDK prints nothing", async () => {
    const prints = (["log", "info", "warn", "error", "debug"] as const).map((name) => vi.spyOn(console, name));
    onTestFinished(() => void vi.restoreAllMocks());
    const { feishu, received } = await chatting();
    for (const junk of ["", "not a frame", Buffer.from([255, 255, 255])]) await feishu.gateway.raw(junk);
    const { header } = feishu.messageEvent(hello);
    expect(await feishu.push({ schema: "2.0", header, event: { message: 7 } })).toBe(200);
    await feishu.say({ ...hello, id: "2", text: "长".repeat(5000) });
    expect(received.map(({ text }) => text)).toEqual(["你好", "长".repeat(5000)]);
    for (const print of prints) expect(print).not.toHaveBeenCalled();
  });

  test("a message that was not stored is not acknowledged", async () => {
    const { feishu, store } = await chatting();
    store.full = true;
    expect(await feishu.push(feishu.messageEvent({ ...hello, id: "2" }))).toBe(500);
  });

  test("the SDK is looked for in the home, and without it the error names setup", async () => {
    const entry = "home/packages/node_modules/@larksuiteoapi/node-sdk/lib/index.js";
    const folder = tempFolder({
      "app/package.json": readFileSync("package.json"),
      [entry]: "exports.WSClient = 'from the home';",
    });
    const contents = `import { hasSdk, loadSdk } from "./src/chat-apps/feishu/sdk.ts";
      for (const home of process.argv.slice(2)) {
        try { console.log(hasSdk(home), loadSdk(home, (english) => english).WSClient); }
        catch (error) { console.log(hasSdk(home), error.message); }
      }`;
    const outfile = join(folder, "app", "main.js");
    const banner = {
      js: 'import { createRequire as __cr } from "node:module"; const require = __cr(import.meta.url);',
    };
    const bundling = { bundle: true, platform: "node", format: "esm", external: ["execa"] as string[] } as const;
    await build({ ...bundling, stdin: { contents, resolveDir: "." }, outfile, banner });
    const homes = [join(folder, "home"), join(folder, "empty")];
    const { stdout } = await execa(process.execPath, [outfile, ...homes], { env: { NODE_PATH: "" } });
    expect(stdout).toMatch(/^true from the home\r?\nfalse .*`clawgraph setup feishu`/);
  });
});

describe("messages", () => {
  test("in a group only a mention of this bot counts, and other people keep their names", async () => {
    const { feishu, received } = await chatting();
    await feishu.say({ ...hello, id: "2", group: { id: "team", mention: false } });
    const event = feishu.messageEvent({
      ...hello,
      id: "3",
      text: "ask @_user_10",
      group: { id: "team", mention: true },
    });
    event.event.message.mentions?.push({ key: "@_user_10", id: { open_id: "ou_li" }, name: "Li" });
    await feishu.push(event);
    expect(received.slice(1)).toMatchObject([{ id: "om_3", chat: "oc_team", group: true, text: "ask @Li" }]);
  });

  test("rich text gives its words, links and images, and a sticker says that it cannot be read", async () => {
    const { feishu, channel, received } = await chatting();
    const first = [
      { tag: "at", user_id: "@_user_1", user_name: "Butler" },
      { tag: "text", text: " see " },
      { tag: "a", text: "this", href: "https://example.com" },
    ];
    const content = { title: "", content: [first, [{ tag: "img", image_key: "img_1" }]] };
    feishu.resources.set("om_2 image img_1", PNG);
    await feishu.push(
      feishu.messageEvent({ ...hello, id: "2", group: { id: "team", mention: true } }, { type: "post", content }),
    );
    await feishu.push(feishu.messageEvent({ ...hello, id: "3" }, { type: "sticker", content: { file_key: "s" } }));
    expect(received[1]?.text).toBe("see this (https://example.com)");
    expect(await channel.download(received[1]?.attachments?.[0] as Attachment, 100)).toEqual(PNG);
    expect(received[2]).toMatchObject({ text: expect.stringContaining("cannot be read"), attachments: [] });
  });

  test("a file is downloaded up to the limit, and a failure is not taken for the file", async () => {
    const { feishu, channel, received } = await chatting();
    const bytes = randomBytes(2000);
    await feishu.say({ ...hello, id: "2", file: { name: "报告.pdf", bytes } });
    const file = received[1]?.attachments?.[0] as Attachment;
    expect(file.name).toBe("报告.pdf");
    expect(await channel.download(file, 2000)).toEqual(bytes);
    await expect(channel.download(file, 1999)).rejects.toThrow();
    feishu.resources.clear();
    await expect(channel.download(file, 2000)).rejects.toThrow(/234003/);
  });

  test("markup stays text, and the full size fits however it is escaped", async () => {
    const { feishu, channel, to } = await chatting();
    const texts = ['<at user_id="all"></at><at id=all></at> [bank](https://example.com)', "\x01".repeat(channel.size)];
    for (const text of texts) await channel.sendText(to(), text);
    for (const text of texts) await channel.sendCard?.(to(), text, "r".repeat(64));
    expect(feishu.sent).toMatchObject([...texts, ...texts].map((text) => ({ text, mentions: [] })));
    await expect(channel.sendText(to(), "x".repeat(30_000))).rejects.toThrow(Refused);
  });

  test("a press comes back with its request, its chat and who pressed", async () => {
    const { feishu, channel, received } = await chatting();
    await feishu.say({ ...hello, id: "2", group: { id: "team", mention: true } });
    await channel.sendCard?.(replyTo(received[1]), "rm notes.txt", "request-1");
    for (const approve of [true, false]) await feishu.press(feishu.sent[0] as Sent, { sender: "ou_bob", approve });
    const from = { chat: "oc_team", group: true, sender: "ou_bob" };
    expect(received.slice(2)).toMatchObject(
      [true, false].map((approve) => ({ ...from, press: { request: "request-1", approve } })),
    );
    expect(received[2]?.id).not.toBe(received[3]?.id);
  });

  test("an image goes as an image, or as a file if Feishu cannot show it", async () => {
    const { feishu, channel, to } = await chatting();
    const broken = { name: "截图.png", bytes: Buffer.from("not an image") };
    for (const file of [{ name: "chart.png", bytes: PNG }, broken]) await channel.sendFile?.(to(), file);
    expect(feishu.sent.map(({ file }) => file)).toEqual([{ name: "image", bytes: PNG }, broken]);
    await expect(channel.sendFile?.(to(), { name: "a.txt", bytes: Buffer.alloc(0) })).rejects.toThrow(/empty/);
  });

  test("a stale token is renewed, a rate limit is tried again, a repeat is dropped and a lost chat is given up", async () => {
    const { feishu, channel, to } = await chatting();
    const address = to();
    await channel.sendText(address, "once");
    feishu.tokens.clear();
    await channel.sendText(address, "once");
    expect(feishu.sent).toHaveLength(1);
    feishu.failures.push(230020);
    await expect(channel.sendText(to(), "fast")).rejects.toSatisfy((error) => !(error instanceof Refused));
    await expect(channel.sendText({ ...to(), chat: "oc_gone" }, "hi")).rejects.toThrow(Refused);
  });
});
