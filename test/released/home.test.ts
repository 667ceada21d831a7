import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, type TestContext, test } from "vitest";
import { tempFolder } from "../support/folders.js";
import { startModel } from "../support/model.js";
import { startCommand } from "./command.js";
import { databases } from "./databases.js";
import { scriptOf } from "./script.js";

const engines = databases();
afterAll(engines.close);

const script = scriptOf({
  "Use my rules": [
    ["shell", { command: "mkdir made" }],
    ["shell", { command: "touch touched.txt" }],
    ["shell", { command: "rm touched.txt" }],
  ],
});

// The fixture holds the paths and file modes of Linux and macOS.
const onPosix = describe.skipIf(process.platform === "win32");

onPosix.for(["sqlite", "postgres"] as const)("a released home on %s", (engine) => {
  let command: ReturnType<typeof startCommand>;
  beforeAll(() => {
    command = startCommand();
    return command.close;
  });

  async function releasedHome(context: TestContext) {
    const root = tempFolder();
    const read = (extension: string) =>
      readFileSync(new URL(`../fixtures/released-home/${engine}.${extension}`, import.meta.url), "utf8").replaceAll(
        "/FIXTURE",
        root,
      );
    const released = JSON.parse(read("json"));
    for (const [name, text] of Object.entries<string>(released.files)) {
      if (name.endsWith("/")) mkdirSync(join(root, name), { recursive: true });
      else writeFileSync(join(root, name), text);
      // Another mode would count as the user's change.
      chmodSync(join(root, name), name.endsWith("/") ? 0o755 : 0o644);
    }
    const database = await engines[engine](join(root, "home"), context);
    await database.load(read("sql"));
    const model = await startModel(script);
    const place = { cwd: root, env: { ...model.env, ...database.env } };
    const json = (...args: string[]) => command.json(args, place);
    const filesIn = (folder: string) =>
      Object.fromEntries(
        readdirSync(join(root, folder)).map((name) => [name, readFileSync(join(root, folder, name), "utf8")]),
      );
    return { root, released, database, model, place, json, filesIn };
  }

  test("ends up with exactly the tables of a new home", async (context) => {
    const { root, database, json } = await releasedHome(context);
    const fresh = await engines[engine](join(root, "new"), context);
    await json("threads");
    expect(await command.json(["threads"], { cwd: root, env: fresh.env })).toEqual([]);
    const schema = await fresh.schema();
    expect(schema.join("\n")).toMatch(/^threads workspace text/m);
    expect(schema).toEqual(await database.schema());
  });

  test("opens whole, has its waiting call run once, and has its old turns undone", async (context) => {
    const { root, released, model, place, json, filesIn } = await releasedHome(context);
    const { details, forked } = released;
    expect(await json("threads", "--usage")).toMatchObject(
      released.threads.map((summary) => ({ ...summary, usage: details[summary.thread].usage })),
    );
    expect(await json("audit")).toMatchObject(released.audit);
    for (const { thread } of released.threads) {
      const { export: exported, history } = details[thread];
      expect(await json("export", thread)).toMatchObject({ ...exported, history });
    }
    for (const thread of ["done", forked]) expect(await json("diff", thread)).toMatchObject(details[thread].diff);

    const approve = ["approve", "waiting", "--request", details.waiting.requests[0]];
    expect(await json(...approve)).toMatchObject({ status: "done", answer: "Done." });
    expect(await command.run(approve, place)).toMatchObject({ exitCode: 2 });
    expect(filesIn("count")).toEqual({ "count.txt": "once\n" });
    const [system, ...conversation] = model.requests[0].messages;
    expect(conversation.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
    expect(system.content).toContain("喜欢龙井茶");
    expect(system.content).not.toContain("Hangzhou");

    await json("undo", "done");
    expect(filesIn("notes")).toEqual({ "old.txt": "first\n" });
    await json("undo", forked);
    expect(filesIn("fork")).toEqual({ "笔记.txt": "first\nsecond\n" });
    const abandoned = details.undone.history.find(({ current, files }) => !current && files.length > 0);
    await json("rewind", "undone", abandoned.checkpoint);
    expect(filesIn("drafts")).toEqual({ "draft.txt": "draft\n" });

    // Under the rule for the thread and the one in config.yaml, two calls run unasked. The third is denied.
    await json("rewind", "rules", details.rules.history.at(-1).checkpoint);
    expect(filesIn("rules")).toEqual({});
    expect(await json("run", "Use my rules", "--thread", "rules")).toMatchObject({ status: "done" });
    expect(["made", "touched.txt"].filter((name) => existsSync(join(root, "rules", name)))).toHaveLength(2);
  });

  // The last, as the server keeps the process that the others share.
  test("keeps its schedule, its users and their tokens", async (context) => {
    const { root, released, model, place, json } = await releasedHome(context);
    expect(await json("schedules")).toMatchObject([{ task: "给花浇水", next: "2099-01-01T01:00:00.000Z" }]);
    expect(await json("users")).toMatchObject([
      { name: "mei", workspace: join(root, "mei"), agent: false, paired: ["feishu:ou_mei"] },
      { name: "robot", agent: true, paired: [] },
    ]);
    await json("run", "Hello", "--thread", "of-mei");
    expect(model.requests[0].messages[0].content).toContain("Lives in Hangzhou");

    const { url } = await command.serve(place);
    const headers = { authorization: `Bearer ${released.token}` };
    const get = async (path: string) => (await fetch(url + path, { headers })).json();
    expect(await get("/api/threads")).toMatchObject([{ thread: "of-mei" }]);
    expect(await get("/threads/of-mei/runs")).toMatchObject([{ status: "success" }]);
  });
});
