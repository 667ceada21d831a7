import { createCipheriv, createHash, randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { Refused } from "../../src/chat-apps/contract.js";
import { openFeishu } from "../../src/chat-apps/feishu/connect.js";
import { testServer } from "../support/server.js";
import { homeWith } from "./chat.js";
import { startFeishu, VERIFICATION_TOKEN } from "./platforms/feishu.js";
import { listen, recordingPort } from "./platforms/listener.js";

const webhook = { verificationToken: VERIFICATION_TOKEN, encryptKey: "feishu-encrypt-key" };
const hello = { id: "1", sender: "ou_ann", text: "你好" };
const secondsAgo = (seconds: number) => String(Math.floor(Date.now() / 1000) - seconds);

function encrypted(event: object, key = webhook.encryptKey) {
  const iv = randomBytes(16);
  const cipher = createCipheriv("aes-256-cbc", createHash("sha256").update(key).digest(), iv);
  // The spaces would be lost by a check that serialises the JSON again.
  return `{ "encrypt": "${Buffer.concat([iv, cipher.update(JSON.stringify(event)), cipher.final()]).toString("base64")}" }`;
}

function signed(body: string, { key = webhook.encryptKey, timestamp = secondsAgo(0) } = {}) {
  const signature = createHash("sha256").update(`${timestamp}nonce${key}${body}`).digest("hex");
  const headers = {
    "x-lark-request-timestamp": timestamp,
    "x-lark-request-nonce": "nonce",
    "x-lark-signature": signature,
  };
  return { body, headers };
}

async function open(more = {}) {
  const feishu = await startFeishu();
  onTestFinished(feishu.close);
  const { port, received, store } = recordingPort();
  const channel = await openFeishu({ ...feishu.settings, webhook, ...more }, port);
  const post = async (init: RequestInit) =>
    (await channel.webhook?.(new Request(feishu.settings.baseURL, { method: "POST", ...init }))) as Response;
  return { feishu, channel, received, store, post };
}

/** The real server, with no model: nobody here is paired. */
async function serve() {
  const feishu = await startFeishu();
  onTestFinished(feishu.close);
  const { url } = await testServer(undefined, { home: homeWith({ feishu: { ...feishu.settings, webhook } }) });
  return { feishu, post: (init: RequestInit) => fetch(`${url}/channels/feishu`, { method: "POST", ...init }) };
}

test("a signed event is acknowledged only once it is stored", async () => {
  const { feishu, received, store, post } = await open();
  const request = signed(encrypted(feishu.messageEvent(hello)));
  store.full = true;
  expect((await post(request)).status).toBe(500);
  store.full = false;
  expect((await post(request)).status).toBe(200);
  expect(received).toMatchObject([{ id: "om_1", sender: "ou_ann", text: "你好" }]);
});

test("the address is verified only for the right token", async () => {
  const { post } = await serve();
  const check = (token: string) => post({ body: encrypted({ type: "url_verification", challenge: "abc", token }) });
  expect(await (await check(VERIFICATION_TOKEN)).json()).toEqual({ challenge: "abc" });
  expect((await check("another")).status).toBe(401);
});

type Event = { header: object };
const withHeader = (event: Event, header: object) => ({ ...event, header: { ...event.header, ...header } });

test.for<[string, (event: Event) => RequestInit]>([
  ["a wrong signature", (event) => signed(encrypted(event), { key: "another" })],
  ["no signature", (event) => ({ body: encrypted(event) })],
  ["a body that is not the signed one", (event) => ({ ...signed(encrypted(event)), body: encrypted(event) })],
  ["a wrong token", (event) => signed(encrypted(withHeader(event, { token: "another" })))],
  ["an old timestamp", (event) => signed(encrypted(event), { timestamp: secondsAgo(600) })],
  ["a timestamp in the future", (event) => signed(encrypted(event), { timestamp: secondsAgo(-600) })],
  ["another key's encryption", (event) => signed(encrypted(event, "another"))],
  ["a body that is not JSON", () => signed("<html>")],
])("the server refuses an event with %s, and answers the genuine one after it", async ([, request]) => {
  const { feishu, post } = await serve();
  expect((await post(request(feishu.messageEvent(hello)))).status).toBe(401);
  const genuine = feishu.messageEvent({ ...hello, id: "2", sender: "ou_bob" });
  expect((await post(signed(encrypted(genuine)))).status).toBe(200);
  await expect.poll(() => feishu.sent.map(({ to }) => to)).toEqual(["ou_bob"]);
});

test("where the timestamp is a written date, the event's own time decides", async () => {
  const { feishu, received, post } = await open();
  const value = { request: "request-1", approve: true, group: false };
  const card = { to: "ou_ann", text: "", mentions: [], card: { chat: "oc_1", buttons: [{ type: "primary", value }] } };
  const press = (age: number) => {
    const event = feishu.pressEvent(card, { sender: "ou_ann", approve: true });
    const body = encrypted(withHeader(event, { create_time: `${secondsAgo(age)}000000` }));
    return post(signed(body, { timestamp: "Monday, 09-Nov-20 23:33:53 CST" }));
  };
  expect([(await press(600)).status, (await press(0)).status]).toEqual([401, 200]);
  expect(received).toMatchObject([{ chat: "oc_1", press: { request: "request-1", approve: true } }]);
});

test("a body over 1 MB is refused", async () => {
  const { post } = await open();
  expect((await post(signed("x".repeat(1024 * 1024 + 1)))).status).toBe(413);
});

test("listening tries the credentials, and lasts until it is stopped", async () => {
  await expect(listen((await open({ appSecret: "another" })).channel)).rejects.toThrow(Refused);
  const { ended, stop } = await listen((await open()).channel);
  stop();
  await expect(ended).resolves.toBeUndefined();
});
