import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { approveAll, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";
import { homeWithPython } from "../support/python.js";
import { storeOf } from "../support/store.js";

beforeEach((context) => needs(context, "bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]));

/** A scripted model that makes the calls in the user's message, and then answers with the last result. */
function obey({ messages }) {
  const { role, content } = messages.at(-1);
  return role === "user" ? { calls: JSON.parse(content.split("\n")[0]) } : content;
}
const shell = (...commands: string[]) => JSON.stringify(commands.map((command) => ["shell", { command }]));
const python = (args: object) => JSON.stringify([["python", args]]);
const choose = (run, use: string, remember = "thread") => ({ [run.pending[0].id]: { type: "sandbox", use, remember } });

test("with the sandbox accepted at the first question, three tasks ask nothing more, and a file of each is taken back", {
  tags: "slow",
}, async (context) => {
  const workspace = tempFolder({ "假期 video.mp4": "head", "a.csv": "n\n1\n2\n", "b.csv": "n\n4\n", "old.tmp": "old" });
  truncateSync(join(workspace, "假期 video.mp4"), 1e9);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.c", ...args], { cwd: workspace });
  git("init", "-q");
  git("commit", "--allow-empty", "-qm", "The first commit");
  const home = tempFolder();
  await homeWithPython(context, home);
  const { threads } = await testAgent(obey, { workspace, home });
  const names = (run) => run.changes.map(({ path, change }) => `${change} ${path.slice(workspace.length + 1)}`);

  const first = await threads.run(shell("mkdir videos && mv *.mp4 videos", "rm *.tmp"));
  const { thread } = first;
  const sorted = await threads.decide(thread, choose(first, "all"));
  expect(sorted.status).toBe("done");
  expect(names(sorted)).toEqual(expect.arrayContaining(["deleted old.tmp", "moved videos/假期 video.mp4"]));
  await threads.undo(thread, { only: ["videos/假期 video.mp4"] });
  expect(statSync(join(workspace, "假期 video.mp4")).size).toBe(1e9);
  expect(existsSync(join(workspace, "old.tmp"))).toBe(false);

  const code = `import csv, glob
for name in glob.glob("*.csv"): print(sum(int(row["n"]) for row in csv.DictReader(open(name))), file=open(name + ".sum", "w"))`;
  expect(names(await threads.run(python({ code }), { thread }))).toEqual(["created a.csv.sum", "created b.csv.sum"]);
  await threads.undo(thread, { only: ["b.csv.sum"] });
  expect(readdirSync(workspace).filter((name) => name.endsWith(".sum"))).toEqual(["a.csv.sum"]);

  const logged = await threads.run(shell("git log --oneline | tee log.txt"), { thread });
  expect([logged.answer.includes("The first commit"), names(logged)]).toEqual([true, ["created log.txt"]]);
  await threads.undo(thread, { only: ["log.txt"] });
  expect(existsSync(join(workspace, "log.txt"))).toBe(false);
});

test("the sandbox holds for one thread or always, and until it is chosen a call neither runs nor may say outside", async () => {
  const { threads, model, home, workspace } = await testAgent(obey);
  const takesOutside = () => JSON.stringify(model.requests.at(-1).tools).includes("outside");
  const first = await threads.run(shell("touch a"));
  expect([first.pending[0].sandbox, takesOutside(), readdirSync(workspace)]).toEqual([["all", "read-only"], false, []]);
  await expect(threads.decide(first.thread, choose(first, "python"))).rejects.toThrow("does not offer");
  expect((await threads.decide(first.thread, choose(first, "all"))).status).toBe("done");
  expect([takesOutside(), readdirSync(workspace)]).toEqual([true, ["a"]]);

  const second = await threads.run(shell("touch b"));
  await threads.decide(second.thread, choose(second, "all", "always"));
  expect(readFileSync(join(home, "config.yaml"), "utf8")).toContain("sandbox(*)");
  expect((await threads.run(shell("touch /usr/made"))).answer).toContain("Read-only file system");
  const job = await threads.run(JSON.stringify([["shell", { command: "true", background: true }]]));
  expect(job.pending).toEqual([expect.not.objectContaining({ sandbox: expect.anything() })]);
});

test("a command that only looks runs unasked, and one that needs more asks and then runs once", async () => {
  const outside = tempFolder({ "b.txt": "beside" });
  const { threads, workspace, home } = await testAgent(obey, { workspace: tempFolder({ "a.txt": "one\ntwo\n" }) });
  const first = await threads.run(shell("awk 'END { print NR }' a.txt"));
  const { thread, answer } = await threads.decide(first.thread, choose(first, "read-only"));
  expect(answer).toMatch(/^2\n\[Exit code 0]\n\[Ran read-only/);
  for (const command of ["grep three a.txt", "ls *.txt 2>/dev/null | sort"]) {
    expect((await threads.run(shell(command), { thread })).status, command).toBe("done");
  }
  const more = [
    ...["rm a.txt; echo done", "rm a.txt 2>/dev/null; echo done", "echo x > /tmp/x", `cat ${outside}/b.txt || true`],
    "sed -i s/one/1/ a.txt",
  ];
  for (const command of more) {
    const { pending } = await threads.run(shell(command), { thread });
    expect(pending[0]?.description, command).toContain("It can touch any of your files");
  }
  expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("one\ntwo\n");

  const appending = await threads.run(shell("echo three | tee -a a.txt"), { thread });
  await threads.decide(thread, approveAll(appending));
  expect(readFileSync(join(workspace, "a.txt"), "utf8")).toBe("one\ntwo\nthree\n");
  const audit = await (await storeOf(home)).audit.ofThreads(thread);
  expect(audit.map(({ allowedBy }) => allowedBy)).toEqual([...Array(3).fill("read-only sandbox"), "person"]);
});

test("Python alone can be allowed, in the sandbox", { tags: "slow" }, async (context) => {
  const [home, outside] = [tempFolder(), tempFolder()];
  await homeWithPython(context, home);
  const { threads } = await testAgent(obey, { home });
  const first = await threads.run(python({ code: `import os; os.path.exists(${JSON.stringify(outside)})` }));
  const { thread, answer } = await threads.decide(first.thread, choose(first, "python"));
  expect(answer).toMatch(/^False/);
  expect((await threads.run(shell("true"), { thread })).status).toBe("waiting");
});

test("inside, what a rule keeps from being read or written is so, also within .git", async () => {
  const rules = { allow: ["sandbox(*)"], deny: ["read_file(**/.ENV)", "read_file(.git/config)", "write_file(*.docx)"] };
  const workspace = tempFolder({ "app/.env": "KEY=secret", ".git/config": "secret", "合同.docx": "signed" });
  const { threads } = await testAgent(obey, {
    workspace,
    home: tempFolder({ "config.yaml": JSON.stringify({ rules }) }),
  });
  const { answer } = await threads.run(shell("cat app/.env .git/config *.docx; mv app other; rm *.docx"));
  expect([answer.includes("signed"), answer.includes("secret")]).toEqual([true, false]);
  expect(readdirSync(workspace).sort()).toEqual([".git", "app", "合同.docx"]);
  writeFileSync(join(workspace, "app/.env"), "print(1)");
  expect((await threads.run(python({ file: "app/.env" }))).status).toBe("waiting");
});
