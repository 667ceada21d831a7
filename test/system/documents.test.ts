// The fixtures come from other programs than the ones that read them: see make.py beside them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import photon from "@silvia-odwyer/photon-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { pdf, SCAN, table, text } from "../support/pdf.js";

const folder = fileURLToPath(new URL("../fixtures/documents", import.meta.url));
const fixtures = Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));

async function read(names: string[], more = {}) {
  const calls = names.map((path) => ["read_file", { path }]);
  const { results } = await runCalls(calls, { workspace: tempFolder({ ...fixtures, ...more }) });
  return results.map(({ text }) => text);
}

/** The size of each image in a request, and how light it is near its top left and bottom left and right corners. */
function imagesIn({ messages }) {
  const parts = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  return parts.flatMap(({ image_url }) => {
    if (!image_url) return [];
    const image = photon.PhotonImage.new_from_byteslice(Buffer.from(image_url.url.split(",")[1], "base64"));
    const [width, height, pixels] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
    const corners = [0, width * (height - 1), width * height - 1].map((at) =>
      pixels[4 * at] > 128 ? "white" : "black",
    );
    return `${width}x${height} ${corners.join(" ")}`;
  });
}

test("with no Python and no approval, it reads three Chinese documents and finds a phrase among 200", async () => {
  vi.stubEnv("PATH", tempFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const kinds = ["libreoffice.pdf", "python-docx.docx", "libreoffice.xlsx"];
  // One of python-docx's is enough: its styles take the longest to parse.
  const kindOf = (at: number) => (at > 1 && at % 3 === 1 ? "libreoffice.docx" : kinds[at % 3]);
  const files = Object.fromEntries(
    Array.from({ length: 199 }, (_, at) => [`档案/${at} ${kindOf(at)}`, fixtures[kindOf(at)]]),
  );
  const calls = [
    ...kinds.map((name, at) => ["read_file", { path: `档案/${at} ${name}` }]),
    ["search_files", { pattern: "季度营收增长" }],
  ];
  const workspace = tempFolder({ ...files, "档案/没有扩展名": fixtures["reportlab.pdf"] });
  const { results, asked } = await runCalls(calls, { workspace });
  const [report, contract, sheet, found] = results.map(({ text }) => text);
  expect(asked).toEqual([]);
  expect(report).toMatch(/### 采购合同\n.*\n茶叶 \| 龙井 \| 12\n.*并且保守商业秘密/s);
  expect(contract).toContain("# 采购合同\n\n第一条 交货地点为杭州\n\n第二条 付款期限为[deleted: 30][inserted: 45]天");
  expect(contract).toMatch(/\| 茶叶 \(merged with above\) \| 普洱 \| 7 \|.*Page header: 内部资料.*法务: 请确认/s);
  expect(sheet).toContain("| 4 | 合计 | 30:00:00 | 1184.044 |");
  expect(found).toBe(`${join("档案", "没有扩展名")}:2: 左栏的文字写满了一行以后季度营收增长三成。`);
});

test("keeps what cells, notes, slides, columns and archives hold", async () => {
  const names = [
    "openpyxl.xlsx",
    "1904.xlsx",
    "libreoffice.docx",
    "python-pptx.pptx",
    "reportlab.pdf",
    "gbk.zip",
    "a.xls",
  ];
  const [sheet, from1904, notes, slides, columns, zip, csv] = await read(names, { "a.xls": "名称,数量" });
  expect(sheet.split("\n").slice(6, 10)).toEqual([
    "| 2 | 华东 (merged A2:A3) | 2024-03-01 | ¥1,280.50 | 12.5% | 110101199003071234 | 甲\\|乙<br>丙 |",
    "| 3 (hidden) |  | 2024-03-02 14:30:00 | 96.46 (exactly -96.456) | 0.3 | 00042 | TRUE |",
    "| 4 | 合计 | 30:00:00 | =SUM(C2:C3) (not calculated) |  |  |  |",
    "[Comment on C2: 含税]",
  ]);
  expect(sheet).toMatch(/底稿 \(hidden\) at offset 12.*\| Row \| A \| XFD \|.*\| 1048576 \| {2}\| 尾 \|$/s);
  expect(sheet.split("\n")[12 - 1]).toBe("## Sheet: 底稿 (hidden)");
  expect(from1904).toBe(sheet);
  expect(notes).toBe("正文[^footnote2]\n\n[Text box: 框内文字]\n\n[^footnote2]: 见附件");
  expect(slides).toBe(
    "## Slide 1: 开场\n欢迎各位\n[Notes: 先讲故事]\n\n## Slide 2: 结论\n[Chart]\n- 收入: 一月 = 3; 二月 = 5",
  );
  expect(columns).toContain("三成。\n右栏另起一段。\n到此结束。\nNet income rose\n[Form field payee: Acme]");
  expect(zip).toContain("| 资料/发票.txt | 5 |");
  expect(csv).toBe("名称,数量");
});

test("names the cause and the next step for a file that it cannot read", async () => {
  const expected = {
    "encrypted.xlsx": /encrypted.*password/,
    "locked.pdf": /encrypted.*password/,
    "old.xls": /old Office format.*soffice/,
    "expanding.xlsx": /expands to at least 21 MB.*Ask the user/,
    "cut.docx": /damaged.*another copy/,
    "~$合同.docx": /lock file/,
    "IMG_1.HEIC": /JPEG.*pillow-heif/,
  };
  const texts = await read(Object.keys(expected), {
    "locked.pdf": pdf([text("a")], { password: "x" }),
    "cut.docx": fixtures["python-docx.docx"].subarray(0, 9000),
    "~$合同.docx": Buffer.alloc(162),
    "IMG_1.HEIC": "\0\0\0\x18ftypheic",
  });
  expect(texts).toEqual(Object.values(expected).map((pattern) => expect.stringMatching(pattern)));
});

test("an empty cell of a PDF's table moves no value into another column", async () => {
  const rows = [
    ["Day", "Out", "In"],
    ["1", "", "80"],
    ["2", "35", ""],
  ];
  const tight = table(rows) + text("3", 55, 636) + text("一".repeat(14), 209, 636) + text("甲乙", 355, 636);
  const pages = [tight, table(rows.slice(1)), table(rows.slice(0, 1)) + text("3", 55, 684) + text("9", 320, 684)];
  expect(await read(["a.pdf"], { "a.pdf": pdf(pages) })).toEqual([
    expect.stringMatching(/1 \| {2}\| 80\n2 \| 35 \| \n3 \| 一+ \| 甲乙\n.*1 \| {2}\| 80\n.*3 \| 9 \[.*unclear which/s),
  ]);
});

test("pages of a long PDF join up, though the first is read without the rest", async () => {
  const pages = Array.from({ length: 900 }, (_, at) => text(`第${at + 1}页：${"内容".repeat(15)}`));
  const lines = [];
  const { threads } = await testAgent(
    ({ messages }) => {
      const { role, content } = messages.at(-1);
      if (role === "tool") lines.push(...content.replace(/\[This part comes under:.*?\]/s, "").match(/^第\d+/gm));
      const offset = role === "tool" ? /offset=(\d+)/.exec(content)?.[1] : 1;
      return offset ? { calls: [["read_file", { path: "a.pdf", offset: Number(offset) }]] } : "done";
    },
    { workspace: tempFolder({ "a.pdf": pdf(pages) }) },
  );
  await threads.run("Read it");
  expect(lines).toEqual(pages.map((_, at) => `第${at + 1}`));
});

test("search follows changes and deny rules, and a document is never written as text", async () => {
  const workspace = tempFolder({ "a.pdf": pdf([text("旧的 price")]), "secret/b.pdf": pdf([text("秘密 price")]) });
  const home = tempFolder({ "config.yaml": "rules:\n  deny: [read_file(secret/**)]\n" });
  const search = { calls: [["search_files", { pattern: "price" }]] };
  const writes = [
    ["write_file", { path: "a.pdf", content: "" }],
    ["edit_file", { path: "a.pdf", old_text: "PDF", new_text: "x" }],
    ["write_file", { path: "new.docx", content: "# Title" }],
  ];
  const { threads, model } = await testAgent([search, "done", search, { calls: writes }, "done"], { home, workspace });
  await threads.run("Find it");
  const changed = pdf([text("新的 price")]);
  writeFileSync(join(workspace, "a.pdf"), changed);
  await threads.run("Find it, and change it");
  const told = (step: number, count = 1) => model.requests[step].messages.slice(-count).map(({ content }) => content);
  expect([...told(1), ...told(3)]).toEqual(["a.pdf:2: 旧的 price", "a.pdf:2: 新的 price"]);
  expect(told(4, 3)).toEqual(writes.map(() => expect.stringMatching(/Nothing was written.*read_skill/)));
  expect(readFileSync(join(workspace, "a.pdf"))).toEqual(changed);
});

test("images and scans reach a model that can see, upright and scaled, and one that cannot is told of OCR", async () => {
  const workspace = tempFolder({ ...fixtures, "scan.pdf": pdf([text("typed"), ...Array(5).fill(SCAN)]) });
  const reading = (path: string) => ({ calls: [["read_file", { path }]] });
  const script = [reading("sideways.jpg"), "done", reading("scan.pdf"), "done", reading("sideways.jpg"), "done"];
  const { threads: blind, model, reopen } = await testAgent(script, { workspace });
  const { threads } = await reopen({ model: { ...model.settings, vision: true } });

  await threads.run("Look", { images: [join(workspace, "clear.webp")] });
  expect(imagesIn(model.requests[1])).toEqual(["2449x1632 black black white", "40x60 white black black"]);
  await threads.run("Read the scan");
  expect(imagesIn(model.requests[3])).toEqual(Array(4).fill(expect.stringMatching(/^127\dx1\d{3} black white black$/)));
  expect(model.requests[3].messages.at(-2).content).toMatch(/images are pages 2, 3, 4, 5\..*Continue with offset/s);
  await blind.run("Look");
  expect(model.requests[5].messages.at(-1).content).toMatch(/OCR.*this model cannot see images/s);
});
