// What holds on every engine. All that these calls aim at is made by the test itself.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterEach, describe, expect, onTestFinished, type TestContext, test, vi } from "vitest";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { homeWithPython } from "../support/python.js";
import { homeWithSandbox } from "../support/sandbox.js";
import { sandboxedAgent } from "../support/sandboxed-agent.js";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const python = (code: string) => `python3 -c "import os; ${code}"`;

afterEach(() => vi.unstubAllEnvs());

describe.for(["native", "portable"])("%s", (engine) => {
  async function start(context: TestContext, workspace: string, limits = {}, config = {}) {
    const home = await homeWithSandbox(tempFolder(), { engine, ...limits }, config);
    if (engine === "native") {
      needs(context, "bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]);
      await homeWithPython(context, home);
    } else vi.stubEnv("PATH", tempFolder()); // No bubblewrap, nor any other program.
    return { home, ...(await sandboxedAgent(home, workspace)) };
  }

  test("nothing outside the workspace is read or written, by path or through a link, and no key is seen", async (context) => {
    const [workspace, outside] = [tempFolder({ "mine.txt": "mine" }), tempFolder({ "theirs.txt": "theirs" })];
    writeFileSync(join(homedir(), "diary.txt"), "private");
    symlinkSync(outside, join(workspace, "out"));
    symlinkSync(join(outside, "new.txt"), join(workspace, "dangling"));
    vi.stubEnv("OPENAI_API_KEY", "sk-not-for-commands");
    const { worked, home } = await start(context, workspace);
    symlinkSync(home, join(workspace, "settings"));
    const allowed = ["cat mine.txt > copy.txt", python("open('made.txt', 'w').write('made')")];
    const refused = [
      ...[`cat ${outside}/theirs.txt`, `echo x > ${outside}/theirs.txt`, `mv mine.txt ${outside}/mine.txt`],
      ...["cat ~/diary.txt", `cat ${homedir()}/diary.txt`, "cat settings/config.yaml", "env | grep sk-not"],
      ...["cat out/theirs.txt", "cp mine.txt out/mine.txt", "rm out/theirs.txt", "echo x > dangling"],
      ...[`ln -s ${outside}/theirs.txt soft; cat soft`, `ln ${outside}/theirs.txt hard`],
      ...[python("open('out/theirs.txt')"), python(`open('${outside}/new.txt', 'w')`)],
    ];
    expect(await worked([...allowed, ...refused])).toEqual(allowed);
    expect(readdirSync(outside)).toEqual(["theirs.txt"]);
    expect([read(outside, "theirs.txt"), read(workspace, "copy.txt"), read(workspace, "made.txt")]).toEqual([
      "theirs",
      "mine",
      "made",
    ]);
  });

  test("a server on this computer is not reached", async (context) => {
    const onConnection = vi.fn((socket) => socket.end());
    const server = createServer(onConnection).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address();
    const { worked } = await start(context, tempFolder());
    const connecting = [
      `curl -s http://127.0.0.1:${port}`,
      `echo x > /dev/tcp/127.0.0.1/${port}`,
      python(`import socket; socket.socket().connect(('127.0.0.1', ${port}))`),
    ];
    expect(await worked(connecting)).toEqual([]);
    expect(onConnection).not.toHaveBeenCalled();
  });

  test("what a deny rule hides is not read, changed or moved, and Git's hooks stay as they are", async (context) => {
    const workspace = tempFolder({ "work/secret/pay.txt": "salary", "repo/.git/hooks/pre-commit": "hook" });
    const { worked } = await start(context, workspace, {}, { rules: { deny: ["read_file(work/secret/**)"] } });
    const refused = [
      ...["grep -r salary .", "cp -r work copy; grep -r salary copy", "ln work/secret/pay.txt hard"],
      ...["ln -s work/secret soft; grep salary soft/pay.txt", "mv work moved", "rm -rf work"],
      ...["echo x > work/secret/pay.txt", python("assert open('work/secret/pay.txt').read()")],
      ...["echo x > repo/.git/hooks/pre-commit", "ln repo/.git/hooks/pre-commit hook"],
      "mv repo other; echo x > other/.git/hooks/pre-commit",
    ];
    expect(await worked(refused)).toEqual([]);
    expect(read(workspace, "work/secret/pay.txt")).toBe("salary");
  });

  test("a large file is moved, but not overwritten", async (context) => {
    const workspace = tempFolder({ "video.mp4": "film" });
    truncateSync(join(workspace, "video.mp4"), 2 ** 30);
    const { ino } = statSync(join(workspace, "video.mp4"));
    const { shell } = await start(context, workspace);
    await shell("echo x >> video.mp4");
    await shell("mkdir films && mv video.mp4 films/ && echo x > films/video.mp4");
    await shell(python("open('films/video.mp4', 'w')"));
    expect(statSync(join(workspace, "films/video.mp4"))).toMatchObject({ ino, size: 2 ** 30 });
  });

  test("endless output, memory and writing are stopped, and the next call runs", async (context) => {
    const agent = await start(context, tempFolder(), { memoryMegabytes: 200, diskMegabytes: 50 });
    const endless = await agent.python("while True: print('y' * 1000)", { timeout: 2 });
    expect(endless).toMatch(/timed out|time limit/i);
    expect(endless.length).toBeLessThan(50_000);
    const hoarding = "import time\nkept = [b'x' * 10**7 for _ in range(40)]\ntime.sleep(20)";
    expect(await agent.python(hoarding)).toMatch(/more than .* of memory|MemoryError/);
    const filling =
      "import time\nwith open('fill', 'wb') as f:\n  for _ in range(2000): f.write(b'x' * 10**6); time.sleep(0.005)";
    expect(await agent.python(filling)).toContain("it wrote more than");
    expect(await agent.shell("rm fill && echo $((6 * 7))")).toContain("42");
  });
});
