import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { redact } from "../../src/index.js";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { homeWithPython } from "../support/python.js";

function folderWith(names: string[]) {
  const folder = tempFolder();
  for (const name of names) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), name);
  }
  return folder;
}

async function firstMessage(options) {
  const { threads, model } = await testAgent(["Hi."], options);
  await threads.run("hello");
  return model.requests[0].messages[1].notes;
}

test("each message carries its local time, and later requests begin with the same text, also after a restart", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(2031, 2, 4, 9, 5) });
  onTestFinished(() => void vi.useRealTimers());
  const { threads, model, reopen, workspace } = await testAgent(["One.", "Two."]);
  const { thread } = await threads.run("remind me in 20 minutes");
  vi.setSystemTime(new Date(2031, 2, 4, 17, 40));
  writeFileSync(join(workspace, "new.txt"), "");
  await (await reopen()).threads.run("and again", { thread });

  const [first, second] = model.requests.map(({ messages }) => messages);
  expect(first[1].content + first[1].notes).toContain("remind me in 20 minutes\n\n[Local time: 2031-03-04 09:05]");
  expect(second.slice(0, 2)).toEqual(first);
  expect(second[3].content + second[3].notes).toBe("and again\n\n[Local time: 2031-03-04 17:40]");
  expect((await threads.get(thread)).messages[0].text).toBe("remind me in 20 minutes");
});

test("the first message names what is in the workspace, and small folders by their files", async () => {
  const many = Array.from({ length: 9 }, (_, day) => `notes/${day}.md`);
  const workspace = folderWith(["报销 1.csv", ".env", "logs/a.log", ...many]);
  expect(await firstMessage({ workspace })).toContain('[In the workspace: "logs/a.log", "notes/", "报销 1.csv"]');
});

test("the listing of a large folder stays short, and counts the rest", async () => {
  const workspace = folderWith(Array.from({ length: 1200 }, (_, index) => `照片 ${index}.jpg`));
  const message = await firstMessage({ workspace });
  expect(message).toMatch(/, over 9\d\d more]$/);
  expect(message.length).toBeLessThan(400);
});

test("the listing leaves out what rules and redaction hide, and is not sent to an agent that cannot list", async () => {
  const [workspace, home] = [folderWith(["a.txt", "private/diary.txt", "patient-4711.txt"]), tempFolder()];
  writeFileSync(join(home, "config.yaml"), 'rules: { deny: ["read_file(private)"] }');
  expect(await firstMessage({ workspace, home, hooks: [redact([/patient-\d+/])] })).toContain(
    '[In the workspace: "a.txt", "[redacted].txt"]',
  );
  writeFileSync(join(home, "config.yaml"), "rules: { ask: [list_directory] }");
  expect(await firstMessage({ workspace, home })).not.toContain("a.txt");
  expect(await firstMessage({ workspace, builtinTools: ["browser"] })).not.toContain("a.txt");
});

test("a call that is repeated with the same result is told so", async () => {
  const search = (pattern: string) => ({ calls: [["search_files", { pattern }]] });
  const { threads, model } = await testAgent([search("lock"), search("key"), search("lock"), "No."]);
  await threads.run("find it");
  const results = model.requests[3].messages.filter(({ role }) => role === "tool");
  expect(results.map(({ content }) => content.includes("this same call before"))).toEqual([false, false, true]);
});

test("the result of a command or Python names the files that it changed, what is lost first", async (t) => {
  const { results } = await runCalls(
    [
      ["shell", { command: "for f in *.jpeg; do mv $f one.jpg; done" }],
      ["python", { code: "[open(f'{n}.txt', 'w') for n in range(10, 40)]" }],
      ["shell", { command: "true" }],
      ["shell", { command: "echo hi" }],
    ],
    { home: await homeWithPython(t), workspace: folderWith(["a.jpeg", "b.jpeg"]) },
  );
  const [lossy, many, silent, speaking] = results.map(({ text }) => text);
  expect(lossy).toContain('[Files: deleted "a.jpeg"; moved "b.jpeg" to "one.jpg"]');
  expect(many).toMatch(/\[Files: created "10.txt", .*"21.txt" and 18 more]$/);
  expect(silent).toContain("[No file in its folders was changed]");
  expect(speaking).toBe("hi\n[Exit code 0]");
});
