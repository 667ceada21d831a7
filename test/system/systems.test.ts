// The built command on Windows and macOS. A start is slow in Wine, so each test does several things in one.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { toSandboxPath } from "../../src/platform/portable.js";
import { homeWithSandbox } from "../support/sandbox.js";
import { type Call, inWine, onWindows, useSystem } from "../support/system.js";
import { readTree } from "../support/tree.js";

const computer = useSystem();
const shell = (command: string, more = {}): Call => ["shell", { command, ...more }];
const write = (path: string, content: string): Call => ["write_file", { path, content }];
const document = (name: string) => readFileSync(new URL(`../fixtures/documents/${name}`, import.meta.url));
const inGitBash = (path: string) => toSandboxPath(path, "win32");

/** A port for a process to connect to. The connection shows that it has started, and ends when it does. */
async function lifeline() {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const started = once(server, "connection").then(([socket]): Socket => socket.on("error", () => {}).resume());
  onTestFinished(() => void started.then((socket) => socket.destroy()));
  const ends = async () => expect.poll(async () => (await started).destroyed).toBe(true);
  return { port: (server.address() as AddressInfo).port, started, ends };
}

test("file tools write, edit, search, read documents and move, and undo takes it all back", async (context) => {
  const files = {
    "报告.pdf": document("reportlab.pdf"),
    "销售.xlsx": document("openpyxl.xlsx"),
    "a.txt": "一\r\n二\r\n",
  };
  const { run, read, clawgraph, workspace } = await computer(context, files);
  const before = readTree(workspace);
  // Wine ignores a rename that changes only the letter case.
  const renamed = inWine ? "b.txt" : "A.txt";
  const moves = [
    { files: ["*.pdf"], into: "存档 2026" },
    { files: ["a.txt"], rename: renamed },
  ];
  const [, , found, pdf, sheet] = await run([
    write("新 文件夹/乙.md", "你好\n"),
    ["edit_file", { path: "a.txt", old_text: "一\n二", new_text: "一\n三" }],
    ["search_files", { pattern: "你好", glob: "新 文件夹/*.md" }],
    ["read_file", { path: "报告.pdf" }],
    ["read_file", { path: "销售.xlsx" }],
    ["read_skill", { name: "file-organizer" }],
    ["move_files", { folder: ".", moves }],
  ]);
  expect(found).toMatch(/^新 文件夹[\\/]乙\.md:1: 你好/);
  expect(pdf).toContain("季度营收增长三成");
  expect(sheet).toContain("¥1,280.50");
  expect(readdirSync(workspace).sort()).toEqual([renamed, "存档 2026", "新 文件夹", "销售.xlsx"]);
  expect(read(renamed)).toBe("一\r\n三\r\n");

  expect(await clawgraph("undo", "t")).toMatchObject({ exitCode: 0 });
  expect(readTree(workspace)).toEqual(before);
});

test("a command's deletion of a large file is seen, although the file is held open", async (context) => {
  const { run, clawgraph, workspace } = await computer(context, { "影片.mp4": Buffer.alloc(60e6, 1) });
  const [told] = await run([shell(`exec node -e "fs.rmSync('影片.mp4')"`)]);
  expect(told).toContain('deleted "影片.mp4"');
  // Wine gives no sign of a deletion until the file is closed, which is too late to copy it.
  if (inWine) return;
  await clawgraph("undo", "t");
  expect(readdirSync(workspace)).toEqual(["影片.mp4"]);
});

test.runIf(onWindows)("Git Bash's paths lead to the same files, and rules hold for them", async (context) => {
  const { run, read, home, workspace, pathOf } = await computer(context, {
    "secret.txt": "hidden",
    "key.pem": "hidden",
  });
  const [native, folder] = [pathOf(workspace), inGitBash(pathOf(workspace))];
  const deny = [`read_file(${native}\\secret.txt)`, `read_file(${native.slice(0, 3)}**\\*.pem)`];
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ rules: { deny } }));
  const [, scratch, ...refused] = await run([
    write(`${folder}/甲.txt`, "made"),
    shell("echo from bash > /tmp/clawgraph-$$; printf %s /tmp/clawgraph-$$ > where"),
    ["read_file", { path: `${folder}/secret.txt` }],
    shell(`read line < "${folder}/secret.txt"; echo $line`),
    ["read_file", { path: "key.pem" }],
    write("10:30.txt", "x"),
    write("nul", "x"),
    async () => ["read_file", { path: read("where") }],
    async () => shell(`exec node -e "fs.rmSync(process.argv[1])" ${read("where")}`),
  ]);
  expect(read("甲.txt")).toBe("made");
  expect(scratch).toContain("Exit code 0");
  expect(refused.slice(0, 6)).toEqual([
    ...[deny[0], deny[0], deny[1]].map((rule) => expect.stringContaining(rule)),
    ...["10:30.txt", "nul"].map((name) => expect.stringContaining(`Windows cannot use the name "${name}"`)),
    expect.stringContaining("from bash"),
  ]);
});

test.runIf(onWindows)("a write waits for a program that holds the file for a moment", async (context) => {
  const { run, read, node } = await computer(context, { "a.txt": "old" });
  // Like a virus scanner, it lets go a little after the new file has appeared.
  const scanner = node([
    "-e",
    `fs.openSync("a.txt"); console.log("holding");
     setInterval(() => fs.readdirSync(".").length > 1 && setTimeout(process.exit, 500), 10)`,
  ]);
  await expect.poll(() => scanner.printed().stdout).toContain("holding");
  await run([["edit_file", { path: "a.txt", old_text: "old", new_text: "new" }]]);
  expect(read("a.txt")).toBe("new");
});

// In Wine, bash cannot wait for a process that it starts. So these commands use only its own words, and `exec`.
test("a command reaches bash whole, its output is readable, and a job can be stopped", async (context) => {
  const { run, read } = await computer(context);
  const long = '汉 \\\\ "quoted" %PATH% $HOME *\n'.repeat(2000);
  const job = await lifeline();
  const [backslashes, , program] = await run([
    shell(String.raw`printf '%s\n' 'C:\\a\\\b' "你 好"; exit 3`),
    shell(`printf %s '${long}' > 长.txt`),
    shell(`exec node -p "process.cwd()"`),
    shell(`exec 3<>/dev/tcp/127.0.0.1/${job.port}; read -u 3`, { background: true }),
    () => job.started.then(() => ["job", { action: "stop" }]),
    () => job.ends().then(() => ["job", { action: "list" }]),
  ]);
  expect(backslashes).toBe("C:\\\\a\\\\\\b\n你 好\n[Exit code 3]");
  expect(read("长.txt") === long).toBe(true);
  expect(program).toContain("我的 文档\n[Exit code 0]");
});

test.runIf(inWine)("on a Chinese Windows, one command may print both UTF-8 and GBK", async (context) => {
  const { run } = await computer(context);
  const [text] = await run([shell("echo 甲乙; exec cmd.exe //c echo 中文")]);
  expect(text).toBe("甲乙\n中文\n[Exit code 0]");
});

test("Python runs; a killed Clawgraph takes its process tree along, and frees the thread", async (context) => {
  const { plan, start, clawgraph, read, results } = await computer(context);
  const grandchild = await lifeline();
  const wait = `import socket; socket.create_connection(('127.0.0.1', ${grandchild.port})).recv(1)`;
  plan(
    ["python", { code: "open('结果.txt', 'w').write('你好')\nprint('再见')" }],
    ["python", { code: `import subprocess, sys\nsubprocess.run([sys.executable, "-c", "${wait}"])` }],
  );
  const first = start(["run", "Go", "--thread", "t", "--yes"]);
  await Promise.race([grandchild.started, first.ended]);
  expect(results()[0]).toContain("再见\n[Exit code 0]");
  expect(read("结果.txt")).toBe("你好");
  expect((await clawgraph("undo", "t")).stderr).toMatch(/running|busy/);

  await first.kill();
  await grandchild.ends();
  expect(await clawgraph("resume", "t")).toMatchObject({ exitCode: 0, stdout: "Done.\n" });
});

test("the portable sandbox runs bash and Python in the workspace, and nowhere else", async (context) => {
  const { run, read, home, workspace } = await computer(context, { "a.txt": "一" });
  await homeWithSandbox(home, { engine: "portable" });
  const [moved] = await run(
    [
      shell("mv a.txt '乙 2.txt'; echo x > ../outside; cat ../*/config.yaml"),
      ["python", { code: "open('丙.txt', 'w').write(open('乙 2.txt').read() * 2)" }],
    ],
    { flag: "--sandbox" },
  );
  expect(read("丙.txt")).toBe("一一");
  expect(moved).toContain("config.yaml: No such file");
  expect(existsSync(join(workspace, "../outside"))).toBe(false);
});

test("a request outlives the server that made it, and is approved from the command line", async (context) => {
  const { plan, start, clawgraph, read, workspace } = await computer(context);
  plan(shell("echo 好 >> 批准.txt"));
  const token = "a-token-that-is-long-enough-for-the-server";
  const server = start(["serve", "--port", "0"], { CLAWGRAPH_TOKEN: token });
  const address = () => /http:\/\/[\d.]+:\d+/.exec(Object.values(server.printed()).join())?.[0];
  await expect.poll(address, { timeout: 60_000 }).toBeDefined();
  async function post(path: string, body: object) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    return (await fetch(address() + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }
  expect(await (await fetch(address())).text()).toContain("<title>Clawgraph");
  await post("/threads", { thread_id: "t" });
  const input = { messages: [{ role: "user", content: "Go" }] };
  expect(await post("/threads/t/runs/wait", { assistant_id: "agent", input })).toHaveProperty("__interrupt__");
  await server.kill();
  expect(readdirSync(workspace)).toEqual([]);

  expect(await clawgraph("approve", "t")).toMatchObject({ exitCode: 0, stdout: "Done.\n" });
  expect(read("批准.txt")).toBe("好\n");
});

test("delete_files says that a file is in the trash only if it has left", async (context) => {
  const { run, workspace } = await computer(context, { "旧 文件.txt": "x" });
  const [, told] = await run([
    ["read_skill", { name: "file-organizer" }],
    ["delete_files", { folder: ".", files: ["*.txt"] }],
  ]);
  // Wine's PowerShell does nothing, and reports success.
  expect(told).toContain(inWine ? "Deleted 0 of 1" : "Moved all 1 to the trash");
  expect(readdirSync(workspace)).toHaveLength(inWine ? 1 : 0);
});

// Wine cannot run the tests below.

test.skipIf(inWine)("stopping a job ends what its scripts started", async (context) => {
  const job = await lifeline();
  // As npm's own script is written.
  const script = `#!/usr/bin/env bash\nnode -e "net.connect(${job.port}, '127.0.0.1')"\necho ended\n`;
  const { run } = await computer(context, { "serve.sh": script });
  const [, stopped] = await run([
    shell("chmod +x serve.sh; ./serve.sh | cat", { background: true }),
    () => job.started.then(() => ["job", { action: "stop" }]),
    () => job.ends().then(() => ["job", { action: "list" }]),
  ]);
  expect(stopped).toContain("Stopped");
});

test.runIf(process.platform === "win32")("without Git, commands run in Windows PowerShell", async (context) => {
  const { run } = await computer(context);
  // Where Git is looked for. Node passes on the first spelling of a name in alphabetical order, which is this one.
  const env = {
    PATH: join(process.env.SystemRoot, "System32"),
    PROGRAMFILES: "C:\\none",
    PROGRAMW6432: "C:\\none",
    LOCALAPPDATA: "C:\\none",
  };
  const commands = ['Write-Output "你好 $($PSVersionTable.PSEdition)"; cmd /c exit 3', `"${"长".repeat(9000)}".Length`];
  expect(
    await run(
      commands.map((command) => shell(command)),
      { env },
    ),
  ).toEqual(["你好 Desktop\n[Exit code 3]", "9000\n[Exit code 0]"]);
});
