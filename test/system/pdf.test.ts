import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeEach, describe, expect, test } from "vitest";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { pdf, SCAN, table, text } from "../support/pdf.js";
import { needs } from "../support/programs.js";

// One home for the whole file: the first test finds it empty, and the others use what that one installed.
const home = process.env.CLAWGRAPH_HOME;
const skill = fileURLToPath(new URL("../../skills/pdf-extractor", import.meta.url));
const file = join(skill, "scripts/extract.py");
const CELLS = [
  ["品名", "Quantity", "金额（元）"],
  ["龙井茶", "12", "1,280.50"],
  ["Green tea", "", "-96.00"],
];

beforeEach((context) => needs(context, "python3"));

/** The JSON in a result, which the tool follows with notes of its own. */
function printed(result: string) {
  return JSON.parse(result.match(/^\{.*/m)?.[0] ?? result);
}

test("asked for a PDF's contents, it reads the skill, installs after approval and gets the true cells", {
  timeout: 300_000,
}, async () => {
  const workspace = tempFolder({
    "季度 报告.pdf": pdf([text("第三季度 sales") + table(CELLS)], { title: "销售报告" }),
  });
  const { threads, model } = await testAgent(
    [
      { calls: [["read_file", { path: "季度 报告.pdf" }]] },
      { calls: [["read_skill", { name: "pdf-extractor" }]] },
      { calls: [["python", { file, args: ["季度 报告.pdf"] }]] },
      "done",
    ],
    { home, workspace },
  );
  const told = (step: number) => model.requests[step].messages.at(-1).content;
  const run = await threads.run("What is in the report?");
  expect(told(1)).toContain("龙井茶 | 12 | 1,280.50");
  expect(told(2)).toContain(skill);
  expect(run.pending[0].description).toMatch(/^Installs with pip: pdfplumber/m);
  expect(run.pending[0].description).not.toContain("not well known");
  expect(existsSync(join(home, "python"))).toBe(false);

  await threads.decide(run.thread, approveAll(run));
  expect(told(3)).toContain("Installed first: pdfplumber");
  expect(printed(told(3))).toEqual({
    page_count: 1,
    metadata: { Title: "销售报告" },
    pages: [{ page: 1, text: expect.stringContaining("第三季度 sales\n"), tables: [CELLS] }],
  });
});

test("where commands that only look are allowed, the skill's script runs unasked, and a copy of it asks", async (context) => {
  needs(context, "bwrap");
  const workspace = tempFolder({ "a.pdf": pdf([text("looked at")]), "extract.py": readFileSync(file, "utf8") });
  const own = tempFolder({ "config.yaml": "rules:\n  allow: [sandbox(read-only)]\n" });
  symlinkSync(join(home, "python"), join(own, "python"));
  const calls = [file, "extract.py"].map((script) => ["python", { file: script, args: ["a.pdf"] }]);
  const { asked, results } = await runCalls(calls, { home: own, workspace });
  expect(asked.map(({ args }) => args.file)).toEqual(["extract.py"]);
  expect(results[0].text).toMatch(/looked at.*Ran read-only/s);
});

describe("the script", { timeout: 300_000 }, () => {
  /** Runs it on `a.pdf`, once for each list of options. */
  async function extract(content: Buffer, ...options: string[][]) {
    const calls = options.map((more) => ["python", { file, args: ["a.pdf", ...more] }]);
    const { results, workspace } = await runCalls(calls, { home, workspace: tempFolder({ "a.pdf": content }) });
    return { workspace, outputs: results.map(({ text, ok }) => ({ ok, ...printed(text) })) };
  }

  test("parts words that have only a narrow gap between them", async () => {
    const { outputs } = await extract(pdf([text("net", 50) + text("sales", 82.5)]), []);
    expect(outputs[0].pages[0].text).toBe("net sales");
  });
  const numbers = ({ pages }) => pages.map(({ page }) => page);

  test("reads ranges of pages, and refuses those that are not there", async () => {
    const pages = [1, 2, 3, 4, 5].map((number) => text(`page ${number}`));
    const { outputs } = await extract(pdf(pages), ["--pages", "4-，1-2, 2"], ["--pages", "6"]);
    expect(outputs[0].pages.map(({ text }) => text)).toEqual(["page 1", "page 2", "page 4", "page 5"]);
    expect(outputs[1]).toMatchObject({ ok: false, error: expect.stringContaining("the file has 5") });
  });

  test("prints whole JSON and where to go on, or writes everything to a file that must be new", async () => {
    const page = Array.from({ length: 40 }, (_, line) => text("很长的一行".repeat(10), 40, 800 - line * 15)).join("");
    const content = pdf([...Array(7).fill(page), SCAN]);
    const { outputs, workspace } = await extract(
      content,
      [],
      ["--output", "全部.json"],
      ["--output", "a.pdf", "--pages", "1"],
    );
    expect([numbers(outputs[0]), outputs[0].next_pages]).toEqual([[1, 2, 3, 4, 5], "6-8"]);
    expect(outputs[1]).toMatchObject({ pages_written: 8, pages_that_may_need_ocr: [8] });
    expect(numbers(JSON.parse(readFileSync(join(workspace, "全部.json"), "utf8")))).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
    expect(outputs[2].error).toContain("File exists");
    expect(readFileSync(join(workspace, "a.pdf"))).toEqual(content);
  });

  test("finds a table without lines, and reads text that is printed twice for bold once", async () => {
    const rows = [
      ["城市", "Code"],
      ["北京", "010"],
      ["上海", "021"],
      ["广州", "020"],
    ];
    const { outputs } = await extract(pdf([table(rows, { ruled: false }), text("标题") + text("标题", 50.3)]), [
      "--borderless",
    ]);
    expect(outputs[0].pages).toMatchObject([{ tables: [rows] }, { text: "标题" }]);
  });

  test("explains a scanned page, even one with a stamp on it", async () => {
    const { outputs } = await extract(pdf([SCAN, `${SCAN}\n${text("Scanned by phone")}`, text("typed")]), []);
    const scan = expect.stringContaining("probably a scan");
    expect(outputs[0].pages.map(({ note }) => note)).toEqual([scan, scan, undefined]);
  });

  test("explains an encrypted file, and opens it with its password", async () => {
    const { outputs } = await extract(
      pdf([table(CELLS)], { password: "s3cret" }),
      [],
      ["--password", "不对"],
      ["--password", "s3cret"],
    );
    const locked = { ok: false, error: expect.stringContaining("is encrypted") };
    expect(outputs).toMatchObject([locked, locked, { pages: [{ tables: [CELLS] }] }]);
  });

  test("explains a download that was cut short", async () => {
    const { outputs } = await extract(pdf([table(CELLS)]).subarray(0, 300), []);
    expect(outputs).toEqual([{ ok: false, error: expect.stringContaining("damaged or is not a PDF") }]);
  });
});
