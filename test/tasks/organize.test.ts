import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { createBoundary } from "../../src/tools/boundary.js";
import { deleteFilesTool } from "../../src/tools/files/delete.js";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { readTree } from "../support/tree.js";

afterEach(() => vi.unstubAllEnvs());

const READ_SKILL = { calls: [["read_skill", { name: "file-organizer" }]] };

/** Reads the skill and proposes `moves`, up to the question. The folder is the workspace unless `outside`. */
function propose(folder: string, moves: object[], { outside = false } = {}) {
  return proposeCall(["move_files", { folder, moves }], outside ? {} : { workspace: folder });
}

async function proposeCall(call: [string, object], options: object) {
  const { threads, model } = await testAgent([READ_SKILL, { calls: [call] }, "done"], options);
  const run = await threads.run("Tidy up");
  const told = () => model.requests.at(-1).messages.at(-1).content;
  async function approve() {
    const next = await threads.decide(run.thread, approveAll(run));
    return next.status === "done" ? told() : next;
  }
  return { run, told, approve, description: run.pending[0]?.description, undo: () => threads.undo(run.thread) };
}

test("started in another folder, it organizes a messy Downloads with a 2 GB file, and undo puts it back", async () => {
  const groups = {
    图片: ["IMG_0001.JPG", "海边 日落.png", "Screenshot at 9.41\u202fAM.png"],
    "Documents/2024": ["发票（1）.pdf", "-notes.txt", "empty.txt"],
    Installers: ["ubuntu.iso", "setup.exe"],
    Projects: ["site"],
  };
  const names = [
    ...Object.values(groups).flat().slice(0, -1),
    "site/css/main.css",
    "Documents/old.txt",
    "a.crdownload",
  ];
  const user = tempFolder(
    Object.fromEntries(names.map((name) => [`Downloads/${name}`, name === "empty.txt" ? "" : name])),
  );
  vi.stubEnv("HOME", user).stubEnv("USERPROFILE", user);
  const downloads = join(user, "Downloads");
  truncateSync(join(downloads, "ubuntu.iso"), 2 ** 31);
  const identity = (path: string) =>
    (({ ino, blocks, size }) => ({ ino, blocks, size }))(statSync(join(downloads, path)));
  const [before, large] = [readTree(downloads, { dates: true }), identity("ubuntu.iso")];

  const moves = Object.entries(groups).map(([into, files]) => ({
    into,
    files: files.map((name) => name.replace("\u202f", " ")),
  }));
  const { threads, home, model } = await testAgent([
    READ_SKILL,
    { calls: [["list_directory", { path: "~/Downloads" }]] },
    { calls: [["move_files", { folder: "~/Downloads", moves }]] },
    "Tidied.",
  ]);
  const listing = await threads.run("Organize my Downloads");
  const moving = await threads.decide(listing.thread, approveAll(listing));
  expect(model.requests.map(({ tools }) => JSON.stringify(tools).includes("move_files"))).toEqual([false, true, true]);
  expect(moving.pending).toHaveLength(1);
  expect(moving.pending[0].description.match(/→/g)).toHaveLength(9);
  expect(readTree(downloads, { dates: true })).toEqual(before);

  expect((await threads.decide(moving.thread, approveAll(moving))).answer).toBe("Tidied.");
  const after = readTree(downloads, { dates: true });
  for (const [into, files] of Object.entries(groups)) {
    for (const name of files) expect([after[name], after[`${into}/${name}`]]).toEqual([undefined, before[name]]);
  }
  expect(identity("Installers/ubuntu.iso")).toEqual(large);

  expect(await threads.undo(moving.thread)).toMatchObject({ skipped: [], kept: [] });
  expect(readTree(downloads, { dates: true })).toEqual(before);
  expect(identity("ubuntu.iso")).toEqual(large);
  const stored = Object.keys(readTree(home)).reduce((sum, name) => sum + statSync(join(home, name)).size, 0);
  expect(stored).toBeLessThan(10e6);
});

describe("move_files", () => {
  test("asks even in the workspace, with a table in which no name can fake a row", async () => {
    const folder = tempFolder({ "a.txt": "", "报告.pdf": "", "x → y\n│ z": "" });
    const { description } = await propose(folder, [
      { files: ["a.txt"], rename: "b.txt" },
      { files: ["报告.pdf", "x → y\n│ z"], into: "Docs" },
    ]);
    expect(description.split("\n")).toEqual([
      `Move 3 item(s) in ${folder}:`,
      "│ From            To",
      "│ a.txt         → b.txt",
      "│ 报告.pdf      → Docs/报告.pdf",
      '│ "x → y\\n│ z"  → "Docs/x → y\\n│ z"',
      "Nothing is overwritten or deleted.",
    ]);
  });

  test.for([
    ["a file alone", { files: ["a.txt"], into: "new/deep" }, "a.txt", "new/deep/a.txt"],
    ["a large file alone", { files: ["large"], into: "new" }, "large", "new/large"],
    ["a new letter case", { files: ["a.txt"], rename: "A.TXT" }, "a.txt", "A.TXT"],
    ["a folder", { files: ["app"], into: "new" }, "app/node_modules/x.js", "new/app/node_modules/x.js"],
    ["a link as a link", { files: ["link"], into: "new" }, "link", "new/link"],
    ["a broken link", { files: ["broken"], into: "app" }, "broken", "app/broken"],
  ])("moves and undoes %s, outside the workspace", async ([, move, from, to]) => {
    const folder = tempFolder({ "a.txt": "a", large: "", "app/main.js": "m", "app/node_modules/x.js": "x" });
    truncateSync(join(folder, "large"), 2 ** 31);
    symlinkSync("a.txt", join(folder, "link"));
    symlinkSync("nowhere", join(folder, "broken"));
    const before = readTree(folder);
    const { approve, undo } = await propose(folder, [move], { outside: true });
    expect(await approve()).toContain("Moved all 1");
    expect([readTree(folder)[from], readTree(folder)[to]]).toEqual([undefined, before[from]]);
    expect((await undo()).skipped).toEqual([]);
    expect(readTree(folder)).toEqual(before);
  });

  test.for([
    ["Docs/B.TXT exists", { files: ["b.txt"], into: "Docs" }],
    ["a.txt also goes to new/a.txt", { files: ["b.txt"], into: "new", rename: "A.txt" }],
    ["a.txt is listed already", { files: ["a.txt"], into: "other" }],
    ["a.txt is still in use", { files: ["b.txt"], rename: "a.txt" }],
    ["gone.txt: it does not exist", { files: ["gone.txt"], into: "new" }],
    ["Docs: it cannot go into itself", { files: ["Docs"], into: "Docs/inner" }],
    ["leads through Docs", { files: ["Docs", "Docs/B.TXT"], into: "new" }],
    ["leads through new/a.txt", { files: ["b.txt"], into: "new/a.txt" }],
    ["Docs/B.TXT is not a folder", { files: ["b.txt"], into: "Docs/B.TXT/inner" }],
    ["docs is spelled Docs", { files: ["b.txt"], into: "docs" }],
    ["NEW is spelled new", { files: ["b.txt"], into: "NEW" }],
    ["it is there already", { files: ["b.txt"], into: "." }],
    ["into looks like a file's name", { files: ["b.txt"], into: "Docs/c.txt" }],
    ["would not work on Windows", { files: ["b.txt"], rename: "10:30.txt" }],
    ["name too long", { files: ["b.txt"], into: "new", rename: "长".repeat(300) }],
    ["Give a name alone", { files: ["b.txt"], rename: "../b.txt" }],
    ["at most 1000", { files: Array(1000).fill("b.txt"), into: "new" }],
  ])("moves nothing, and troubles nobody, where %s", async ([problem, move]) => {
    const folder = tempFolder({ "a.txt": "a", "b.txt": "b", "Docs/B.TXT": "other" });
    const before = readTree(folder);
    const { run, told } = await propose(folder, [{ files: ["a.txt"], into: "new" }, move]);
    expect(run.status).toBe("done");
    expect(told()).toContain(problem);
    expect(readTree(folder)).toEqual(before);
  });

  test("tells the model what exists outside the workspace only after approval", async () => {
    const { description, approve } = await propose(tempFolder(), [{ files: ["a"], into: "b" }], { outside: true });
    expect(description).toContain("It cannot run as things stand");
    expect(await approve()).toContain("a: it does not exist");
  });

  test("refuses another disk", async ({ skip }) => {
    const folder = tempFolder({ "a.txt": "a" });
    skip(!existsSync("/dev/shm") || statSync("/dev/shm").dev === statSync(folder).dev, "there is no second disk");
    const into = mkdtempSync("/dev/shm/clawgraph-");
    onTestFinished(() => rmSync(into, { recursive: true }));
    expect(await (await propose(folder, [{ files: ["a.txt"], into }])).approve()).toContain("is on another disk");
    expect([Object.keys(readTree(folder)), readTree(into)]).toEqual([["a.txt"], {}]);
  });

  test("keeps a file that appeared while the question waited", async () => {
    const folder = tempFolder({ "a.txt": "a" });
    const { approve } = await propose(folder, [{ files: ["a.txt"], rename: "b.txt" }]);
    writeFileSync(join(folder, "b.txt"), "new");
    const before = readTree(folder);
    expect(await approve()).toContain("b.txt exists and is never overwritten");
    expect(readTree(folder)).toEqual(before);
  });

  test("asks again when the destination has become a link to elsewhere", async () => {
    const [folder, elsewhere] = [tempFolder({ "a.txt": "a" }), tempFolder()];
    const { approve } = await propose(folder, [{ files: ["a.txt"], into: "Docs" }]);
    symlinkSync(elsewhere, join(folder, "Docs"));
    expect((await approve()).pending[0].description).toContain(`→ ${join(elsewhere, "a.txt")}`);
  });

  test("shows all of 1,000 moves, and stops at a file that appears among them, saying where", {
    tags: "slow",
  }, async () => {
    const files = Array.from({ length: 1000 }, (_, index) => `${index}.txt`);
    const folder = tempFolder(Object.fromEntries(files.map((name) => [name, name])));
    const { description, approve } = await propose(folder, [{ files, into: "all" }]);
    expect(description.match(/→/g)).toHaveLength(1000);
    const latecomer = join(folder, "all/998.txt");
    const watcher = setInterval(() => {
      if (existsSync(join(folder, "all")) && !existsSync(latecomer)) writeFileSync(latecomer, "new");
    });
    onTestFinished(() => clearInterval(watcher));
    expect(await approve()).toBe(
      "Moved 998 of 1000: those listed before 998.txt. That one and the 1 after it were not moved: all/998.txt has appeared meanwhile",
    );
    expect(readFileSync(latecomer, "utf8")).toBe("new");
    expect(Object.keys(readTree(folder)).filter((name) => !name.startsWith("all"))).toEqual(["998.txt", "999.txt"]);
  });
});

describe("patterns", () => {
  test("move 500 files in one call that is shown and answered in counts, and lose nothing to a clash", {
    tags: "slow",
  }, async () => {
    const photos = Array.from({ length: 497 }, (_, index) => `IMG_${index}.${index % 2 ? "jpg" : "JPG"}`);
    const kept = [".hidden.jpg", "b.crdownload", "~$a.docx", "图片/img_1.jpg", "album.jpg/inner.jpg"];
    const names = [...photos, "IMG_1 (2).jpg", "a[1].pdf", "notes", ...kept];
    const folder = tempFolder(Object.fromEntries(names.map((name) => [name, name])));
    const before = readTree(folder);
    const { description, approve, undo } = await propose(folder, [
      { files: ["*.{jpg,png}", "*.mp3"], into: "图片" },
      { files: ["*"], into: "Other" },
      { files: ["a[1].pdf"], into: "Docs" },
    ]);
    expect(description.split("\n").slice(2)).toEqual([
      "│ *.{jpg,png} (498 files)  → 图片/",
      "│   IMG_0.JPG, IMG_1 (2).jpg, IMG_1.jpg, …",
      "│ notes                    → Other/notes",
      "│ a[1].pdf                 → Docs/a[1].pdf",
      '1 will get a number, as in "a (2).txt", because the name is taken.',
      "Nothing is overwritten or deleted.",
    ]);
    expect(await approve()).toMatch(/^Moved all 500.* 498 to 图片, 1 to Other, 1 to Docs.*IMG_1 \(3\).*matched \*.mp3/);
    for (const name of kept) expect(readFileSync(join(folder, name), "utf8")).toBe(name);
    expect(readFileSync(join(folder, "图片/IMG_1 (3).jpg"), "utf8")).toBe("IMG_1.jpg");
    await undo();
    expect(readTree(folder)).toEqual(before);
  });

  test.for([
    ["move_files", { moves: [{ files: ["*.txt"], into: "Docs" }] }],
    ["delete_files", { files: ["*.txt"] }],
  ])("make %s ask again if another file has come to match", async ([tool, args]) => {
    const workspace = tempFolder({ "a.txt": "a" });
    const { approve } = await proposeCall([tool, { folder: ".", ...args }], { workspace });
    writeFileSync(join(workspace, "late.txt"), "new");
    expect((await approve()).pending[0].description).toContain("late.txt");
    expect(readdirSync(workspace)).toEqual(["a.txt", "late.txt"]);
  });
});

describe("delete_files", () => {
  // Only Linux lets a test choose where the trash is.
  test.runIf(process.platform === "linux")("uses the trash, and undo brings everything back", async () => {
    const data = tempFolder({ "Trash/files/报告 1.tmp": "earlier" });
    vi.stubEnv("XDG_DATA_HOME", data);
    const workspace = tempFolder({ "报告 1.tmp": "a", "old/b.txt": "b", "keep.txt": "c" });
    symlinkSync("keep.txt", join(workspace, "link"));
    const before = readTree(workspace);
    const files = ["*.tmp", "old", "old/b.txt", "link"];
    const { description, approve, undo } = await proposeCall(["delete_files", { folder: ".", files }], { workspace });
    expect(description).toContain("│ old (a folder, with all in it)");
    expect(await approve()).toBe("Moved all 3 to the trash.");
    expect(readdirSync(workspace)).toEqual(["keep.txt"]);
    const inTrash = (path: string) => readFileSync(join(data, "Trash", path), "utf8");
    expect(["报告 1.tmp", "报告 1.2.tmp", "old/b.txt"].map((name) => inTrash(`files/${name}`))).toEqual([
      "earlier",
      "a",
      "b",
    ]);
    expect(inTrash("info/报告 1.2.tmp.trashinfo")).toContain(`\nPath=${workspace}/%E6%8A%A5%E5%91%8A%201.tmp\n`);
    expect((await undo()).skipped).toEqual([]);
    expect(readTree(workspace)).toEqual(before);
  });

  test.runIf(process.platform === "linux")("keeps a named user's files out of the operator's trash", async () => {
    const [data, home, workspace] = [tempFolder(), tempFolder(), tempFolder({ "a.txt": "a" })];
    vi.stubEnv("XDG_DATA_HOME", data);
    const boundary = createBoundary({ home, skillFolders: () => [] });
    const tool = deleteFilesTool({ home, boundary, secrets: [], say: (english) => english });
    await tool.run({ folder: ".", files: ["a.txt"] }, { workspace, owner: "ann", approvedFacts: [] });
    expect([readdirSync(workspace), readdirSync(data)]).toEqual([[], []]);
  });

  test.for([
    [".", "it holds the workspace"],
    ["*.mp3", "no file matches"],
  ])("refuses %s", async ([file, problem]) => {
    const workspace = tempFolder({ "a.txt": "a" });
    const { told } = await proposeCall(["delete_files", { folder: ".", files: [file] }], { workspace });
    expect(told()).toContain(problem);
  });
});
