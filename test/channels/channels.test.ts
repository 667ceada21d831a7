// One suite for every platform, against loopback stand-ins. The model is scripted.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { mark, marks } from "../support/counter.js";
import { testServer } from "../support/server.js";
import { homeWith, PLATFORMS, testChat } from "./chat.js";

const echo = ({ messages }) => `re: ${messages.at(-1).content}`;

describe.for(Object.keys(PLATFORMS))("%s", (name) => {
  test("a stranger reaches no model, and messages are answered once and in order, whatever is redelivered", async () => {
    const { say, ask, hear, restart, model, platform } = await testChat(name, echo);
    expect(await ask("delete everything", { sender: "stranger" })).toMatch(/private/);
    await say("one", { id: "100" });
    await say("one", { id: "100" });
    await say("/later 二");
    expect([(await hear()).text, (await hear()).text]).toEqual(["re: one", "re: 二"]);
    await restart();
    await say("one", { id: "100" });
    expect(await ask("three")).toBe("re: three");
    expect([model.requests.length, platform.sent.at(-1).to]).toEqual([3, "me"]);
  });

  test("an approval outlives a restart, counts only from a paired sender, and runs once", async () => {
    const { say, ask, hear, hearRequest, restart, platform, workspace } = await testChat(name, [
      { calls: [mark("a")] },
      "done",
    ]);
    await say("go");
    const request = await hearRequest();
    expect(request.text).toContain("echo a >> runs.txt");
    await restart();
    await platform.connected();
    const approve = (sender: string) =>
      platform.can.buttons
        ? platform.press(request, { sender, approve: true })
        : say(`批准 ${request.code}`, { sender });

    expect(await ask(`approve ${request.code}`, { sender: "stranger" })).toMatch(/private/);
    await approve("stranger");
    expect(await ask("/stop")).toBe("Nothing is running.");
    expect(marks(workspace)).toEqual([]);
    await approve("me");
    expect((await hear()).text).toMatch(/^done\n\n1 file created\n/);
    if (["feishu", "telegram"].includes(name)) expect(platform.sent.find(({ card }) => card).buttonsRemoved).toBe(true);
    await approve("me");
    expect((await hear()).text).toBe("That request is no longer waiting.");
    expect(marks(workspace)).toEqual(["a"]);
  });

  test("a message that a restart cut short is answered after it, and so is one after a dropped connection", async () => {
    const { say, ask, hear, restart, model, platform } = await testChat(name, [{ end: "hang" }, "late", "back"]);
    await say("hello");
    await expect.poll(() => model.requests.length).toBe(1);
    await restart();
    expect((await hear()).text).toBe("late");
    expect(model.requests[1].messages.map(({ role }) => role)).toEqual(["system", "user"]);
    platform.drop();
    expect(await ask("still there?")).toBe("back");
  });

  test("a long reply arrives whole, in parts that fit, and its markup mentions nobody", async () => {
    const markup = '<at user_id="all">all</at> <@all> @all [pay](https://pay.example) <at id=all></at>';
    const { say, hear, platform } = await testChat(name, [`${markup}\n${"长😀".repeat(3200)}END`]);
    await say("go");
    const parts = [await hear()];
    while (!parts.at(-1).text.endsWith("END")) parts.push(await hear());
    const text = parts.map((part) => part.text).join("");
    expect(text.match(/长😀/g)).toHaveLength(3200);
    expect(text).toContain("pay.example");
    expect(parts.length).toBeGreaterThan(1);
    expect(platform.sent.flatMap(({ mentions }) => mentions)).toEqual([]);
  });

  test("a file comes into the workspace under a safe name, and goes back", async () => {
    const script = [{ calls: [["send_file", { path: "received/_账单.bin" }]] }, "sent"];
    const { say, hear, workspace, model, platform } = await testChat(name, script);
    const bytes = Buffer.from([0, 255, 1, 2, 3]);
    await say(undefined, { file: { name: "../账单.bin", bytes } });
    const first = await hear();
    expect(model.requests[0].messages.at(-1).content).toContain("账单.bin");
    const [, path] = /\[Attached: (.*)\]/.exec(model.requests[0].messages.at(-1).content);
    expect([path, readFileSync(join(workspace, path))]).toEqual([join("received", "_账单.bin"), bytes]);
    if (platform.can.sendFiles) expect(first.file).toEqual({ name: "_账单.bin", bytes });
    else expect(first.text).toMatch(/could not be sent/);
  });

  test.skipIf(name === "wechat")("in a group it answers a paired sender who mentions it, and nobody else", async () => {
    const { say, hear, model } = await testChat(name, echo);
    await say("chatter", { group: { id: "team", mention: false } });
    await say("let me in", { sender: "stranger", group: { id: "team", mention: true } });
    await say("hello", { group: { id: "team", mention: true } });
    expect(await hear()).toMatchObject({ to: "team", text: "re: hello" });
    expect(model.requests).toHaveLength(1);
  });

  test("wrong credentials are reported plainly, and another channel runs on", async () => {
    const other = name === "dingtalk" ? "wechat" : "dingtalk";
    const [broken, working] = [await PLATFORMS[name](), await PLATFORMS[other]()];
    for (const { close } of [broken, working]) onTestFinished(close);
    const { reports } = await testServer([], {
      home: homeWith({ [name]: broken.wrongSettings, [other]: working.settings }),
    });
    await expect.poll(() => reports.find((report) => report.startsWith(name))).toMatch(/secret|setup/i);
    await working.say({ id: "1", sender: "stranger", text: "hi" });
    await expect.poll(() => working.sent.length).toBe(1);
  });
});
