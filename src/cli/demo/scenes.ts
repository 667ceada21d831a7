import type { Say } from "../../base/text.js";
import { findBrowser } from "../../platform/browser.js";
import { findPython } from "../../platform/python.js";
import { SNAKE_HTML } from "./snake.js";

export interface Scene {
  title: string;
  /** What the user would type. */
  request: string;
  /** Put into the demo's folder before the scene. */
  files?: Record<string, string>;
  /** Names what the scene needs and this computer lacks. */
  missing?(): Promise<string | undefined>;
  /** The scripted model's replies, one call each. */
  steps: { text?: string; tool: string; args: Record<string, unknown> }[];
  /** Its last words, from the real result of the last call. */
  answer(result: string): string;
  /** With nobody there to answer, its request is rejected. */
  reject?: boolean;
  /** The turn is then taken back. */
  undo?: boolean;
}

/** In the order that they are played. */
export function scenes(say: Say): Scene[] {
  return [files, shell, reject, python, skill, snake, undo].map((scene) => scene(say));
}

function files(say: Say): Scene {
  const tasks = say("- [ ] Book the dentist\n- [ ] Pay the rent\n", "- [ ] 预约牙医\n- [ ] 交房租\n");
  const rent = say("Pay the rent", "交房租");
  return {
    title: say("Files in the workspace need no approval", "读写工作文件夹里的文件无需批准"),
    request: say("I've paid the rent. Tick it off my list.", "房租交了，帮我在清单上勾掉。"),
    files: { "todo.md": tasks },
    steps: [
      { tool: "read_file", args: { path: "todo.md" } },
      { tool: "edit_file", args: { path: "todo.md", old_text: `[ ] ${rent}`, new_text: `[x] ${rent}` } },
    ],
    answer: () => say("I ticked off **Pay the rent** in `todo.md`.", "已在 `todo.md` 里勾掉**交房租**。"),
  };
}

function shell(say: Say): Scene {
  const purpose = say("Move the photos into their own folder", "把照片移到单独的文件夹");
  return {
    title: say("A command waits for your approval", "命令要等你批准才会运行"),
    request: say("Put my photos in a folder of their own.", "把照片单独放进一个文件夹。"),
    files: { "beach.jpg": "", "cat.jpg": "", "invoice.pdf": "" },
    steps: [
      { tool: "list_directory", args: {} },
      {
        text: say("There are two photos here. One command will move them.", "这里有两张照片，一条命令就能移好。"),
        tool: "shell",
        // Bash and PowerShell both read this.
        args: { command: "mkdir photos; mv *.jpg photos; ls photos", purpose },
      },
    ],
    answer(result) {
      const output = result.replace(/\n\[Files: .*/, "");
      return `${say("The command ran, and gave:", "命令已运行，结果如下：")}\n\n\`\`\`\n${output}\n\`\`\``;
    },
  };
}

function reject(say: Say): Scene {
  return {
    title: say("You can say no: reject this one", "你可以说不：请拒绝这一条"),
    request: say("Free up some disk space.", "帮我腾出点磁盘空间。"),
    files: { "backup/wedding.zip": "" },
    steps: [
      { tool: "shell", args: { command: "rm -r backup", purpose: say("Delete the only backup", "删除唯一的备份") } },
    ],
    answer: () => say("You approved it, so `backup` is gone.", "你批准了，所以 `backup` 已被删除。"),
    reject: true,
  };
}

function python(say: Say): Scene {
  const [food, travel] = [say("Food", "餐饮"), say("Travel", "交通")];
  const code = [
    "import collections, csv",
    "totals = collections.Counter()",
    'for kind, amount in csv.reader(open("expenses.csv", encoding="utf-8")):',
    "    totals[kind] += float(amount)",
    "for kind, total in totals.most_common():",
    '    print(f"{kind} | {total:.2f}")',
  ].join("\n");
  return {
    title: say("So does Python", "Python 代码同样要先批准"),
    request: say("Add up expenses.csv by kind.", "按类别汇总 expenses.csv。"),
    files: { "expenses.csv": `${food},38.5\n${travel},120\n${food},64\n${travel},15.8\n` },
    missing: async () => ((await findPython()) ? undefined : "Python"),
    steps: [{ tool: "python", args: { code, purpose: say("Add up each kind of expense", "按类别求和") } }],
    answer: (result) =>
      [say("Kind | Total", "类别 | 合计"), "--- | ---:", ...result.split("\n").filter((row) => row.includes("|"))].join(
        "\n",
      ),
  };
}

function skill(say: Say): Scene {
  const moves = [
    { files: ["lease.pdf", "report.docx"], into: say("Documents", "文档") },
    { files: ["song.mp3"], into: say("Music", "音乐") },
  ];
  return {
    title: say("A skill brings instructions and a tool", "技能带来做事的方法和工具"),
    request: say("Tidy up my Downloads folder.", "整理一下 Downloads 文件夹。"),
    files: Object.fromEntries(moves.flatMap(({ files }) => files.map((name) => [`Downloads/${name}`, name]))),
    steps: [
      { tool: "read_skill", args: { name: "file-organizer" } },
      { tool: "list_directory", args: { path: "Downloads" } },
      { tool: "move_files", args: { folder: "Downloads", moves } },
    ],
    answer: () =>
      say("Two files went to **Documents**, and one to **Music**.", "两个文件放进了**文档**，一个放进了**音乐**。"),
  };
}

function snake(say: Say): Scene {
  return {
    title: say("It writes a game, and tries it in a browser", "写一个游戏，并在浏览器里试玩"),
    request: say("Write a snake game and try it out.", "写一个贪吃蛇游戏，再试玩一下。"),
    missing: async () => ((await findBrowser()) ? undefined : say("Chrome or Edge", "Chrome 或 Edge")),
    steps: [
      { tool: "write_file", args: { path: "snake.html", content: SNAKE_HTML } },
      { tool: "browser", args: { action: "navigate", url: "snake.html" } },
      { tool: "browser", args: { action: "press", text: "ArrowRight" } },
      { tool: "browser", args: { action: "wait", text: "Game over" } },
      { tool: "browser", args: { action: "screenshot", path: "snake.png" } },
    ],
    answer: () =>
      say(
        "I steered straight into the wall. Your turn: [snake.html](snake.html)",
        "我一头撞到了墙上。该你了：[snake.html](snake.html)",
      ),
  };
}

function undo(say: Say): Scene {
  return {
    title: say("Undo brings back even what a command deleted", "命令删掉的文件也能撤销找回"),
    request: say("Delete the text files. They are all old drafts.", "把 txt 文件都删了，全是旧草稿。"),
    files: {
      "draft.txt": say("An old draft.\n", "旧草稿。\n"),
      "thesis.txt": say("Three years of work.\n", "三年的心血。\n"),
    },
    steps: [
      { tool: "shell", args: { command: "rm *.txt", purpose: say("Delete the text files", "删除 txt 文件") } },
      { tool: "list_directory", args: {} },
    ],
    answer: () => say("They are gone, `thesis.txt` too.", "都删掉了，包括 `thesis.txt`。"),
    undo: true,
  };
}
