import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadSettings } from "../../src/config/settings.js";
import { startLocalModel } from "../../src/model/local/index.js";
import { describeProgram } from "../../src/model/local/program.js";
import { llamaBuilds } from "../../src/platform/llama.js";
import { tempFolder } from "../support/folders.js";
import { pathWithoutLlama } from "../support/llama.js";
import { startRegistry } from "../support/registry.js";

const WEIGHTS = Buffer.concat([Buffer.from("GGUF"), randomBytes(300_000)]);
const NAME = "owner/repo/tiny.gguf";

/** A stand-in for llama-server: it loads for a moment, wants its key, and notes how it was started. */
const STAND_IN = `#!${process.execPath}
const fs = require("node:fs");
const flag = (name) => process.argv[process.argv.indexOf("--" + name) + 1];
if (process.argv.includes("--version")) process.exit();
fs.writeFileSync(__dirname + "/started.json", JSON.stringify({ args: process.argv, env: process.env }));
const weights = fs.readFileSync(flag("model"), "latin1");
if (!weights.startsWith("GGUF")) throw "invalid magic characters";
let loading = 2;
require("node:http").createServer(({ headers }, response) => {
  if (loading-- > 0) return response.writeHead(503).end('{"error":{"message":"Loading model"}}');
  if (headers.authorization !== "Bearer " + process.env.LLAMA_API_KEY) return response.writeHead(401).end("{}");
  const default_generation_settings = { n_ctx: Math.min(flag("ctx-size"), 20000) };
  const chat_template_caps = { supports_tools: true, supports_tool_calls: weights !== "GGUF chat" };
  response.end(JSON.stringify({ default_generation_settings, chat_template_caps }));
}).listen(flag("port"), flag("host"));
`;

/** A stand-in for Hugging Face, which gives the checksum on a redirect to its storage. */
async function standInHub(...faults: ("corrupt" | "no-range" | "hang")[]) {
  const ranges: string[] = [];
  const server = createServer(({ url, headers }, response) => {
    if (url !== "/storage") {
      if (!/^\/(owner\/repo|unsloth\/Qwen[^/]+)\/resolve\/main\/[^/]+$/.test(url)) return response.writeHead(401).end();
      const etag = `"${createHash("sha256").update(WEIGHTS).digest("hex")}"`;
      return response
        .writeHead(302, { location: "/storage", "x-linked-etag": etag, "x-linked-size": WEIGHTS.length })
        .end();
    }
    const fault = faults[ranges.push(headers.range) - 1];
    if (fault === "no-range") return response.end(WEIGHTS);
    const rest = WEIGHTS.subarray(Number(headers.range.match(/\d+/)));
    response.writeHead(206, { "content-length": rest.length });
    if (fault === "hang") response.write(rest.subarray(0, 100_000));
    else response.end(fault === "corrupt" ? Buffer.alloc(rest.length) : rest);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return {
    env: `HF_ENDPOINT=http://127.0.0.1:${server.address().port}/`,
    ranges,
    close,
    cut: () => server.closeAllConnections(),
  };
}

function computer(env: string, files = {}) {
  const bin = tempFolder({ "server.cjs": STAND_IN });
  chmodSync(join(bin, "server.cjs"), 0o755);
  const home = tempFolder({ ".env": `CLAWGRAPH_LLAMA_SERVER=${join(bin, "server.cjs")}\n${env}`, ...files });
  const notices: string[] = [];
  async function start(name?: string, more = {}) {
    const onProgress = ({ text }) => notices.push(text);
    const model = await startLocalModel({ name, settings: await loadSettings(home), onProgress, ...more });
    onTestFinished(model.close);
    return model;
  }
  const started = () => JSON.parse(readFileSync(join(bin, "started.json"), "utf8"));
  return { home, notices, start, started, file: join(home, "models", NAME) };
}

const isUp = (url: string) => fetch(url).then(Boolean, () => false);

// The stand-in is a script, which Windows cannot start as a program.
describe.skipIf(process.platform === "win32")("a local model, with a stand-in hub and server", () => {
  test("the default model is downloaded once, with progress, and then starts offline", async () => {
    const hub = await standInHub();
    const { start, notices } = computer(hub.env);
    await start();
    expect(notices.join("\n")).toMatch(/^Downloading unsloth\/Qwen3.*100%.*Loading/s);
    hub.close();
    expect(await start()).toMatchObject({ name: "Qwen3-4B-Instruct-2507-Q4_K_M", contextWindow: 16_384 });
  });

  test.each([[[]], [["no-range"]]])("a cut download is not used, and the next try completes it %j", async (then) => {
    const hub = await standInHub("hang", ...then);
    const { start, file } = computer(hub.env);
    const stopped = expect(start(NAME)).rejects.toThrow(/download stopped/);
    const sizes = () => readdirSync(join(file, "..")).map((name) => statSync(join(file, "..", name)).size);
    await expect.poll(sizes).toContain(100_000);
    hub.cut();
    await stopped;
    expect(existsSync(file)).toBe(false);
    await start(NAME);
    expect(hub.ranges).toEqual(["bytes=0-", "bytes=100000-"]);
    expect(readFileSync(file).equals(WEIGHTS)).toBe(true);
  });

  test("a download with the wrong checksum is thrown away", async () => {
    const { start, file } = computer((await standInHub("corrupt")).env);
    await expect(start(NAME)).rejects.toThrow(/checksum/);
    expect(readdirSync(join(file, ".."))).toEqual([]);
  });

  test("a download can be cancelled", async () => {
    const { start, file } = computer((await standInHub("hang")).env);
    const stop = new AbortController();
    const onProgress = ({ text }) => text.includes("%") && stop.abort(new Error("cancelled"));
    await expect(start(NAME, { signal: stop.signal, onProgress })).rejects.toThrow(/^cancelled$/);
    expect(existsSync(file)).toBe(false);
  });

  test("two downloads at once give one whole file", async () => {
    const { start, file } = computer((await standInHub()).env);
    await Promise.all([start(NAME), start(NAME)]);
    expect(readFileSync(file).equals(WEIGHTS)).toBe(true);
  });

  test("each thing that is missing is named, with its remedy", async () => {
    const hub = await standInHub();
    const { start, home } = computer(hub.env, { "bad.gguf": "<html>" });
    await expect(start("owner/typo/tiny.gguf")).rejects.toThrow(/no public file/);
    await expect(start("owner/../../tiny.gguf")).rejects.toThrow(/no \.gguf file/);
    await expect(start("owner/repo/big-00001-of-00003.gguf")).rejects.toThrow(/several files/);
    await expect(start(join(home, "bad.gguf"))).rejects.toThrow(/could not load.*invalid magic/s);
    const without = computer(`${hub.env}\nCLAWGRAPH_LLAMA_SERVER=${join(home, "none")}`);
    await expect(without.start()).rejects.toThrow(/CLAWGRAPH_LLAMA_SERVER names .*none, which does not exist/);
    expect(hub.ranges).toEqual([]);
    hub.close();
    await expect(start()).rejects.toThrow(/Cannot reach.*HF_ENDPOINT/);
  });

  test("the server is on loopback, has its key off the command line and none of ours, and stops", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-ours-0123456789");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { start, started, home } = computer("LLAMA_ARG_THREADS=3", { "我的 模型.GGUF": "GGUF chat" });
    const model = await start(join(home, "我的 模型.GGUF"));
    const { args, env } = started();
    expect(args.join(" ")).toMatch(/--host 127\.0\.0\.1 .*--jinja/);
    expect(args.join(" ")).not.toContain(model.apiKey);
    expect(env).toMatchObject({ LLAMA_API_KEY: model.apiKey, LLAMA_ARG_THREADS: "3" });
    expect(JSON.stringify(env)).not.toContain("sk-ours");
    expect(model).toMatchObject({ name: "我的 模型", nativeCalls: false });
    await model.close();
    expect(await isUp(model.baseURL)).toBe(false);
  });

  test("the window is what the server gave, not what was asked for", async () => {
    const { start, home } = computer("", { "a.gguf": "GGUF" });
    expect((await start(join(home, "a.gguf"), { contextWindow: 99_000 })).contextWindow).toBe(20_000);
  });

  test("calls are left to a server whose template shows both tools and calls", async () => {
    const { start, home } = computer("", { "a.gguf": "GGUF" });
    expect((await start(join(home, "a.gguf"))).nativeCalls).toBe(true);
    expect(existsSync(join(home, "packages"))).toBe(false);
  });

  test("the server ends when we are killed", async () => {
    const { home } = computer("", { "a.gguf": "GGUF" });
    const program = `
      const { startLocalModel } = await import("./src/model/local/index.ts");
      const settings = await (await import("./src/config/settings.ts")).loadSettings(process.argv[1]);
      console.log((await startLocalModel({ name: settings.home + "/a.gguf", settings, onProgress() {} })).baseURL);
      process.stdin.resume();`;
    const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program, home]);
    onTestFinished(() => void child.kill());
    const url = String(await once(child.stdout, "data")).trim();
    expect(await isUp(url)).toBe(true);
    child.kill("SIGKILL");
    await expect.poll(() => isUp(url), { timeout: 10_000 }).toBe(false);
  });
});

/** A stand-in for node-llama-cpp that loads any file, and notes its environment. test/system runs the real one. */
const LIBRARY = `import { writeFileSync } from "node:fs";
export const getLlama = async () => ({
  cpuMathCores: 1,
  async loadModel({ modelPath }) {
    writeFileSync(modelPath + ".env", JSON.stringify(process.env));
    return {
      trainContextSize: 2048,
      tokens: {},
      fileInfo: { metadata: { tokenizer: { ggml: { tokens: [] } } } },
      createContext: async (options) => ({ getSequence: () => options }),
    };
  },
});`;

describe("without llama-server, with a stand-in registry and library", () => {
  const version = "3.21.1";
  const builds = [...llamaBuilds(), "for-another-computer"].map((build) => `@node-llama-cpp/${build}`);
  const manifest = {
    type: "module",
    optionalDependencies: Object.fromEntries(builds.map((build) => [build, version])),
    scripts: { postinstall: "exit 1" },
  };
  const PACKAGES = {
    "node-llama-cpp": { version, manifest, files: { "index.js": LIBRARY } },
    "@huggingface/jinja": { version: "0.5.13", files: { "index.js": "exports.Template = class {};" } },
    ...Object.fromEntries(builds.map((build) => [build, { version }])),
  };

  async function bareComputer(packages: object = PACKAGES) {
    const registry = await startRegistry(packages);
    vi.stubEnv("PATH", pathWithoutLlama());
    vi.stubEnv("OPENAI_API_KEY", "sk-ours-0123456789");
    for (const [name, value] of Object.entries({ registry: registry.url, cache: tempFolder(), noproxy: "127.0.0.1" })) {
      vi.stubEnv(`NPM_CONFIG_${name.toUpperCase()}`, undefined);
      vi.stubEnv(`npm_config_${name}`, value);
    }
    onTestFinished(() => void vi.unstubAllEnvs());
    const { home, notices, start } = computer("CLAWGRAPH_LLAMA_SERVER=", { "a.gguf": "GGUF" });
    const fetched = () => readdirSync(join(home, "packages"));
    return { registry, home, notices, fetched, start: (more = {}) => start(join(home, "a.gguf"), more) };
  }

  test("the engine is fetched once, for this computer alone and without its scripts, and gets none of our keys", async () => {
    const { registry, home, notices, start } = await bareComputer();
    expect(await describeProgram(await loadSettings(home))).toMatch(/nothing to install.*\d+ MB/);
    expect(await start()).toMatchObject({ name: "a", contextWindow: 2048, nativeCalls: false });
    expect(notices[0]).toMatch(/^Downloading the engine.*\d+ MB/);
    expect(registry.downloads.sort()).toEqual(["@huggingface/jinja", ...builds.slice(0, -1), "node-llama-cpp"]);
    expect(readFileSync(join(home, "a.gguf.env"), "utf8")).not.toContain("sk-ours");
    registry.close();
    notices.length = 0;
    await start();
    expect(notices).toEqual(["Loading a…"]);
  });

  test("a cancelled fetch leaves nothing, a killed one is cleared away, and two at once give one engine", {
    tags: "slow",
  }, async () => {
    const { registry, home, fetched, start } = await bareComputer();
    registry.hang = true;
    const stop = new AbortController();
    const cancelled = expect(start({ signal: stop.signal })).rejects.toThrow(/^cancelled$/);
    await expect.poll(() => registry.downloads).not.toEqual([]);
    stop.abort(new Error("cancelled"));
    await cancelled;
    expect(fetched()).toEqual([]);

    registry.hang = false;
    const abandoned = join(home, "packages", ".unfinished-killed");
    mkdirSync(abandoned);
    utimesSync(abandoned, 0, 0);
    await Promise.all([start(), start()]);
    expect(fetched()).toEqual([expect.stringMatching(/^node-llama-cpp-/)]);
  });

  test("a registry that lacks the engine, and a computer that lacks npm, are told apart", async () => {
    const { fetched, start } = await bareComputer({});
    await expect(start()).rejects.toThrow(/npm could not fetch node-llama-cpp.*404/s);
    vi.stubEnv("PATH", tempFolder());
    await expect(start()).rejects.toThrow(/npm could not fetch node-llama-cpp.*(ENOENT|'npm')/s);
    expect(fetched()).toEqual([]);
  });
});

test.each([
  [{ platform: "darwin", arch: "arm64" }, ["mac-arm64-metal"]],
  [{ platform: "win32", arch: "x64" }, ["win-x64"]],
  [{ platform: "win32", arch: "x64", vulkan: true }, ["win-x64", "win-x64-vulkan"]],
  [{ platform: "linux", arch: "arm64", vulkan: true }, ["linux-arm64"]],
  [{ platform: "linux", arch: "x64", musl: true }, []],
  [{ platform: "freebsd", arch: "x64" }, []],
])("the engine's builds for %j are %j", (machine, builds) => {
  expect(llamaBuilds({ musl: false, vulkan: false, ...machine })).toEqual(builds);
});
