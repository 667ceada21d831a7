import { expect, test, vi } from "vitest";
import { sayFor } from "../../src/base/text.js";
import { checkModel } from "../../src/cli/doctor.js";
import { tempFolder } from "../support/folders.js";
import { type Reply, startModel } from "../support/model.js";

const refuse = (status: number, message: string): Reply => ({ status, body: { error: { message } } });
const ping: Reply = { calls: [["ping", { text: "hello" }]] };

async function check(reply: Reply, change = (_settings: { baseURL: string }) => ({})) {
  const { settings, requests } = await startModel([reply]);
  const model = { provider: "dashscope", ...settings, ...change(settings) };
  vi.stubEnv("CLAWGRAPH_HOME", tempFolder({ "config.yaml": JSON.stringify({ model }) }));
  const finding = await checkModel({}, sayFor({ LANG: "en" })).catch((error) => `failed: ${error.message}`);
  expect(requests.length).toBeLessThan(2);
  return finding;
}

test("doctor passes a model that calls the tool", async () => {
  expect(await check(ping)).toMatch(/^scripted at .* called a tool/);
});

test("doctor names a wrong key or region, and a wrong URL", async () => {
  expect(await check(ping, () => ({ apiKey: "sk-wrong" }))).toMatch(/^failed.*key was not accepted.*dashscope-intl/s);
  expect(await check(ping, ({ baseURL }) => ({ baseURL: `${baseURL}/v1` }))).toMatch(/^failed.*Check the base URL/s);
});

test.each<[string, Reply]>([
  ['model named "scripted"', refuse(400, "Model Not Exist")],
  ['model named "scripted"', refuse(404, 'model "scripted" not found, try pulling it first')],
  ["cannot call tools", refuse(400, "gemma:2b does not support tools")],
  ["did not call the tool", "Hello!"],
  ["your region", { status: 400, body: [{ error: { message: "User location is not supported for the API use." } }] }],
  ["in trouble", refuse(503, "busy")],
])("doctor says: %s", async (cause, reply) => {
  expect(await check(reply)).toMatch(new RegExp(`^failed.*${cause}`, "s"));
});
