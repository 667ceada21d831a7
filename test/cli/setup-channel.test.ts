import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, type TestContext, test } from "vitest";
import { parse, stringify } from "yaml";
import { startWechat } from "../channels/platforms/wechat.js";
import { testCli } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { inTerminal } from "./terminal.js";

async function setUp(context: TestContext, channel: string, config?: string) {
  const home = tempFolder(config ? { "config.yaml": config } : {});
  // Under its real path, the command might wrap in the middle of a word that a test looks for.
  const cli = await testCli(undefined, { home, env: { CLAWGRAPH_COMMAND: "clawgraph" } });
  const terminal = await inTerminal(context, cli, ["setup", channel]);
  const file = join(home, "config.yaml");
  async function enter(question: string, text: string) {
    await terminal.see(new RegExp(`[◆▲] +${question}`));
    if (text) await terminal.paste(text);
    await terminal.press("Enter");
  }
  return { terminal, enter, file, saved: () => readFileSync(file, "utf8") };
}

test.each([
  ["wecom", /needs a terminal.*channels\.wecom/],
  ["slack", /no channel called slack.*feishu, dingtalk, wecom, wechat/],
])("setup %s without a terminal says what to do, and exits with 2", async (channel, message) => {
  const { stderr, exitCode } = await (await testCli()).clawgraph(["setup", channel]);
  expect(stderr).toMatch(message);
  expect(exitCode).toBe(2);
});

test("credentials are saved privately beside other settings and comments, and the secret is not shown", async (context) => {
  const { terminal, enter, file, saved } = await setUp(context, "wecom", "# mine\nmaxSteps: 7\nchannels:\n");
  await enter("Bot ID", "");
  await terminal.see("Paste the Bot ID.");
  await enter("Bot ID", " aib1 ");
  await enter("Secret", "00123456789012345678901");
  await terminal.see(/serve.*pair.*exit=0/s);
  expect(await terminal.screen()).not.toContain("0123456789");
  expect(saved()).toBe(
    '# mine\nmaxSteps: 7\nchannels:\n  wecom:\n    botId: aib1\n    secret: "00123456789012345678901"\n',
  );
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("cancelling saves nothing", async (context) => {
  const { terminal, enter, file } = await setUp(context, "dingtalk");
  await enter("Client ID", "ding1");
  await terminal.see("Client Secret");
  await terminal.press("C-c");
  await terminal.see(/Nothing was saved.*exit=130/s);
  expect(existsSync(file)).toBe(false);
});

test("Feishu asks for Lark, checks the App ID and keeps what is set", async (context) => {
  const feishu = {
    appId: `cli_${"0".repeat(16)}`,
    appSecret: "old",
    webhook: { verificationToken: "v", encryptKey: "e" },
  };
  const { terminal, enter, saved } = await setUp(context, "feishu", stringify({ channels: { feishu } }));
  await terminal.see("Feishu or Lark?");
  for (const key of ["Down", "Enter"]) await terminal.press(key);
  await enter("App ID", "cli_12345678");
  await terminal.see("16 hexadecimal digits");
  await enter("App ID", "90abcdef");
  await enter("App Secret", "");
  await terminal.see(/serve.*card\.action\.trigger.*exit=0/s);
  const changed = { appId: "cli_1234567890abcdef", baseURL: "https://open.larksuite.com" };
  expect(parse(saved()).channels).toEqual({ feishu: { ...feishu, ...changed } });
});

test("WeChat shows a QR code, renews an expired one, asks for the phone's digits and saves the token", async (context) => {
  const { settings, wrongSettings, phone, close } = await startWechat();
  onTestFinished(close);
  const { terminal, enter, saved } = await setUp(context, "wechat", stringify({ channels: { wechat: wrongSettings } }));
  await terminal.see(/█ ▄▄▄▄▄ █.*\/scan\/1/s);
  phone.status = "expired";
  await terminal.see(/no longer valid.*\/scan\/2/s);
  Object.assign(phone, { status: "confirmed", digits: "42" });
  await enter("The digits", "24");
  await enter("Those did not match", "42");
  await terminal.see("exit=0");
  expect(parse(saved()).channels.wechat).toEqual(settings);
  expect(await terminal.screen()).not.toContain(settings.token);
});
