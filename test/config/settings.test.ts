import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { ownerWorkspace, rewrite } from "../../src/base/files.js";
import { loadSettings, secretsOf } from "../../src/config/settings.js";
import { tempFolder } from "../support/folders.js";

const savedAs = {
  plain: (text) => text,
  "BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
};

test.for(Object.keys(savedAs))("settings saved as %s read the same", async (form) => {
  const save = savedAs[form];
  const home = tempFolder({ "config.yaml": save("model: 通义\n\nmaxSteps: 7\n"), ".env": save("A_API_KEY=k\nB=2\n") });
  expect(await loadSettings(home)).toMatchObject({
    config: { model: { name: "通义" }, maxSteps: 7 },
    env: { A_API_KEY: "k", B: "2" },
  });
  expect(process.env.A_API_KEY).toBeUndefined();
});

test("a mistake is named, without quoting the line that may hold a key", async () => {
  const load = (text) => loadSettings(tempFolder({ "config.yaml": text })).catch(({ message }) => message);
  expect(await load("maxsteps: 7")).toContain('"maxsteps"');
  const broken = await load("model:\n  apiKey: sk-secret: x\n");
  expect(broken).toContain("line 2");
  expect(broken).not.toContain("sk-secret");
  for (const typo of ["# Mine\nmodel:qwen-plus", "maxSteps: 7\r\nrules：\r\n  deny: python\r\n"]) {
    expect(await load(typo)).toContain("Line 2 needs an English colon");
  }
});

test("a file saved as GBK is neither misread nor written back", async () => {
  const gbk = Buffer.from("rules:\n  deny: [read_file(\xc3\xd8\xc3\xdc/**)]\n", "latin1");
  const home = tempFolder({ "config.yaml": gbk });
  await expect(loadSettings(home)).rejects.toThrow("Save it as UTF-8");
  await expect(rewrite(join(home, "config.yaml"), (text) => text)).rejects.toThrow("Save it as UTF-8");
  expect(readFileSync(join(home, "config.yaml"))).toEqual(gbk);
});

test("a Chinese name stays readable in its folder's name, and no name leaves the folder", () => {
  const folders = ["张三", "../张 三*"].map((name) => basename(ownerWorkspace("home", name)));
  expect(folders).toEqual(["张三", "%2E%2E%2F张%20三%2A"]);
});

test("every chat app's secrets are known, and its ids and addresses are not taken for secrets", async () => {
  const webhook = { verificationToken: "s2", encryptKey: "s3" };
  const channels = {
    feishu: { appId: `cli_${"0".repeat(16)}`, appSecret: "s1", webhook },
    dingtalk: { clientId: "id", clientSecret: "s4" },
    wecom: { botId: "id", secret: 5 },
    wechat: { token: "s6" },
  };
  const settings = await loadSettings(tempFolder({ "config.yaml": JSON.stringify({ channels }) }));
  expect(secretsOf({ ...settings, env: {} })).toEqual(["s1", "s2", "s3", "s4", "5", "s6"]);
});

test.for([
  ["slack: {}", '"slack"'],
  ["wechat: { token: t, tokn: t }", '"tokn"'],
  ["wecom: { botId: id }", "channels.wecom.secret"],
  ["wecom: { botId: id, secret: s, baseURL: 'https://example.com' }", "channels.wecom.baseURL"],
])("channels: { %s } is refused", async ([entry, named]) => {
  await expect(loadSettings(tempFolder({ "config.yaml": `channels: { ${entry} }` }))).rejects.toThrow(named);
});
