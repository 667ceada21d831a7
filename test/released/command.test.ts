import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { needs } from "../support/programs.js";
import { distPath, mainPath } from "./checkout.js";
import { startCommand } from "./command.js";
import { expectReleased, type Facts, shapeOf } from "./facts.js";
import { newPlace, PNG, SKILL, startService } from "./places.js";
import { scriptOf } from "./script.js";

const command = startCommand();
afterAll(command.close);

const script = scriptOf({
  Edit: [["shell", { command: "echo second >> notes.txt" }]],
  Move: [["shell", { command: "mv notes.txt moved.txt" }]],
  Remind: [["add_schedule", { task: "Water the plants", at: "2099-01-01T09:00" }]],
  "Call the ping": [["ping", { text: "hello" }]],
});

/** What a help page says may be typed. */
function usageOf(help: string) {
  const words = help.split("\n")[0].match(/(<[\w.]+>|\[(?!options|command|unknown)[\w.]+\])/g) ?? [];
  const facts = words.flatMap((word, index) => [
    `takes argument ${index + 1}`,
    ...(word.includes("...") ? [`argument ${index + 1} may be repeated`] : []),
  ]);
  for (let count = words.filter((word) => word.startsWith("<")).length; count <= words.length; count++) {
    facts.push(`works with ${count} arguments`);
  }
  for (const [, short, long, value] of help.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( <)?/gm)) {
    facts.push(value ? `${long} VALUE` : long, ...(short ? [`${short} is ${long}`] : []));
  }
  return facts;
}

test("every released command and sub-command takes its released arguments and flags", async () => {
  const { place } = await newPlace([]);
  const found: Facts = {};
  async function visit(words: string[]) {
    const { stdout } = await command.run([...words, "--help"], place);
    found[["clawgraph", ...words].join(" ")] = usageOf(stdout);
    // Commands may be listed under several headings.
    for (const [, name] of stdout.replace(/^Arguments:\n( .*\n)*/m, "").matchAll(/^ {2}([a-z][\w-]*)/gm)) {
      if (name !== "help" && !words.includes(name)) await visit([...words, name]);
    }
  }
  await visit([]);
  expectReleased("commands", found);
});

test("commands print their released JSON, and end with their released exit codes", { timeout: 180_000 }, async () => {
  const { root, place } = await newPlace(script, {
    "home/config.yaml": JSON.stringify({
      rules: { allow: ["shell(ls *)"], ask: ["shell(git push *)"], deny: ["shell(rm *)"] },
      spending: { prices: { scripted: { input: 1, output: 2 } } },
    }),
    "tea/SKILL.md": SKILL,
    "more/dot.png": PNG,
  });
  place.env.SKILLS_API_URL = (await startService()).url;
  const found: Facts = {};
  /** `subject` is a command, and after a comma what sets this case apart. */
  async function json(subject: string, args: string[], exitCode = 0) {
    const printed = await command.json([...subject.split(",")[0].split(" "), ...args], place, exitCode);
    found[subject] = shapeOf(printed);
    return printed;
  }
  const exitCodeOf = async (...args: string[]) => (await command.run(args, place)).exitCode;

  await json("run, waiting", ["Edit", "-t", "t", "--folder", "../more", "--image", "../more/dot.png"], 3);
  await json("resume", ["t"], 3);
  await json("reject", ["t", "-m", "Not now"]);
  const { pending } = await json("run, waiting", ["Edit", "--thread", "t"], 3);
  await json("approve", ["t", "--request", pending[0].id]);
  await json("approve, with nothing waiting", ["t"], 2);
  await json("run, done", ["Move", "-t", "t", "--yes"]);
  await json("threads", ["--usage"]);
  const history = await json("history", ["t"]);
  await json("diff", ["t"]);
  await json("export", ["t"]);
  await json("audit", ["t"]);
  await json("fork", ["t", history[0].checkpoint, "-w", join(root, "fork")]);
  await json("undo", ["t"]);
  writeFileSync(join(place.cwd, "notes.txt"), "mine\n");
  await json("rewind, past the user's change", ["t", history.at(-1).checkpoint], 1);
  await json("rewind, forced", ["t", history.at(-1).checkpoint, "--force"]);
  await json("rules", []);
  await json("rules explain", ["rm x"]);
  await json("skills find", ["tea"]);
  await json("skills add", ["../tea", "--project", "--yes"]);
  await json("skills", []);
  await json("skills check", ["tea"]);
  await json("skills remove", ["tea", "--project", "-y"]);
  await command.json(["run", "/schedules Remind me", "-y"], place);
  const [schedule] = await json("schedules", []);
  expect(await exitCodeOf("users", "add", "mei")).toBe(0);
  await json("users", []);
  await json("doctor", []);
  expectReleased("json", found);

  expect(await exitCodeOf("pair", "mei")).toBe(0);
  expect(await exitCodeOf("users", "remove", "mei")).toBe(0);
  expect(await exitCodeOf("schedules", "remove", schedule.id)).toBe(0);
  expect(await exitCodeOf("rules", "remove", "shell(ls *)")).toBe(0);
  expect(await exitCodeOf("delete", "t")).toBe(0);
  expect(await exitCodeOf("history", "t")).toBe(2);
  expect(await exitCodeOf("run", "--no-such-flag")).toBe(2);
  expect(await exitCodeOf("no-such-command")).toBe(2);
  place.env.OPENAI_API_KEY = "sk-wrong";
  expect(await command.json(["run", "Hello"], place, 1)).toMatchObject({ status: "failed" });
});

test("the chat has every released slash command", async (context) => {
  needs(context, "tmux", ["-V"]);
  const { root, place } = await newPlace([]);
  const tmux = (...words: string[]) => execa("tmux", ["-u", "-f", "/dev/null", "-S", join(root, "s"), ...words], place);
  const screen = async () => (await tmux("capture-pane", "-p", "-S", "-")).stdout.trimEnd();
  await tmux("new", "-d", "-x", "120", process.execPath, mainPath);
  onTestFinished(() => tmux("kill-server").then(() => {}));
  await expect.poll(screen, { interval: 200 }).toMatch(/\n>$/);
  await tmux("send-keys", "-l", "/help");
  await expect.poll(screen).toMatch(/> \/help$/);
  await tmux("send-keys", "Enter");
  await expect.poll(screen).toMatch(/> \/help\n.*\n>$/s);
  expectReleased("slash-commands", { chat: (await screen()).match(/(?<=^ *)\/[\w-]+/gm) });
});

describe("settings", () => {
  test("a config.yaml with every released key loads, and takes effect", async () => {
    const service = await startService();
    const { root, place, model } = await newPlace(scriptOf({ Greet: [["greet", { who: "Mei" }]] }), {
      "home/greet.mjs": `export default ({ z, defineTool, defineSkill, callLimit, redact, retry, ruleParser, timeout }) => ({
        tools: [defineTool({
          name: "greet", description: "Greets.", schema: z.object({ who: z.string() }), effect: "read",
          run: ({ who }) => "Hello, " + who + " hush",
        })],
        skills: [defineSkill({ name: "tea", description: "Makes tea.", instructions: "Boil the water." })],
        hooks: [callLimit(9), redact(["hush"]), retry(), ruleParser([]), timeout(60)],
      });`,
    });
    const config = readFileSync(new URL("every-key.yaml", import.meta.url), "utf8")
      .replaceAll("MODEL_URL", model.settings.baseURL)
      .replaceAll("MODEL_KEY", model.settings.apiKey)
      .replaceAll("SERVICE_HOST", new URL(service.url).host);
    writeFileSync(join(root, "home/config.yaml"), config);
    const env = { CLAWGRAPH_HOME: place.env.CLAWGRAPH_HOME, OTEL_SERVICE_NAME: "my-butler" };

    const { usage } = await command.json(["run", "Greet"], { ...place, env });
    expect(usage.cost).toBeCloseTo((200 * 2 + 20 * 8) / 1e6, 9);
    expect(model.requests[1]).toMatchObject({ model: "scripted", temperature: 0.5, top_p: 0.9 });
    expect(model.requests[1].messages.at(-1).content).toBe("Hello, Mei [redacted]");
    expect(readFileSync(join(root, "home/log.jsonl"), "utf8")).toContain("greet");
    expect(service.requests).toContainEqual({
      url: "/v1/traces",
      headers: expect.objectContaining({ "x-team": "home" }),
      body: expect.stringContaining("my-butler"),
    });
  });

  test("the short forms in config.yaml load", async () => {
    const config = "model: scripted\nfallbackModel: other\napproval: sandboxed\nrules:\n  deny: python\nbrowser:\n";
    const { place } = await newPlace([], { "home/config.yaml": config });
    expect(await command.json(["rules"], place)).toMatchObject({ deny: ["python"] });
  });

  test.each([
    ["dashscope", "DASHSCOPE_API_KEY"],
    ["dashscope", "AI_DASHSCOPE_API_KEY"],
    ["deepseek", "DEEPSEEK_API_KEY"],
    ["kimi", "MOONSHOT_API_KEY"],
    ["kimi", "KIMI_API_KEY"],
    ["glm", "ZAI_API_KEY"],
    ["glm", "ZHIPUAI_API_KEY"],
    ["openai", "OPENAI_API_KEY"],
    ["openrouter", "OPENROUTER_API_KEY"],
    ["gemini", "GEMINI_API_KEY"],
  ])("the provider %s takes its key from %s in the home's .env", async (provider, variable) => {
    const { root, place, model } = await newPlace(script, { "home/.env": "" });
    const { name, baseURL, apiKey } = model.settings;
    writeFileSync(join(root, "home/config.yaml"), JSON.stringify({ model: { provider, name, baseURL } }));
    writeFileSync(join(root, "home/.env"), `${variable}=${apiKey}\n`);
    const env = { CLAWGRAPH_HOME: place.env.CLAWGRAPH_HOME };
    expect(await command.json(["run", "Hello"], { ...place, env })).toMatchObject({ answer: "Done." });
  });

  test("OPENAI_API_BASE_URL names the endpoint too, and the home is ~/.clawgraph by default", async () => {
    const { root, place, model } = await newPlace(script);
    const { baseURL } = model.settings;
    // Were the variable ignored, the model would still be looked for on this computer.
    const elsewhere = await startService();
    await command.json(["threads"], { ...place, env: { CLAWGRAPH_HOME: "", HOME: root, USERPROFILE: root } });
    writeFileSync(join(root, ".clawgraph/config.yaml"), JSON.stringify({ model: { baseURL: elsewhere.url } }));
    const env = {
      ...place.env,
      CLAWGRAPH_HOME: join(root, ".clawgraph"),
      OPENAI_BASE_URL: "",
      OPENAI_API_BASE_URL: baseURL,
    };
    expect(await command.json(["run", "Hello"], { ...place, env })).toMatchObject({ answer: "Done." });
  });

  test.each(["LC_ALL", "LC_MESSAGES", "LANG"])("%s chooses Chinese", async (variable) => {
    const { place } = await newPlace([]);
    const { stdout } = await command.run(["--help"], { ...place, env: { ...place.env, [variable]: "zh_CN.UTF-8" } });
    expect(stdout).toMatch(/\p{Script=Han}/u);
  });

  // What these do needs an editor or a model's engine, and is tested with those. This catches a new spelling.
  test("the build still names the other released variables", () => {
    const folder = join(distPath, "cli");
    const scripts = readdirSync(folder).filter((name) => /\.[cm]?js$/.test(name));
    const code = scripts.map((name) => readFileSync(join(folder, name), "latin1"));
    const names = [
      "CLAWGRAPH_LLAMA_SERVER",
      "HF_ENDPOINT",
      "VISUAL",
      "EDITOR",
      "HTTPS_PROXY",
      "HTTP_PROXY",
      "NO_PROXY",
    ];
    expect(names.filter((name) => !code.some((text) => text.includes(name)))).toEqual([]);
  });
});

test("tools keep their released names, and take their released arguments", async () => {
  const skills = ["file-organizer", "find-skills", "memory", "schedules"];
  // Whatever skills there are now, as a tool may have moved into one.
  const { place, model } = await newPlace(({ messages }) =>
    messages.at(-1).role === "user" ? { calls: skills.map((name) => ["read_skill", { name }]) } : "Done.",
  );
  for (const { name } of await command.json(["skills"], place)) if (!skills.includes(name)) skills.push(name);
  await command.json(["run", "Read every skill"], place);

  function argumentsOf(schema, path: string): string[] {
    const forms = schema.anyOf ?? schema.oneOf;
    if (forms) return forms.flatMap((form) => argumentsOf(form, path));
    const inner = Object.entries(schema.properties ?? {}).flatMap(([name, each]) => [
      ...argumentsOf(each, `${path}.${name}`),
      ...(schema.required?.includes(name) ? [] : [`${path}.${name} may be left out`]),
    ]);
    return [
      ...[schema.type].flat().map((type) => `${path} is ${type}`),
      ...(schema.enum ?? []).map((value) => `${path} may be ${value}`),
      ...(schema.items ? argumentsOf(schema.items, `${path}[]`) : []),
      ...inner,
    ];
  }
  const tools = model.requests[1].tools.map(({ function: { name, parameters } }) => [
    name,
    argumentsOf(parameters, "$"),
  ]);
  expectReleased("tools", Object.fromEntries(tools));
});

// The last, as it may end the process that the others share.
test.skipIf(process.platform === "win32")("an interrupted run ends with 130", async () => {
  const { place, model } = await newPlace([{ end: "hang" }]);
  const running = command.run(["run", "Hello"], place);
  await expect.poll(() => model.requests).toHaveLength(1);
  command.interrupt();
  expect(await running).toMatchObject({ exitCode: 130 });
});
