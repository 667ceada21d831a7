// What is particular to Windows, as far as it can be shown on any system. test/system/systems.test.ts runs the rest.
import { spawnSync } from "node:child_process";
import fs, { mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join, parse } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { ensureFolder, ensureFolderSync, rename, renameSync } from "../../src/base/disk.js";
import { fromGitBash } from "../../src/base/files.js";
import { mixedDecoder } from "../../src/platform/code-page.js";
import { sessionLedBy } from "../../src/platform/process-tree.js";
import { findShell } from "../../src/platform/shell.js";
import { quoteArgument, typedCommand } from "../../src/platform/terminal.js";
import { runCalls } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

afterEach(() => void vi.restoreAllMocks());

const pretend = (platform: NodeJS.Platform) => vi.spyOn(process, "platform", "get").mockReturnValue(platform);
const denied = Object.assign(new Error("operation not permitted"), { code: "EPERM" });
function deny(): never {
  throw denied;
}

test.each([
  ["/c/Users/小明", "C:/Users/小明"],
  ["/D", "D:/"],
  ["/c/../d/./x", "D:/x"],
  ["/tmp/a", `${tmpdir()}/a`],
  ["/tmp/../c/x", "C:/x"],
  ["/dev/null", devNull],
  ...["/cd/x", "/tmpx", "c/x", "\\c\\x", "//c/share"].map((path) => [path, path]),
])("Git Bash's %s is %s", (written, meant) => {
  expect(fromGitBash(written)).toBe(meant);
});

test("Git Bash gets no part of a command as an argument, and runs none of one that arrives in part", () => {
  const git = tempFolder({ "mingw64/bin/git.exe": "" });
  mkdirSync(join(git, "usr/bin"), { recursive: true });
  symlinkSync("/bin/bash", join(git, "usr/bin/bash.exe"));
  const command = "echo '汉\\\\' $# \"$REPLY\"\nread more || exit 3";
  const { argv, input } = findShell({ PATH: join(git, "mingw64/bin") }, "win32").launch(command);
  expect(argv.slice(1).join()).not.toMatch(/汉|\\/);
  const run = (input: string) => spawnSync(argv[0], argv.slice(1), { input, encoding: "utf8" });
  expect(run(input)).toMatchObject({ status: 3, stdout: "汉\\\\ 0 \n" });
  expect(run(input.slice(0, -1))).toMatchObject({ status: 126, stdout: "" });
});

test("what a Git Bash started is found by its session, and another terminal's programs are not", () => {
  const table = "/proc/7 7 700\n/proc/8 7 800\n/proc/9 9 900\n/proc/10 9 1000\n/proc/11 7 1100\n";
  expect(sessionLedBy(700, table)).toEqual([800, 1100]);
  for (const stranger of [7, 800, 4242]) expect(sessionLedBy(stranger, table)).toEqual([]);
});

test.each([
  [936, "d6d0cec4", "中文"],
  [950, "a4a4a4e5", "中文"],
  [932, "93fa967b", "日本"],
  [866, "a4a0", "да"],
  [850, "477294e165", "Größe"],
])("lines in code page %i and in UTF-8 are read together, wherever they are split", (page, hex, word) => {
  const old = Buffer.from(hex, "hex");
  const bytes = Buffer.concat([Buffer.from("你好 😀\n"), old, Buffer.from("\r\né\n> "), old]);
  for (let split = 0; split <= bytes.length; split++) {
    const decode = mixedDecoder(() => page);
    const text = decode(bytes.subarray(0, split)) + decode(bytes.subarray(split)) + decode();
    expect(text).toBe(`你好 😀\n${word}\r\né\n> ${word}`);
  }
});

test("an unfinished line of UTF-8 is shown at once, and no other is held without limit", () => {
  expect(mixedDecoder(deny)(Buffer.from("进度 50%"))).toBe("进度 50%");
  expect(mixedDecoder(() => 936)(Buffer.alloc(40_000, "d6d0", "hex"))).toHaveLength(20_000);
});

test.each([rename, renameSync])("%o waits for a held file on Windows, but never replaces a newer one", async (move) => {
  const folder = tempFolder({ a: "ours", b: "old" });
  const [a, b] = [join(folder, "a"), join(folder, "b")];
  const system = move === rename ? vi.spyOn(fs.promises, "rename") : vi.spyOn(fs, "renameSync");
  system.mockImplementationOnce(deny);
  await expect(async () => move(a, b)).rejects.toBe(denied);

  pretend("win32");
  system.mockImplementationOnce(deny).mockImplementationOnce(deny);
  await move(a, b);
  expect(readFileSync(b, "utf8")).toBe("ours");

  writeFileSync(a, "ours again");
  system.mockImplementationOnce(deny).mockImplementationOnce(() => {
    writeFileSync(b, "saved in an editor");
    deny();
  });
  await expect(async () => move(a, b)).rejects.toBe(denied);
  expect(readFileSync(b, "utf8")).toBe("saved in an editor");
});

test("a rename that stays refused gives up, and the next one sooner", () => {
  pretend("win32");
  let now = -1e6;
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const system = vi.spyOn(fs, "renameSync").mockImplementation(() => {
    now += 1000;
    deny();
  });
  const tries = [1, 2].map(() => {
    system.mockClear();
    expect(() => renameSync("a", "b")).toThrow(denied);
    return system.mock.calls.length;
  });
  expect(tries).toEqual([7, 2]);
});

test("a drive's root is never made, which Windows would refuse", async () => {
  vi.spyOn(fs, "mkdirSync").mockImplementation(deny);
  vi.spyOn(fs.promises, "mkdir").mockImplementation(deny);
  const { root } = parse(tmpdir());
  expect([ensureFolderSync(root), await ensureFolder(root)]).toEqual([undefined, undefined]);
  await expect(ensureFolder(join(root, "new"))).rejects.toBe(denied);
});

test("a search does not download files that are only in the cloud", async () => {
  const workspace = tempFolder({ "here.txt": "word", "cloud.txt": "" });
  // A sparse file stands in for a placeholder: it too has a size and no blocks.
  truncateSync(join(workspace, "cloud.txt"), 50_000);
  pretend("darwin");
  const { results } = await runCalls([["search_files", { pattern: "word" }]], { workspace });
  expect(results[0].text).toMatch(/^here\.txt:1: word\n\[Only in the cloud.*cloud\.txt/);
});

test("commands that are printed for the user survive PowerShell", () => {
  expect([typedCommand("npm start --", "win32"), quoteArgument("--", "win32")]).toEqual(["npm.cmd start --", '"--"']);
  expect([typedCommand("npm start --", "linux"), quoteArgument("--", "linux")]).toEqual(["npm start --", "--"]);
});
