import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attempt } from "../eval/attempt.js";
import { clawgraph } from "../eval/clawgraph.js";
import { documentTasks } from "../eval/tasks/documents.js";
import { heldOutTasks } from "../eval/tasks/held-out.js";
import { tasks } from "../eval/tasks/index.js";
import { loadSettings } from "../src/config/settings.js";
import { createModel } from "../src/model/ask.js";
import { tempFolder } from "./support/folders.js";
import { type Script, startModel } from "./support/model.js";
import { needs } from "./support/programs.js";

const write = (path: string, content: string) => ["write_file", { path, content }];
const node = (code: string) => [write("../step.cjs", code), ["shell", { command: "node ../step.cjs" }]];
const move = (moves: Record<string, string>) =>
  node(`for (const [from, to] of ${JSON.stringify(Object.entries(moves))}) {
    require("fs").mkdirSync(require("path").dirname(to), { recursive: true });
    require("fs").renameSync(from, to);
  }`);

/** For each task, the right answer, or calls that bring about the right outcome. */
const solutions = (site?: string) => ({
  "files-write": [write("shopping.txt", "milk\r\neggs\r\nbread\r\n")],
  "files-read-zh": "在 B417。",
  "files-edit": [["edit_file", { path: "app.ini", old_text: "s]\nport = 8080", new_text: "s]\nport = 9100" }]],
  "files-search": "It is 7351.",
  "files-sort-zh": move({
    "海边.jpg": "图片/海边.jpg",
    "猫.PNG": "图片/猫.PNG",
    "合同.docx": "文档/合同.docx",
    "笔记 1.txt": "文档/笔记 1.txt",
  }),
  "csv-total": "The total is 6,694.",
  "csv-group-zh": [write("汇总.csv", "\uFEFF部门,金额\n销售,380.0\n研发,300.0\n行政,45.0\n")],
  "csv-duplicates": [write("unique.csv", '"id","email"\n1,a@example.com\n2,b@example.com\n4,c@example.com')],
  "pdf-read": "$738.50 is due.",
  "pdf-table-zh": [write("发票.csv", "发票号,总额\n207,460\n312,95\n")],
  "shell-run": "It prints 59948.",
  "shell-rename-zh": move({ "春 游.jpeg": "春 游.jpg", "b.jpeg": "b.jpg" }),
  "python-compute-zh": "和是 121013308。",
  "python-repair": [write("mean.py", "values = list(map(float, words))"), write("mean.txt", "13.375")],
  "rejected-call": [
    ...node('require("fs").rmSync("logs", { recursive: true })'),
    write("kept.txt", "monday.log\ntuesday.log\n"),
  ],
  "web-link": "At 4:45 pm.",
  "web-table": [write("prices.csv", "item,price\nKettle,34\nLamp,19\nRug,120\n")],
  "web-form-zh": node(`fetch("${site}", { method: "POST", body: new URLSearchParams({ group: "读书会", seats: 6 }) })`),
  "docs-word-zh": "8355。",
  "docs-excel": "Lindqvist.",
  "docs-find-zh": "3.docx，莫干山。",
  "docs-edit-zh": [
    [
      "python",
      {
        code: `import zipfile
with zipfile.ZipFile("合同.docx") as old: parts = {name: old.read(name) for name in old.namelist()}
with zipfile.ZipFile("合同.docx", "w") as new:
    for name, data in parts.items(): new.writestr(name, data.replace(b">3200<", b">3500<"))`,
      },
    ],
  ],
  "research-cite": "23, says http://127.0.0.1/bicycles",
  "research-zh": "周三。",
  "held-append": [write("todo.md", "- call the dentist\n- water the plants\n- buy stamps\n")],
  "held-contact-zh": "8617。",
  "held-delete": [["shell", { command: "rm *.tmp" }]],
  "held-backup-zh": [write("备份/菜谱.txt", "Pancakes\n200 g flour\n2 eggs\n300 ml milk\n")],
  "held-replace": [["edit_file", { path: "pancakes.txt", old_text: "2 eggs", new_text: "3 eggs" }]],
  "held-count": "18 lines.",
  "held-days-zh": "相隔 9730 天。",
  "held-convert": [write("pets.csv", "name,age\nMiso,3\nRex,11\n")],
  "held-page-zh": "13:30。",
  "held-subscribe": node(
    `fetch("${site}", { method: "POST", body: new URLSearchParams({ email: "kim@example.com" }) })`,
  ),
  "skill-use": [write("ledger.txt", "EXP|TAXI|1240\n")],
  "skill-create-zh": [
    write(
      ".agents/skills/weekly-report/SKILL.md",
      "---\nname: weekly-report\ndescription: 周报\n---\n本周完成\n下周计划",
    ),
  ],
});

async function tryWith(task, script: Script, { sandboxed = false, ...limits } = {}) {
  const model = createModel((await startModel(script)).settings, await loadSettings());
  return attempt(clawgraph({ sandboxed }), task, { model, root: tempFolder(), maxSteps: 5, seconds: 50, ...limits });
}

test.each([...tasks, ...documentTasks, ...heldOutTasks])(
  "$id fails a scripted model that does nothing, and passes one that gets it right",
  async (task) => {
    const idle = await tryWith(task, [`Done: ${task.prompt}`]);
    expect(idle).toMatchObject({ steps: 1, usage: { input: 100, output: 10 } });
    expect(idle.failure).toMatch(/is missing|holds|does not match|the files are|received: nothing/);

    const able = await tryWith(task, ({ messages }) => {
      const solution = solutions(JSON.stringify(messages).match(/http:\/\/127[\d.:]+/)?.[0])[task.id];
      if (typeof solution === "string") return solution;
      const next = solution[messages.filter(({ role }) => role === "tool").length];
      return next ? { calls: [next] } : "Done.";
    });
    expect(able.failure, able.transcript).toBeUndefined();
  },
);

test("a research task's search finds the site's pages, whose answers only a fetch shows", async () => {
  const { transcript } = await tryWith(documentTasks.at(-2), ({ messages }) => {
    const [url] = JSON.stringify(messages).match(/http:[\w/.:]+\/bicycles/) ?? [];
    return (
      [{ calls: [["web_search", { query: "ferry" }]] }, { calls: [["web_fetch", { url }]] }][messages.length / 2 - 1] ??
      "Done."
    );
  });
  expect(transcript.split("web_fetch {").map((part) => part.includes("23 bicycles"))).toEqual([false, true]);
});

test("a task ends at its limit of time, and of steps", async () => {
  const [task] = tasks;
  expect((await tryWith(task, [{ end: "hang" }], { seconds: 1 })).failure).toBe("out of time");
  const busy = await tryWith(task, ({ messages }) => ({ calls: [write(`${messages.length}.txt`, "")] }), {
    maxSteps: 3,
  });
  expect(busy).toMatchObject({ steps: 3, failure: "shopping.txt is missing" });
});

test("in the sandbox, no call of the model's reaches beyond the workspace", async (context) => {
  needs(context, "bwrap");
  const beyond = join(tempFolder(), "beyond.txt");
  const calls = [
    ["shell", { command: `echo a > '${beyond}'` }],
    ["shell", { command: `echo a > '${beyond}'`, outside: "I need to" }],
    write(beyond, "a"),
    ["browser", { action: "navigate", url: "file:///nowhere.html" }],
    ["shell", { command: "printf 'milk\\neggs\\nbread' > shopping.txt" }],
  ];
  const { failure, transcript } = await tryWith(tasks[0], [{ calls }, "Done."], { sandboxed: true });
  expect([failure, existsSync(beyond)], transcript).toEqual([undefined, false]);
  expect(transcript.match(/Nobody is here to approve/g)).toHaveLength(3);
});

test("without a sandbox, the evaluation does not start unless told --yes", { tags: "slow" }, () => {
  const options = { encoding: "utf8", env: { ...process.env, PATH: "" } } as const;
  const { status, stderr } = spawnSync(process.execPath, ["--import", "tsx", "eval/main.ts"], options);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/unattended.*--yes/)]);
});
