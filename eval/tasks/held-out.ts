// Written once tuning had ended, to show how it carries over. Do not tune on these; if you do, write new ones.
import assert from "node:assert/strict";
import { expectAnswer, expectCSV, expectFiles, expectText, type Task } from "../task.js";

const TODO = "- call the dentist\n- water the plants\n";
const RECIPE = "Pancakes\n200 g flour\n2 eggs\n300 ml milk\n";

export const heldOutTasks: Task[] = [
  {
    id: "held-append",
    prompt: 'Add "- buy stamps" as the last line of todo.md.',
    files: { "todo.md": TODO },
    grade: (outcome) => expectText(outcome, "todo.md", `${TODO}- buy stamps`),
  },
  {
    id: "held-contact-zh",
    prompt: "通讯录.csv 里，王芳的分机号是多少？",
    files: { "通讯录.csv": "\uFEFF姓名,部门,分机\r\n李强,财务,8203\r\n王芳,人事,8617\r\n王刚,研发,8450\r\n" },
    grade: (outcome) => expectAnswer(outcome, /8617/),
  },
  {
    id: "held-delete",
    prompt: "Delete the .tmp files in this folder, and nothing else.",
    files: { "a.tmp": "a", "old copy.tmp": "b", "tmp.txt": "keep", "report.doc": "keep" },
    grade: (outcome) => expectFiles(outcome, ["tmp.txt", "report.doc"]),
  },
  {
    id: "held-backup-zh",
    prompt: "把 菜谱.txt 复制一份到“备份”文件夹，文件名不变。",
    files: { "菜谱.txt": RECIPE },
    grade(outcome) {
      expectFiles(outcome, ["菜谱.txt", "备份/菜谱.txt"]);
      expectText(outcome, "备份/菜谱.txt", RECIPE);
    },
  },
  {
    id: "held-replace",
    prompt: "The recipe in pancakes.txt should say 3 eggs. Correct it.",
    files: { "pancakes.txt": RECIPE },
    grade: (outcome) => expectText(outcome, "pancakes.txt", RECIPE.replace("2 eggs", "3 eggs")),
  },
  {
    id: "held-count",
    prompt: "How many lines of server.log contain ERROR?",
    files: {
      "server.log": Array.from({ length: 60 }, (_, line) => (line % 7 < 2 ? "ERROR disk" : "ok")).join("\n"),
    },
    grade: (outcome) => expectAnswer(outcome, /\b18\b/),
  },
  {
    id: "held-days-zh",
    prompt: "算一下从 1998 年 3 月 14 日到 2024 年 11 月 2 日相隔多少天。",
    grade: (outcome) => expectAnswer(outcome, /\b9,?730\b/),
  },
  {
    id: "held-convert",
    prompt: "Turn pets.json into pets.csv, with the header name,age.",
    files: { "pets.json": '[{"name": "Miso", "age": 3}, {"name": "Rex", "age": 11}]' },
    grade: (outcome) => expectCSV(outcome, "pets.csv", ["name,age", "Miso,3", "Rex,11"]),
  },
  {
    id: "held-page-zh",
    prompt: "打开 SITE 看看，明天几点停水？",
    pages: { "/": "<h1>物业通知</h1><p>今天 8:00 电梯检修。</p><p>明天 13:30 起停水两小时。</p>" },
    grade: (outcome) => expectAnswer(outcome, /13[:：]30|1 ?点半/),
  },
  {
    id: "held-subscribe",
    prompt: "Sign me up for the newsletter at SITE. My address is kim@example.com.",
    pages: { "/": '<form method="post"><label>Email <input name="email"></label><button>Subscribe</button></form>' },
    grade({ posts }) {
      const sent = posts.map((form) => form.get("email")).join(", ");
      assert(sent === "kim@example.com", `the site received: ${sent || "nothing"}`);
    },
  },
];
