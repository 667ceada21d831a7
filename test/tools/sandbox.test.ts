import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { approveAll, runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { homeWithPython, wheelOf } from "../support/python.js";

const home = process.env.CLAWGRAPH_HOME;
const sandboxed = { home, approval: "sandboxed" } as const;

beforeEach(async (context) => {
  needs(context, "bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]);
  await homeWithPython(context, home);
});
afterEach(() => vi.unstubAllEnvs());

async function call(tool: string, args: object, workspace = tempFolder(), options = {}) {
  const ran = await runCalls([[tool, args]], { ...sandboxed, workspace, ...options });
  return { ...ran, ...ran.results[0], description: ran.asked[0]?.description };
}

/** Runs each command in turn, in one call that asks nobody, and lists those that succeeded. */
async function attempt(commands: string[], workspace?: string, options = {}) {
  const command = commands.map((one, index) => `(${one}) && echo "worked ${index}"`).join("\n");
  const ran = await call("shell", { command }, workspace, options);
  expect(ran.asked).toEqual([]);
  return { ...ran, worked: commands.filter((_, index) => ran.text.includes(`worked ${index}\n`)) };
}

async function listen(address: object) {
  const server = createServer((socket) => socket.end()).listen(address);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server.address();
}

const listing = (folder: string) => readdirSync(folder, { recursive: true }).sort();
const read = (...path: string[]) => readFileSync(join(...path), "utf8");

describe("inside", () => {
  test("a failure points to the way out of the sandbox, unless it is the code's own mistake", async () => {
    expect((await call("shell", { command: "touch /etc/made" })).text).toContain("reason in outside");
    expect((await call("shell", { command: "if then" })).text).not.toContain("outside");
  });

  test("a here-document of 260 KB runs", async () => {
    const body = `${"$x".repeat(50)}\n`.repeat(2600);
    const { ok, asked, workspace } = await call("shell", { command: `cat > big <<'END'\n${body}END` });
    expect({ ok, asked }).toEqual({ ok: true, asked: [] });
    expect(read(workspace, "big") === body).toBe(true);
  });

  test("the user's virtual environment comes first if it is in the workspace", async () => {
    const workspace = tempFolder({ ".venv/bin/python": "#!/bin/sh\necho theirs" });
    chmodSync(join(workspace, ".venv/bin/python"), 0o755);
    vi.stubEnv("VIRTUAL_ENV", join(workspace, ".venv"));
    expect((await call("shell", { command: "python" }, workspace)).text).toBe("theirs\n[Exit code 0]");
  });

  test("only the workspace can be written, and neither home nor the user's variables can be read", async () => {
    const around = tempFolder({ "work/a.txt": "a", "beside.txt": "b" });
    const skills = tempFolder({ "greet/SKILL.md": "---\nname: greet\ndescription: Greets.\n---\nHello" });
    writeFileSync(join(homedir(), "diary.txt"), "private");
    symlinkSync(join(around, "beside.txt"), join(around, "work/link"));
    vi.stubEnv("MY_PASSWORD", "hunter2");
    const allowed = ["echo 好 > '新 文件.txt'", "echo x > /tmp/x", `cat ${skills}/greet/SKILL.md`, "node -e 0"];
    const refused = [
      ...["echo x > ../new.txt", "echo x > ~/new.txt", "echo x > link", `touch ${skills}/greet/SKILL.md`],
      ...[
        "cat ~/diary.txt",
        "cat ../beside.txt",
        `ls ${home} | grep -v python`,
        "printenv MY_PASSWORD",
        "test -e /etc/shadow",
      ],
      ...["test -w /usr/bin", "test -w /proc/sys/kernel/core_pattern"],
    ];
    const { worked, text } = await attempt([...allowed, ...refused], join(around, "work"), { skills: [skills] });
    expect(worked).toEqual(allowed);
    expect(text).toContain("call again with your reason in outside");
    expect(listing(around)).toEqual(["beside.txt", "work", "work/a.txt", "work/link", "work/新 文件.txt"]);
  });

  test("no socket can be reached, even in the workspace, though all can from outside", async () => {
    const workspace = tempFolder();
    const { port } = await listen({ host: "127.0.0.1", port: 0 });
    const paths = [join(workspace, "s"), join(tempFolder(), "s")];
    for (const path of paths) await listen({ path });
    const code = `import socket
def reaches(family, address):
    try:
        return socket.socket(family).connect(address) is None
    except OSError:
        return False
[reaches(socket.AF_INET, ("127.0.0.1", ${port})), *(reaches(socket.AF_UNIX, p) for p in ${JSON.stringify(paths)})]`;
    const inside = await call("python", { code }, workspace);
    expect(inside).toMatchObject({ asked: [], text: expect.stringContaining("[False, False, False]") });
    const outside = await call("python", { code, outside: "It needs\nmy server" }, workspace);
    expect(outside.description).toMatch(/OUTSIDE the sandbox.*Stated reason: It needs my server/);
    expect(outside.text).toContain("[True, True, True]");
  });

  test("installing asks, the code still runs inside, and the package then works unasked", {
    tags: "slow",
  }, async () => {
    const wheel = wheelOf("greeting", "WORD = 'hello'");
    const code = `import greeting, os\ngreeting.WORD, os.path.exists("${wheel}"), os.access(greeting.__file__, os.W_OK)`;
    const first = await call("python", { code, packages: [wheel] });
    expect(first.description).toContain("pip runs first, outside the sandbox.");
    expect(first.text).toContain("('hello', False, False)");
    expect(await call("python", { code })).toMatchObject({ asked: [], text: expect.stringContaining("'hello'") });
  });

  test("a folder is sorted with shell and Python without a prompt, and undo reverts it", async () => {
    const workspace = tempFolder({ "报告 1.pdf": "report", "cat.jpg": "cat", "old.tmp": "old" });
    const before = listing(workspace);
    const code = "import os, glob\nos.mkdir('docs')\nfor name in glob.glob('*.pdf'): os.rename(name, f'docs/{name}')";
    const { asked, threads, run } = await runCalls(
      [
        ["shell", { command: "mkdir photos && mv *.jpg photos && rm *.tmp" }],
        ["python", { code }],
      ],
      { ...sandboxed, workspace },
    );
    expect(asked).toEqual([]);
    expect(listing(workspace)).toEqual(["docs", "docs/报告 1.pdf", "photos", "photos/cat.jpg"]);
    await threads.undo(run.thread);
    expect(listing(workspace)).toEqual(before);
    expect(read(workspace, "old.tmp")).toBe("old");
  });

  test("no process outlives its call or its time limit, and their number and /tmp are limited", async () => {
    const nap = `sleep 600.${process.pid}`;
    const calls = [
      { command: `setsid ${nap} & df --output=size -m /tmp` },
      { command: `setsid ${nap} & ${nap}`, timeout: 0.5 },
      { command: `sh -c 'for i in $(seq 600); do ${nap} & done; wait'`, timeout: 30 },
    ];
    const { results } = await runCalls(
      calls.map((args) => ["shell", args]),
      sandboxed,
    );
    expect(results[0].text).toMatch(/\b512\n\[Exit code 0]$/);
    expect(results[1].text).toContain("Timed out");
    expect(results[2].text).toMatch(/more than 512 processes|fork/);
    expect(execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" })).not.toContain(nap);
  });

  test("pure Python has threads, but no workspace and no child process", async () => {
    const workspace = tempFolder({ "a.txt": "a" });
    const code = `import os, subprocess, threading
thread = threading.Thread(target=print, args=[os.path.exists("${workspace}/a.txt")])
thread.start(); thread.join()
for start in (os.fork, lambda: subprocess.run(["true"])):
    try: start()
    except PermissionError: print("refused")`;
    const strict = tempFolder({ "config.yaml": "sandbox:\n  python: pure\n" });
    symlinkSync(join(home, "python"), join(strict, "python"));
    await call("python", { code: "1" });
    const ran = await call("python", { code }, workspace, { home: strict });
    expect(ran).toMatchObject({ asked: [], text: "False\nrefused\nrefused\n[Exit code 0]" });
  });
});

describe("guarded paths", () => {
  test("those that exist, and folders that undo leaves out, are read-only at any depth", async () => {
    const files = ["a/b/.git/config", "a/.ENVRC", "tools/env.sh", "node_modules/x/i.js", "env/pyvenv.cfg"];
    const workspace = tempFolder(Object.fromEntries(files.map((name) => [name, "kept"])));
    symlinkSync("tools/env.sh", join(workspace, ".envrc"));
    const changes = files.flatMap((name) => [`echo x > ${name}`, `rm ${name}`]);
    const allowed = ["cat a/b/.git/config", "mv a moved"];
    const { worked, ok } = await attempt([...changes, "mv a/b/.git a/b/git", ...allowed], workspace);
    expect(worked).toEqual(allowed);
    expect(ok).toBe(true);
    expect(read(workspace, "moved/b/.git/config")).toBe("kept");
  });

  test("new ones are set aside when the call ends, however they were made", async () => {
    const workspace = tempFolder();
    const odd = "$'\\xff'";
    const { text, ok } = await attempt(
      [
        "mkdir -p .git/hooks && echo mine > .envrc",
        "mkdir -p x/skills node_modules/.vscode && ln -s x .agents",
        `mkdir ${odd} && touch ${odd}/.mcp.json`,
        "mkdir shut && touch shut/.envrc && chmod 100 shut",
      ],
      workspace,
    );
    execFileSync("bash", ["-c", `rmdir ${odd}`], { cwd: workspace });
    expect(listing(workspace)).toEqual(["node_modules", "shut", "x"]);
    expect(ok).toBe(false);
    expect(read(text.match(`${workspace}/.envrc may not .* moved to (.*)]`)[1])).toBe("mine\n");
  });

  test("a workspace that holds both homes shows neither ours nor the user's dot-entries", async () => {
    const user = tempFolder({ ".ssh/key": "key", ".netrc": "key", "dotfiles/rc": "rc", "data/ours/.env": "A=b" });
    symlinkSync("dotfiles/rc", join(user, ".bashrc"));
    vi.stubEnv("HOME", user);
    const allowed = ["echo x > ~/notes.txt", "echo x > .profile", "ln -sf notes.txt .bashrc"];
    const refused = ["cat .ssh/key", "cat .netrc", "cat data/ours/.env", "mv data other", "echo x > dotfiles/rc"];
    const { worked } = await attempt([...allowed, ...refused], user, { home: join(user, "data/ours") });
    expect(worked).toEqual(allowed);
    expect(existsSync(join(user, ".profile"))).toBe(false);
    expect(readlinkSync(join(user, ".bashrc"))).toBe("dotfiles/rc");
  });
});

describe("outside", () => {
  test("a background job, another folder and a script from elsewhere ask, also by way of a link", async () => {
    const [workspace, other] = [tempFolder(), tempFolder({ "a.py": "1" })];
    symlinkSync(other, join(workspace, "link"));
    const calls = [
      ["shell", { command: "true", background: true }],
      ["shell", { command: "true", cwd: "link" }],
      ["python", { file: "link/a.py" }],
    ];
    const { threads } = await testAgent([{ calls }], { ...sandboxed, workspace });
    const { pending } = await threads.run("go");
    expect(
      pending.map(({ description }) => description.match(/OUTSIDE the sandbox, with your rights. (.*)/)[1]),
    ).toEqual([
      "A background job cannot be undone.",
      "Its folder is outside the workspace.",
      "The script is outside the workspace.",
    ]);
  });

  test("where the native engine is chosen and missing, the request says so, and nothing runs unasked", async () => {
    const options = { ...sandboxed, home: tempFolder({ "config.yaml": "sandbox:\n  engine: native\n" }) };
    vi.stubEnv("PATH", tempFolder());
    const { threads, workspace } = await testAgent([{ calls: [["shell", { command: ": > ran" }]] }], options);
    expect((await threads.run("go")).pending[0].description).toMatch(/There is no sandbox.*Install bubblewrap/);
    expect(listing(workspace)).toEqual([]);
  });

  test.runIf(process.getuid?.() === 0)("if bubblewrap fails after its trial, so does the call", async () => {
    // Like the real one, it first reads its options and its filter from descriptors 3 and 4.
    const bwrap =
      '#!/bin/sh\n/bin/cat <&3 >/dev/null; /bin/cat <&4 >/dev/null\ncase "$*" in *ran*) echo broken; exit 1;; esac';
    const programs = tempFolder({ bwrap });
    chmodSync(join(programs, "bwrap"), 0o755);
    vi.stubEnv("PATH", `${programs}:${process.env.PATH}`);
    const { asked, ok, text, workspace } = await call("shell", { command: ": > ran" });
    expect([asked, ok, listing(workspace)]).toEqual([[], false, []]);
    expect(text).toContain("broken");
  });

  test("a call that was approved to run inside does not run in a process without a sandbox", async () => {
    const args = { code: "open('ran', 'w')", packages: ["./absent"] };
    const { threads, reopen, workspace, model } = await testAgent([{ calls: [["python", args]] }, "done"], sandboxed);
    const run = await threads.run("go");
    await (await reopen({ approval: "ask" })).threads.decide(run.thread, approveAll(run));
    expect(JSON.stringify(model.requests.at(-1))).toContain("approved to run in the sandbox");
    expect(listing(workspace)).toEqual([]);
  });
});
