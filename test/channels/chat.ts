import { expect, onTestFinished } from "vitest";
import type { AgentOptions } from "../../src/index.js";
import { tempFolder } from "../support/folders.js";
import type { Script } from "../support/model.js";
import { testServer } from "../support/server.js";
import { storeOf } from "../support/store.js";
import { shortenWaits } from "../support/waits.js";
import { startDingtalk } from "./platforms/dingtalk.js";
import { startFeishu } from "./platforms/feishu.js";
import type { Said } from "./platforms/platform.js";
import { startTelegram } from "./platforms/telegram.js";
import { startWechat } from "./platforms/wechat.js";
import { startWecom } from "./platforms/wecom.js";

export const PLATFORMS = {
  feishu: startFeishu,
  dingtalk: startDingtalk,
  wecom: startWecom,
  wechat: startWechat,
  telegram: startTelegram,
};

export function homeWith(channels: object, env = "") {
  return tempFolder({ "config.yaml": JSON.stringify({ channels }), ".env": env });
}

/** The real server, connected to a platform's stand-in, where the sender `me` is paired as the home's own user. */
export async function testChat(
  name: string,
  script: Script,
  { env, ...options }: AgentOptions & { env?: string } = {},
) {
  shortenWaits();
  const platform = await PLATFORMS[name]();
  onTestFinished(platform.close);
  const server = await testServer(script, { ...options, home: homeWith({ [name]: platform.settings }, env) });
  const store = await storeOf(server.home);
  let [ids, read] = [0, 0];

  const say = (text: string, more: Partial<Said> = {}) =>
    platform.say({ id: String(++ids), sender: "me", text, ...more });

  /** The next thing that the bot sends, to anyone. */
  async function hear() {
    await expect.poll(() => platform.sent.length, { message: server.reports.join("\n") }).toBeGreaterThan(read);
    return platform.sent[read++];
  }

  /** A request, which on some platforms is a text and then a card. */
  async function hearRequest() {
    const parts = [await hear()];
    while (platform.can.buttons && !parts.at(-1).card) parts.push(await hear());
    const text = parts.map((part) => part.text).join("\n");
    return { ...parts.at(-1), text, code: /approve (\d+)/.exec(text)?.[1] };
  }

  async function ask(text: string, more: Partial<Said> = {}) {
    await say(text, more);
    return (await hear()).text;
  }

  async function pair(sender: string, user = "") {
    if (user) await store.users.issue({ name: user, workspace: tempFolder(), agent: false });
    expect(await ask(await store.users.pairingCode(user), { sender })).toMatch(/^Paired/);
  }

  await pair("me");
  return { ...server, platform, store, say, hear, hearRequest, ask, pair };
}
