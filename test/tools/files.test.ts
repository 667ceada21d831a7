import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RESULT_LIMIT } from "../../src/tools/clip.js";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const posix = test.skipIf(process.platform === "win32");
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
/** `价格` in GBK, then ASCII. */
const gbk = (rest: string) => Buffer.concat([Buffer.from("bcdbb8f1", "hex"), Buffer.from(rest)]);

/** Runs calls, none of which may ask, in a workspace that holds `files`. */
async function run(files: Parameters<typeof tempFolder>[0] | string, ...calls: [string, object][]) {
  const workspace = typeof files === "string" ? files : tempFolder(files);
  const { results, events, asked } = await runCalls(calls, { workspace });
  // Reads run side by side, and finish in any order.
  const order = events.filter(({ type }) => type === "call").map(({ callId }) => callId);
  results.sort((a, b) => order.indexOf(a.callId) - order.indexOf(b.callId));
  expect(asked).toEqual([]);
  expect(results).toHaveLength(calls.length);
  return {
    texts: results.map(({ text }) => text),
    ok: results.map(({ ok }) => ok),
    bytes: (name: string) => readFileSync(join(workspace, name)),
    text: (name: string) => readFileSync(join(workspace, name), "utf8"),
  };
}

const read = (path: string, more = {}): [string, object] => ["read_file", { path, ...more }];
const write = (path: string, content: string): [string, object] => ["write_file", { path, content }];
const search = (pattern: string, more = {}): [string, object] => ["search_files", { pattern, ...more }];
const edit = (path: string, old_text: string, new_text: string, more = {}): [string, object] => [
  "edit_file",
  { path, old_text, new_text, ...more },
];

describe("read_file", () => {
  test("gives the same text whatever the BOM, encoding and line endings", async () => {
    const files = { a: "价格\n1\n", b: "\ufeff价格\r\n1\r\n", c: utf16("价格\r\n1"), d: gbk("\r1\r") };
    const { texts } = await run(files, read("a"), read("b"), read("c"), read("d", { encoding: "GB2312" }));
    expect(texts).toEqual(Array(4).fill("价格\n1"));
  });

  test("takes 400 Chinese characters for text, and says that a PDF is damaged", async () => {
    const files = { "中 文.txt": "汉".repeat(400), "a.pdf": "%PDF-1.4\nstream", "b.bin": Buffer.alloc(9) };
    const { texts, ok } = await run(files, read("中 文.txt"), read("a.pdf"), read("b.bin"));
    expect(ok).toEqual([true, false, false]);
    expect(texts[0]).toBe("汉".repeat(400));
    expect(texts[1]).toMatch(/damaged.*PDF.*python/);
    expect(texts[1]).not.toContain("stream");
  });

  test("pages by line, also where a CRLF falls across two chunks", async () => {
    const files = { a: `x${"abcdef\r\n".repeat(9000)}last\r\n` };
    const pages = [{}, { offset: 2, limit: 2 }, { offset: 9001 }, { offset: 9002 }];
    const { texts } = await run(files, ...pages.map((page) => read("a", page)));
    expect(texts[0].length).toBeLessThan(RESULT_LIMIT);
    expect(texts[0]).toContain(`offset=${texts[0].split("\n").length}.`);
    expect(texts[1]).toMatch(/^abcdef\nabcdef\n\[.*offset=4\./);
    expect(texts[2]).toBe("last");
    expect(texts[3]).toContain("9001 lines");
  });

  test("reaches all of a line that is longer than a page, splitting no emoji", async () => {
    const long = "😀".repeat(10_000);
    const { texts } = await run(
      { a: `${long}\nend` },
      read("a"),
      read("a", { offset: 1.000001 }),
      read("a", { offset: 2 }),
    );
    expect(texts[0]).toContain("offset=1.000001");
    expect(texts[0].split("\n")[0] + texts[1]).toBe(`${long}\nend`);
    expect(texts[2]).toBe("end");
  });

  posix("reads the start of a 5 GB file, and refuses to edit it", async () => {
    const workspace = tempFolder({ log: "line\n".repeat(20_000) });
    truncateSync(join(workspace, "log"), 5e9);
    const { texts } = await run(workspace, read("log", { limit: 1 }), edit("log", "a", "b"));
    expect(texts[0]).toMatch(/^line\n.*5 GB/);
    expect(texts[1]).toContain("over 50 MB");
  });

  test("says what to try for a missing file, a folder and an unknown encoding", async () => {
    const calls = [read("myreport.txt"), read("no/such"), read("."), read("My Report.md", { encoding: "ansi" })];
    const { texts, ok } = await run({ "My Report.md": "x" }, ...calls);
    expect(ok).not.toContain(true);
    const advice = [/Did you mean .*My Report\.md/, /has:\nMy Report\.md/, /list_directory/, /Unknown encoding/];
    expect(texts).toEqual(advice.map((words) => expect.stringMatching(words)));
  });
});

posix("no tool waits on a pipe", async () => {
  const workspace = tempFolder();
  execFileSync("mkfifo", [join(workspace, "pipe")]);
  const calls = [read("pipe"), write("pipe", "x"), edit("pipe", "a", "b"), search("x", { path: "pipe" }), search("x")];
  const { ok } = await run(workspace, ...calls);
  expect(ok).toEqual([false, false, false, false, true]);
  expect(lstatSync(join(workspace, "pipe")).isFIFO()).toBe(true);
});

describe("edit_file", () => {
  test("writes $& as it is, and two edits in one reply both hold", async () => {
    const { text } = await run({ a: "one two" }, edit("a", "one", "$& $1 $$"), edit("a", "two", "2"));
    expect(text("a")).toBe("$& $1 $$ 2");
  });

  test("matches LF against a file with a BOM and CRLF, and keeps every other byte", async () => {
    const { text } = await run({ a: "\ufeffa\r\nb\r\nc\nd" }, edit("a", "a\nb", "x\ny\nz"));
    expect(text("a")).toBe("\ufeffx\r\ny\r\nz\r\nc\nd");
  });

  test("leaves whatever surrounds the match as it was", async () => {
    const around = fc.string({ unit: fc.constantFrom("a", "汉", "😀", "\r\n", "\n", "\r", "\ufeff", "\ufffd", " ") });
    const cases = fc.sample(fc.tuple(around, around), { seed: 7, numRuns: 25 });
    const files = Object.fromEntries(cases.map(([head, tail], index) => [index, `${head}X\r\nY${tail}`]));
    const { text } = await run(files, ...cases.map((_, index) => edit(`${index}`, "X\nY", "1\n2")));
    expect(cases.map((_, index) => text(`${index}`))).toEqual(cases.map(([head, tail]) => `${head}1\r\n2${tail}`));
  });

  test("changes one digit in UTF-16 and GBK files, and no other byte", async () => {
    const files = { le: utf16("价格 1\r\n"), be: utf16("价格 1").swap16(), gbk: gbk(" 1\r\n") };
    const calls = [edit("le", "1", "2"), edit("be", "1", "2"), edit("gbk", "格 1", "格 2", { encoding: "gbk" })];
    const { bytes } = await run(files, ...calls);
    expect(["le", "be", "gbk"].map(bytes)).toEqual([utf16("价格 2\r\n"), utf16("价格 2").swap16(), gbk(" 2\r\n")]);
  });

  test("names `encoding` when it is not known, and never writes a stand-in character", async () => {
    const calls = [read("a"), edit("a", "1", "2"), edit("a", "1", "😀", { encoding: "gbk" })];
    const { texts, ok, bytes } = await run({ a: gbk(" 1") }, ...calls);
    expect(ok).not.toContain(true);
    expect(texts).toEqual(
      ["`encoding`", "`encoding`", "gbk cannot hold"].map((words) => expect.stringContaining(words)),
    );
    expect(bytes("a")).toEqual(gbk(" 1"));
  });

  test("refuses text that is empty, absent or there twice, unless all is to be replaced", async () => {
    const calls = [edit("a", "", "y"), edit("a", "x  x", "y"), edit("a", "x", "y")];
    const { texts, text } = await run({ a: "x\tx" }, ...calls, edit("a", "x", "z", { replace_all: true }));
    const words = ["empty", "only in spaces", "replace_all", "2 replacements"];
    expect(texts).toEqual(words.map((word) => expect.stringContaining(word)));
    expect(text("a")).toBe("z\tz");
  });

  posix("changes a link's target, and keeps the link and the mode", async () => {
    const workspace = tempFolder({ "run.sh": "echo 1" });
    chmodSync(join(workspace, "run.sh"), 0o775);
    symlinkSync("run.sh", join(workspace, "link"));
    const { text } = await run(workspace, edit("link", "1", "2"));
    expect(text("run.sh")).toBe("echo 2");
    expect(lstatSync(join(workspace, "link")).isSymbolicLink()).toBe(true);
    expect(statSync(join(workspace, "run.sh")).mode & 0o777).toBe(0o775);
    expect(readdirSync(workspace)).toEqual(["link", "run.sh"]);
  });
});

describe("write_file", () => {
  test("makes folders, takes the longest name, and can be followed by an edit in the same reply", async () => {
    const path = `新 建/deep/${"名".repeat(85)}`;
    const { text } = await run({}, write(path, "one\n"), edit(path, "one", "two"));
    expect(text(path)).toBe("two\n");
  });

  test("keeps a file's BOM, encoding and CRLF, and says when it cannot", async () => {
    const files = { csv: "\ufeffa\r\n", wide: utf16("a\r\n"), old: gbk("") };
    const { bytes, text, texts } = await run(files, ...Object.keys(files).map((name) => write(name, "新\nb\n")));
    expect(text("csv")).toBe("\ufeff新\r\nb\r\n");
    expect(bytes("wide")).toEqual(utf16("新\r\nb\r\n"));
    expect(texts[2]).toContain("UTF-8 text now");
  });

  test.skipIf(process.getuid?.() === 0)("leaves a read-only file alone", async () => {
    const workspace = tempFolder({ a: "kept" });
    chmodSync(join(workspace, "a"), 0o444);
    const { text, texts } = await run(workspace, write("a", "lost"));
    expect([text("a"), texts[0]]).toEqual(["kept", expect.stringContaining("read-only")]);
  });
});

test("list_directory puts folders first, gives sizes and dates, and says when it is cut", async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`z/${"n".repeat(60)}${index}`, ""]));
  const files = { a10: "", a2: "x".repeat(1500), ...many };
  const { texts } = await run(files, ["list_directory", {}], ["list_directory", { path: "z" }]);
  expect(texts[0]).toMatch(/^z\/\na2\t1\.5 kB\t\d{4}-\d\d-\d\d \d\d:\d\d\na10\t0 B/);
  expect(texts[1]).toMatch(/first \d+ of 400 entries/);
  expect(texts[1].length).toBeLessThan(RESULT_LIMIT);
});

describe("search_files", () => {
  test("finds Chinese in names and contents, and names what it could not search", async () => {
    const files = { "价格表.pdf": "%PDF-", "wide.txt": utf16("a\r\n新价格"), "old.txt": gbk("") };
    const { texts } = await run({ ...files, ".git/a": "价格", "node_modules/a": "价格" }, search("价格"));
    expect(texts[0].split("\n").sort()).toEqual([
      expect.stringMatching(/could not be read.*价格表\.pdf/),
      expect.stringMatching(/Not UTF-8.*old\.txt/),
      "wide.txt:2: 新价格",
      "价格表.pdf",
    ]);
  });

  test("takes a regular expression, plain text and a glob", async () => {
    const files = { "a.TXT": "Total (USD): 12\nf(x", "sub/b.md": "total" };
    const calls = [search("^total.*\\d+$"), search("total (usd)"), search("f("), search("", { glob: "*.txt" })];
    const globs = ["*.md", "sub/**", "../**"].map((glob) => search("total", { glob }));
    const { texts } = await run(files, ...calls, ...globs);
    const [first, nested] = ["a.TXT:1: Total (USD): 12", `${join("sub", "b.md")}:1: total`];
    expect(texts).toEqual([
      first,
      first,
      "a.TXT:2: f(x",
      "a.TXT",
      nested,
      nested,
      expect.stringContaining("No matches"),
    ]);
  });

  test("stops a pattern that would never end, and says when there are more matches", async () => {
    const { texts } = await run({ x: `${"a".repeat(60)}!\n`.repeat(900) }, search("(a+)+$"), search("!"));
    expect(texts[0]).toContain("too slow");
    expect(texts[1]).toContain("more matches");
    expect(texts[1].length).toBeLessThan(RESULT_LIMIT);
  });
});
