import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { format } from "node:util";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "./support/folders.js";
import { gate } from "./support/gate.js";
import { type Script, startModel } from "./support/model.js";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs an example in this process, with a scripted model. */
async function example(name: string, script: Script, { env = {} } = {}) {
  const model = await startModel(script);
  const temporary = tempFolder();
  const all = { ...model.env, CLAWGRAPH_HOME: tempFolder(), TMPDIR: temporary, TEMP: temporary, ...env };
  for (const [variable, value] of Object.entries(all)) vi.stubEnv(variable, value);
  const log = vi.spyOn(console, "log").mockReturnValue();
  onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
  await import(`../examples/${name}.ts`);
  const stdout = log.mock.calls.map((parts) => format(...parts)).join("\n");
  return { stdout, lines: stdout.split("\n").map((line) => line.trim()), requests: model.requests };
}

test("the weather assistant streams its nodes and remembers the thread", async () => {
  const { lines, requests } = await example("weather", [
    { calls: [["weather", { city: "Hangzhou" }]] },
    "Wet.",
    "Yes.",
  ]);
  expect(lines).toEqual(["[model]", "[tools] 18 °C, drizzle", "[model] Wet.", "[model] Yes."]);
  expect(JSON.stringify(requests[2].messages)).toContain("drizzle");
});

test("the support assistant answers by rule, refunds through a skill and reports to StatsD", async () => {
  const statsd = createSocket("udp4");
  onTestFinished(() => void statsd.close());
  await once(statsd.bind(0, "127.0.0.1"), "listening");
  const received = [];
  statsd.on("message", (line) => received.push(String(line).replace(/:\d+\|ms$/, "")));

  const { lines, stdout, requests } = await example(
    "support",
    [{ calls: [["read_skill", { name: "refunds" }]] }, { calls: [["refund", { id: "1001" }]] }, "Sorry. Refunded."],
    { env: { STATSD_PORT: String(statsd.address().port) } },
  );
  expect([lines[0], ...lines.slice(-2)]).toEqual(["Order 1001: shipped", "Sorry. Refunded.", "Order 1001: refunded"]);
  expect(stdout).toContain("Approving: refund");
  expect(requests).toHaveLength(3);
  await expect
    .poll(() => received)
    .toEqual(["status", "read_skill", "refund", "status"].map((name) => `support.${name}.ok`));
  expect(readFileSync(`${root}examples/support.ts`, "utf8").trim().split("\n").length).toBeLessThanOrEqual(72);
});

test("the workflow plans, runs the steps side by side, and writes from their answers", async () => {
  const together = gate();
  let working = 0;
  const { stdout } = await example("plan-and-write", async ({ messages: [system, request] }) => {
    if (system.content.startsWith("Plan")) return "speed\nsafety";
    if (system.content.startsWith("Write")) return request.content.match(/found \w+/g).join();
    if (++working === 2) together.open();
    await together.opened;
    return `found ${request.content.split("\n").at(-1)}`;
  });
  expect(stdout).toBe("found speed,found safety");
});

test("inside the user's own graph, the butler asks and then the next node runs", async () => {
  const script: Script = [{ calls: [["shell", { command: "echo hi > hello.txt" }]] }, "Made."];
  // This one reads its input, so it has a process of its own, and the built library.
  const env = { ...(await startModel(script)).env, TMPDIR: tempFolder(), TEMP: tempFolder() };
  const args = ["--import", "tsx", "examples/own-graph.ts"];
  const { stdout } = await execa(process.execPath, args, { cwd: root, env, input: "y\n" });
  expect(stdout).toMatch(/echo hi > hello\.txt.*Run it\?.*Files: hello\.txt$/s);
});

test("the time-travel walk moves the file with the conversation", async () => {
  const { lines } = await example("time-travel", ({ messages }) => {
    const { role, content } = messages.at(-1);
    if (role === "tool") return "Written.";
    return { calls: [["write_file", { path: "drink.txt", content: content.split(" ").at(-1) }]] };
  });
  expect(lines.filter((line) => /^(After|In) /.test(line))).toEqual([
    "After two turns: coffee",
    "After undo: tea",
    "After rewinding to the branch that was left: coffee",
    "In the fork: juice",
    "In the original: coffee",
  ]);
});

test("a real model's thread replays the same without it, and differently once a tool has changed", async () => {
  const { lines, requests } = await example("replay", []);
  expect([lines[0], requests]).toEqual(["As recorded: the same", []]);
  expect(lines[1]).toMatch(/^With a changed edit_file: step \d+, the result of edit_file$/);
});

test("the middleware example hides an address from the model, and stops at its limit", async () => {
  const { lines, requests } = await example("middleware", () => ({ calls: [["look_up", { order: "1001" }]] }));
  expect(lines).toEqual([
    ...Array(3).fill("Calling look_up"),
    expect.stringContaining("limit reached with 3 model calls"),
  ]);
  expect(requests[2].messages.at(-1).content).toContain("[REDACTED_EMAIL]");
  expect(JSON.stringify(requests)).not.toContain("@example.com");
});

test("the structured example reads a file, and prints fields of the parsed answer", async () => {
  const { lines } = await example("structured", [
    { calls: [["read_file", { path: "receipt.txt" }]] },
    { calls: [["structured_answer", { shop: "Corner Tea", items: [{ name: "Longjing", price: 58 }] }]] },
  ]);
  expect(lines).toEqual(["Corner Tea", "Longjing: 58.00"]);
});
