import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redact } from "../../src/index.js";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";

const read = (more = {}) => ["read_file", { path: "a", ...more }];
const write = (content) => ["write_file", { path: "a", content }];
const edit = (old_text, new_text) => ["edit_file", { path: "a", old_text, new_text }];
const append = ["shell", { command: "echo command >> a" }];

/** One thread about the file `a`. Each `turn` is one reply with those calls, and gives the last call's result. */
async function conversation(content, options = {}) {
  let next = [];
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "done" : { calls: next });
  const agent = await testAgent(script, { workspace: tempFolder({ a: content }), approval: "auto", ...options });
  const path = join(agent.workspace, "a");
  let { threads } = agent;
  return {
    path,
    async turn(...calls) {
      next = calls;
      const results = [];
      await threads.run("go", { thread: "t", onEvent: (event) => event.type === "result" && results.push(event) });
      return results.at(-1);
    },
    undo: () => threads.undo("t"),
    async restart() {
      await agent.close();
      ({ threads } = await agent.reopen());
    },
    save: (text) => writeFileSync(path, text),
    text: () => readFileSync(path, "utf8"),
  };
}

test("a write over the user's later save is refused with what changed, after a restart too, until it is read", async () => {
  const { turn, save, text, restart } = await conversation("one\r\n");
  await turn(read());
  save("one\r\nmine\r\n");
  await restart();
  expect(await turn(write("two\n"))).toMatchObject({ ok: false, text: expect.stringMatching(/\n one\n\+mine$/) });
  expect((await turn(write("two\n"))).ok).toBe(false);
  expect((await turn(read(), write("two\n"))).ok).toBe(false);
  expect(text()).toBe("one\r\nmine\r\n");
  expect((await turn(write("two\nmine\n"))).ok).toBe(true);
});

test("a read that was undone does not count, and a write that was undone does not get in the way", async () => {
  const { turn, save, undo } = await conversation("one\n");
  await turn(read());
  await turn(write("two\n"));
  await undo();
  expect((await turn(write("three\n"))).ok).toBe(true);
  save("three\nmine\n");
  await turn(read());
  await undo();
  expect((await turn(write("four\n"))).text).toContain("\n three\n+mine");
});

test("the model's own edits and commands are no obstacle, but do not hide the user's change", async () => {
  const { turn, save, text } = await conversation("one\n");
  await turn(read());
  await turn(edit("one", "two"), append);
  expect((await turn(write("three\n"))).ok).toBe(true);
  save("three\nmine\n");
  await turn(edit("three", "four"), append);
  expect((await turn(write("five\n"))).ok).toBe(false);
  expect(text()).toBe("four\nmine\ncommand\n");
});

test("a file that was never read, was saved unchanged or is gone can be written", async () => {
  const { turn, save, path } = await conversation("one\n");
  expect((await turn(write("two\n"))).ok).toBe(true);
  save("two\n");
  expect((await turn(write("three\n"))).ok).toBe(true);
  rmSync(path);
  expect((await turn(write("four\n"))).ok).toBe(true);
});

test("a file that was read in part is replaced only once all of one version is read", async () => {
  const { turn, save } = await conversation("1\n2\n3\n");
  await turn(read({ limit: 2 }));
  expect((await turn(write("x"))).text).toMatch(/only a part.*offset=3/);
  save("mine\n2\n3\n");
  expect((await turn(write("x"))).text).toContain("has changed");
  await turn(read({ offset: 3 }));
  expect((await turn(write("x"))).text).toMatch(/only a part.*offset=1/);
  await turn(read({ offset: 0, limit: 2 }));
  expect((await turn(write("x"))).ok).toBe(true);
});

test("a redacted file is not written back, but can be edited, or emptied on purpose", async () => {
  const { turn, text } = await conversation("key=hunter2\nport=1\n", { hooks: [redact(["hunter2"])] });
  await turn(read());
  expect((await turn(edit("key=[redacted]\nport=1", "x"))).text).toContain("stands for hidden text");
  await turn(edit("port=1", "port=2"));
  expect((await turn(write("key=[redacted]\nport=3\n"))).text).toMatch(/would be lost.*edit_file/);
  expect(text()).toBe("key=hunter2\nport=2\n");
  await turn(write(""), write("about [redacted] words\n"));
  await turn(read());
  expect((await turn(write("new\n"))).ok).toBe(true);
});
