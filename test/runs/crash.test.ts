import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { filesIn, withDatabase } from "../store/home.js";
import { cliPath, testCli } from "../support/cli.js";
import { mark, marks } from "../support/counter.js";
import { tempFolder } from "../support/folders.js";

describe("a call that is killed while it runs", () => {
  async function killedInMidCall() {
    const workspace = tempFolder({ "old.txt": "precious" });
    const command = "echo slow >> runs.txt; rm old.txt; sleep 60";
    const cli = await testCli([{ calls: [mark("finished"), ["shell", { command }]] }, "Checked."], { workspace });
    const running = cli.spawn(["run", "Go", "--thread", "t", "--yes"]);
    await expect.poll(() => existsSync(join(workspace, "old.txt")), { timeout: 30_000 }).toBe(false);
    running.kill("SIGKILL");
    await running;
    return cli;
  }

  test.for(["resume t", "resume t --yes", "run Well? --thread t"])(
    "is reported as unknown and not run again by `%s`",
    async (line) => {
      const args = line.split(" ");
      const { json, clawgraph, model, workspace } = await killedInMidCall();
      const { answer, stderr } = await json(...args);
      expect(answer).toBe("Checked.");
      expect(stderr).toContain("its outcome is unknown");
      const results = model.requests[1].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
      expect(results).toEqual([expect.stringContaining("Exit code 0"), expect.stringMatching(/^Outcome unknown/)]);
      expect(marks(workspace)).toEqual(["finished", "slow"]);

      if (args[0] === "run") await clawgraph(["undo", "t"]);
      await clawgraph(["undo", "t"]);
      expect(filesIn(workspace)).toEqual({ "old.txt": "precious" });
    },
  );

  test("can be undone straight away", async () => {
    const { clawgraph, workspace } = await killedInMidCall();
    expect((await clawgraph(["undo", "t"])).exitCode).toBe(0);
    expect(filesIn(workspace)).toEqual({ "old.txt": "precious" });
  });
});

// A limit on the size of files stands in for the disk. The smallest stops the home from being made at all.
test.skipIf(process.platform === "win32").for([8, 330, 460, 590])(
  "a disk that is full at %i KB gives a clear error, and afterwards the thread goes on",
  async (kilobytes) => {
    let calls = 0;
    const { json, home, workspace, env } = await testCli(({ messages }) => {
      if (messages.at(-1)?.content === "Go on") return "Going on.";
      return { text: randomBytes(2000).toString("hex"), calls: [mark(`call-${++calls}`)] };
    });
    const limited = ["-c", `ulimit -f ${kilobytes}; exec "$@"`, "bash", process.execPath, cliPath];
    const options = { cwd: workspace, env, stdin: "ignore", reject: false } as const;
    const full = await execa("bash", [...limited, "run", "Go", "--thread", "t", "--yes"], options);
    expect(full.stderr).toMatch(/The disk seems to be full.*Free some space.*$/m);
    expect(full.exitCode).toBe(1);

    expect(await json("run", "Go on", "--thread", "t")).toMatchObject({ status: "done", answer: "Going on." });
    expect(withDatabase(home, (db) => db.pragma("integrity_check", { simple: true }))).toBe("ok");
    expect(marks(workspace)).toEqual([...new Set(marks(workspace))]);
  },
);
