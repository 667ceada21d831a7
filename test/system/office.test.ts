import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

// One home and one workspace for the whole file, whose first test installs the packages and writes the samples.
const home = process.env.CLAWGRAPH_HOME;
const workspace = `${home}-workspace`;
const SCRIPTS = { spreadsheets: "sheet", word: "word", slides: "slides", charts: "chart", pdf: "pdf" };
const inWorkspace = (name: string) => join(workspace, name);

beforeAll(() => void mkdirSync(workspace));
beforeEach((context) => needs(context, "python3"));

function script(skill: string, ...args: string[]) {
  return { file: join(import.meta.dirname, `../../skills/${skill}/scripts/${SCRIPTS[skill]}.py`), args };
}

/** The results of `python` calls, none of which may install a package that is not well known. */
async function python(...calls: object[]) {
  const { results, asked } = await runCalls(
    calls.map((call) => ["python", call]),
    { home, workspace },
  );
  expect(asked.map(({ description }) => description).join()).not.toContain("not well known");
  return results.map(({ text }) => text);
}

describe("the document skills", { timeout: 300_000 }, () => {
  test("the samples are written", async () => {
    const code = readFileSync(join(import.meta.dirname, "office-samples.py"), "utf8");
    expect(await python({ code })).toEqual([expect.stringContaining("Exit code 0")]);
  });

  test("a workbook keeps its chart, its shape and the results that are still true", async () => {
    const [set, appended, read] = await python(
      script("spreadsheets", "set", "账本.xlsx", "--sheet", "销售", "b2", "1,250.5", "--output", "new.xlsx"),
      script("spreadsheets", "append", "new.xlsx", "007", "-3", "--sheet", "销售"),
      {
        code: `import openpyxl, zipfile
old, new = map(zipfile.ZipFile, ["账本.xlsx", "new.xlsx"])
print([name for name in old.namelist() if old.read(name) != new.read(name)])
print([list(sheet.values)[:4] for sheet in openpyxl.load_workbook("new.xlsx", data_only=True)])
sheet = openpyxl.load_workbook("new.xlsx")["销售"]
print(sheet["C4"].value, sheet["B4"].number_format, sheet.tables.items())`,
      },
    );
    expect(set).toMatch(/no result until.*: 销售!C2, Totals!A1\n/);
    expect(appended).toContain("A4='007', B4=-3");
    expect(read).not.toMatch(/chart|drawing|styles|Strings/);
    expect(read).toContain("('茶', 1250.5, None), ('米', 20, 40), ('007', -3, None)], [(None, None), (20, None)");
    expect(read).toContain("=B4*2 0.00 [('Table1', 'A1:C4')]");
  });

  test("text is replaced across runs, and each keeps its format", async () => {
    const [word, , read] = await python(
      script("word", "replace", "合同.docx", "期限：30 days", "期限：六周", "[Name]", "A & <B>\nC"),
      script("slides", "replace", "talk.pptx", "三季", "四\n季"),
      {
        code: `import docx, pptx
word = docx.Document("合同.docx")
print([(run.text, run.bold, run.italic) for run in word.paragraphs[0].runs if run.text])
print([word.sections[0].header.paragraphs[0].text, word.tables[0].cell(0, 0).text])
print([(run.text, run.font.bold) for run in pptx.Presentation("talk.pptx").slides[0].shapes.title.text_frame.paragraphs[0].runs])`,
      },
    );
    expect(word).toContain("2 time(s)");
    expect(read).toContain("[('期限：', True, None), ('六周', None, True), (', or 30 days.', None, True)]");
    expect(read).toContain("['A & <B>\\nC', 'A & <B>\\nC']");
    expect(read).toContain("[('第四', True), ('', True), ('季度', True)]");
  });

  test("a workbook, a chart of it, and a document and slides with the chart are made", async () => {
    writeFileSync(inWorkspace("data.csv"), "\ufeffItem,Day,Sold\r\n茶,2030-01-31,2\r\n米,2030-02-01,5\r\n茶,,1\r\n");
    writeFileSync(inWorkspace("a.md"), "# 报告\n\n1. **一：**二\n\n![](a.png)\n\n## 表\n\n|a|b|\n|-|-|\n|1|2|\n");
    const [, chart, word, slides] = await python(
      script("spreadsheets", "create", "data.xlsx", "data.csv"),
      script("charts", "bar", "data.xlsx", "a.png", "--title", "\u{10fff0}"),
      script("word", "create", "a.docx", "a.md"),
      script("slides", "create", "a.pptx", "a.md"),
    );
    expect(chart).toContain("{'Sold': {'茶': 3.0, '米': 5.0}}");
    expect(word).toContain("1 table(s), 1 picture(s)");
    expect(slides).toContain("['报告', '表']");
  });

  test("PDFs are filled in Chinese, merged and split", async () => {
    const [, , fields, , read] = await python(
      script("pdf", "fill", "form.pdf", "name", "张三", "agree", "yes", "--output", "filled.pdf"),
      script("pdf", "merge", "filled.pdf", "form.pdf", "--output", "all.pdf"),
      script("pdf", "fields", "all.pdf"),
      script("pdf", "split", "all.pdf", "1", "2-", "--output", "parts"),
      { code: "import pypdf\n[page.extract_text().strip() for page in pypdf.PdfReader('parts/all-2-.pdf').pages]" },
    );
    expect(fields).toMatch(/file1.name.*'张三'\n.*now 'Yes'\n.*file2.name', page 3: text, now ''/);
    expect(read).toContain("['second', '', 'second']");
  });

  test("a refusal names its cause and changes nothing", async () => {
    writeFileSync(inWorkspace("~$合同.docx"), "");
    const contents = () =>
      readdirSync(workspace).map((name) => name === "parts" || [name, readFileSync(inWorkspace(name), "hex")]);
    const before = contents();
    const cases = [
      ["合同.docx is open", script("word", "replace", "合同.docx", "六周", "x")],
      ["'absent' was not found", script("slides", "replace", "talk.pptx", "第四", "x", "absent", "y")],
      ["merged cells A4:B4", script("spreadsheets", "set", "账本.xlsx", "A1", "1", "B4", "2", "--sheet", "totals")],
      ["is malformed", script("spreadsheets", "set", "data.xlsx", "D2", "=SUM(A1，A2")],
      ["No installed font", script("pdf", "fill", "form.pdf", "name", "\u{10fff1}", "--output", "b.pdf")],
      ["all.pdf exists", script("pdf", "pages", "form.pdf", "1", "--output", "all.pdf")],
    ];
    expect(await python(...cases.map(([, call]) => call))).toEqual(
      cases.map(([cause]) => expect.stringContaining(cause)),
    );
    expect(contents()).toEqual(before);
  });

  test("a script edits a file inside the sandbox", async (context) => {
    needs(context, "bwrap");
    const own = tempFolder({ "config.yaml": "rules:\n  allow: [sandbox(python)]\n" });
    symlinkSync(join(home, "python"), join(own, "python"));
    const call = script("word", "replace", "a.docx", "报告", "总结");
    const { asked, results } = await runCalls([["python", call]], { home: own, workspace });
    expect([asked, results[0].text]).toEqual([[], expect.stringContaining("1 time(s)")]);
  });
});
