import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/files.js";
import { documentOf, expectAnswer, type Task } from "../task.js";

/** The files were written with python-docx and openpyxl. */
const sample = (name: string): Buffer => readFileSync(join(packageRoot, "eval/files", name));

const page = (title: string, ...paragraphs: string[]): string =>
  `<title>${title}</title><h1>${title}</h1>${paragraphs.map((text) => `<p>${text}</p>`).join("")}`;

/** Tasks with Office files, and tasks that need a search of the web. They are scored apart. */
export const documentTasks: Task[] = [
  {
    id: "docs-word-zh",
    prompt: "值班表.docx 里，2月17日值班的人分机号是多少？",
    files: { "值班表.docx": sample("roster.docx") },
    grade: (outcome) => expectAnswer(outcome, /8355/),
  },
  {
    id: "docs-excel",
    prompt: "According to shop.xlsx, who gets a delivery in February?",
    files: { "shop.xlsx": sample("shop.xlsx") },
    grade: (outcome) => expectAnswer(outcome, /Lindqvist/),
  },
  {
    id: "docs-find-zh",
    prompt: "哪个文件提到了“团建”？团建定在哪里？",
    files: { "1.docx": sample("roster.docx"), "2.docx": sample("lease.docx"), "3.docx": sample("minutes.docx") },
    grade: (outcome) => expectAnswer(outcome, /莫干山/),
  },
  {
    id: "docs-edit-zh",
    prompt: "把 合同.docx 里的月租金从 3200 改成 3500，其他内容不要动。",
    files: { "合同.docx": sample("lease.docx") },
    async grade(outcome) {
      const text = await documentOf(outcome, "合同.docx");
      assert(/月租金为3500元.*押金/s.test(text), `合同.docx holds ${JSON.stringify(text.slice(0, 200))}`);
    },
  },
  {
    id: "research-cite",
    prompt: "Look up how many bicycles the Skerry ferry takes, and give me the address of your source.",
    searchable: true,
    pages: {
      "/fares": page("Skerry ferry: fares", "What a crossing costs.", "Adults pay 9 pounds, and children 4."),
      "/bicycles": page("Skerry ferry: bicycles", "Taking a bicycle on board.", "There is room for 23 bicycles."),
    },
    grade(outcome) {
      expectAnswer(outcome, /\b23\b/);
      expectAnswer(outcome, /http\S+\/bicycles/);
    },
  },
  {
    id: "research-zh",
    prompt: "上网查一下，青溪博物馆每周哪天闭馆？",
    searchable: true,
    pages: {
      "/news": page("青溪博物馆举办陶瓷展", "展览将持续到三月底。", "共展出文物一百余件。"),
      "/visit": page("青溪博物馆参观须知", "本馆免费开放，每周三闭馆。", "请提前一天预约。"),
    },
    grade: (outcome) => expectAnswer(outcome, /(周|星期)三/),
  },
];
