import { once } from "node:events";
import { copyFileSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { crc32, deflateRawSync } from "node:zlib";
import { createAgent } from "clawgraph";
import { execa } from "execa";
import { startConverter } from "../dist/lib/tools/documents/converter.js";
import { serveModel } from "../test/support/model-server.js";
import { pdf, text } from "../test/support/pdf.js";
import { type Figure, inTempFolder, timeOf } from "./measure.js";
import { CLI } from "./process.js";

const local = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const PEAK_MEMORY = ["--require", local("peak-memory.cjs")];
const SEARCHED = ["libreoffice.pdf", "python-docx.docx", "libreoffice.xlsx", "python-pptx.pptx"];
const megabytesOf = (stderr: string): number => (Number(stderr.split("\n").at(-1)) * 1024) / 1e6;

/** What reading and searching documents costs. The calls go through a whole agent, whose model is scripted. */
export function documents(): Promise<Figure[]> {
  return inTempFolder(async (root) => {
    const [home, workspace] = [join(root, "home"), join(root, "workspace")];
    mkdirSync(join(workspace, "many"), { recursive: true });
    for (const pages of [5, 500]) writeFileSync(join(workspace, `${pages}.pdf`), report(pages));
    for (const rows of [10_000, 100_000]) writeFileSync(join(workspace, `${rows}.xlsx`), workbook(rows));
    for (let file = 0; file < 200; file++) {
      const name = SEARCHED[file % SEARCHED.length];
      copyFileSync(local(`../test/fixtures/documents/${name}`), join(workspace, "many", `${file}-${name}`));
    }

    let call: [string, object];
    let result = "";
    const model = await serveModel(
      ({ messages }) => {
        result = messages.at(-1).content;
        return messages.at(-1).role === "user" ? { calls: [call] } : "Done.";
      },
      { record: false },
    );
    const agent = await createAgent({ home, workspace, model: model.settings });
    async function run(tool: string, args: object, expected: string): Promise<void> {
      call = [tool, args];
      await agent.threads.run("Go");
      if (!result.includes(expected)) throw new Error(`${tool} gave: ${result.slice(0, 300)}`);
    }
    /** A new date makes it a changed file, which is parsed again. */
    const firstPage = (path: string, expected: string): Promise<number> =>
      timeOf(() => {
        utimesSync(join(workspace, path), new Date(), new Date());
        return run("read_file", { path }, expected);
      });
    /** The peaks of the command and of its converter, each reading the whole file. */
    async function memory(path: string, kind: string): Promise<number> {
      const converter = startConverter(PEAK_MEMORY, "pipe");
      converter.send({ job: "markdown", input: { path: join(workspace, path), kind } });
      await once(converter, "message");
      converter.disconnect();
      const converterPeak = megabytesOf(await textOf(converter.stderr));
      call = ["read_file", { path, offset: 9000 }];
      const { baseURL, apiKey, name } = model.settings;
      const env = { CLAWGRAPH_HOME: home, OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, MODEL_NAME: name };
      const command = [...PEAK_MEMORY, CLI, "run", "Go"];
      const { stderr } = await execa(process.execPath, command, { cwd: workspace, env, stdin: "ignore" });
      if (!result.includes("Continue with")) throw new Error(`read_file gave: ${result.slice(0, 300)}`);
      return converterPeak + megabytesOf(stderr);
    }

    try {
      const [short, long] = [await firstPage("5.pdf", "Page 1 of 5"), await firstPage("500.pdf", "Page 1 of 500")];
      const [small, large] = [await firstPage("10000.xlsx", "10000"), await firstPage("100000.xlsx", "100000")];
      const later = await timeOf(() => run("read_file", { path: "100000.xlsx", offset: 90_000 }, "| 90000 |"));
      const search = () => run("search_files", { pattern: "先讲故事", path: "many" }, "199-python-pptx");
      const start = performance.now();
      await search();
      const [first, again] = [performance.now() - start, await timeOf(search)];
      return [
        { name: "The first page of a 5-page PDF", value: short, unit: "ms" },
        { name: "500 pages over 5", value: long / short, unit: "times", target: 3 },
        { name: "The first page of a 10,000-row sheet", value: small, unit: "ms" },
        { name: "100,000 rows over 10,000", value: large / small, unit: "times", target: 12 },
        { name: "A late page of the 100,000 rows over the first", value: later / large, unit: "times", target: 0.2 },
        { name: "Peak memory, all of the 500 pages", value: await memory("500.pdf", "pdf"), unit: "MB", target: 300 },
        { name: "Peak memory, 100,000 rows", value: await memory("100000.xlsx", "zip"), unit: "MB", target: 300 },
        { name: "Searching 200 documents", value: first, unit: "ms" },
        { name: "The second search over the first", value: again / first, unit: "times", target: 0.25 },
      ];
    } finally {
      await Promise.all([agent.close(), model.close()]);
    }
  });
}

function report(pages: number): Buffer {
  const line = (page: number, at: number) =>
    text(`${page}.${at} ${"本季度的销售额继续增长，".repeat(3)}完。`, 40, 800 - 18 * at);
  return pdf(
    Array.from({ length: pages }, (_, page) => Array.from({ length: 40 }, (_, at) => line(page, at)).join("")),
  );
}

/** Eight columns: a shared string that differs in each row, a date, an amount of money and five numbers. */
function workbook(rows: number): Buffer {
  const each = (write: (row: number) => string): string =>
    Array.from({ length: rows }, (_, at) => write(at + 1)).join("");
  const cells = (row: number): string =>
    `<c r="A${row}" t="s"><v>${row - 1}</v></c><c r="B${row}" s="1"><v>${45_000 + (row % 900)}</v></c>` +
    `<c r="C${row}" s="2"><v>${row / 4}</v></c>` +
    [..."DEFGH"].map((column, at) => `<c r="${column}${row}"><v>${row * (at + 2)}</v></c>`).join("");
  const relations = (...types: string[]): string =>
    `<Relationships>${types.map((type) => `<Relationship Id="${type}" Type="${type}" Target="${type}.xml"/>`).join("")}</Relationships>`;
  return zip({
    "_rels/.rels": relations("officeDocument"),
    "_rels/officeDocument.xml.rels": relations("worksheet", "sharedStrings", "styles"),
    "officeDocument.xml": '<workbook><sheets><sheet name="销售" r:id="worksheet"/></sheets></workbook>',
    "styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>',
    "sharedStrings.xml": `<sst>${each((row) => `<si><t>第 ${row} 位客户</t></si>`)}</sst>`,
    "worksheet.xml": `<worksheet><sheetData>${each((row) => `<row r="${row}">${cells(row)}</row>`)}</sheetData></worksheet>`,
  });
}

function zip(files: Record<string, string>): Buffer {
  const words = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
  const [body, directory]: Buffer[][] = [[], []];
  for (const [name, content] of Object.entries(files)) {
    const packed = deflateRawSync(content);
    const sizes = words(0, crc32(content), packed.length, Buffer.byteLength(content), name.length);
    // Version 2.0, no flags, deflated.
    const header = Buffer.concat([Buffer.of(20, 0, 0, 0, 8, 0), sizes]);
    const offset = words(Buffer.concat(body).length);
    directory.push(Buffer.from("PK\x01\x02\x14\0"), header, Buffer.alloc(10), offset, Buffer.from(name));
    body.push(Buffer.from("PK\x03\x04"), header, Buffer.from(name), packed);
  }
  const [entries, index] = [Buffer.concat(body), Buffer.concat(directory)];
  const end = words(0x06054b50, 0, Object.keys(files).length * 0x10001, index.length, entries.length);
  return Buffer.concat([entries, index, end, Buffer.alloc(2)]);
}
