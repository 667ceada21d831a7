import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tool } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { keepingDigits } from "../../src/tools/mcp/digits.js";
import { runCalls, testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { mcpAgent } from "./mcp.js";

const ID = "1234567890123456789";

/** What a user's tool with this schema is given, or the refusal. Arguments in a string are sent as they are. */
async function given(schema: z.ZodType, ...calls: (object | string)[]) {
  const echo = {
    name: "echo",
    description: "Echoes.",
    schema,
    effect: "read" as const,
    run: (args) => JSON.stringify(args),
  };
  const run = await runCalls(
    calls.map((args) => ["echo", args as object]),
    { builtinTools: [], tools: [echo] },
  );
  return { ...run, got: run.results.map(({ ok, text }) => (ok ? JSON.parse(text) : text)) };
}

describe("an argument that is not taken", () => {
  test("stops a built-in call, and is named with the nearest one", async () => {
    const workspace = tempFolder({ "a.log": "x", "tmp/a.log": "y" });
    const cases: [string, object, RegExp][] = [
      ["shell", { command: "rm a.log", workdir: "tmp" }, /no argument "workdir" \(did you mean "cwd"/],
      ["read_file", { file_path: "a.log" }, /"file_path" \(did you mean "path"/],
      ["edit_file", { path: "a.log", old_text: "x", new_text: "", replaceAll: true }, /did you mean "replace_all"/],
      ["move_files", { folder: ".", moves: [{ files: ["a.log"], into: "b", renam: "c" }] }, /moves.0.renam.*"rename"/],
      ["job", { action: "list", id: "1" }, /list does not take "id", which is for output, stop/],
      ["browser", { action: "snapshot", url: "a.log" }, /snapshot does not take "url", which is for navigate/],
      ["browser", { action: "click", ref: "e1", text: "Delete" }, /click takes "text" only with accept/],
    ];
    const calls = cases.map(([name, args]): [string, object] => [name, args]);
    const { results, asked } = await runCalls([["read_skill", { name: "file-organizer" }], ...calls], { workspace });
    expect(results.slice(1).map(({ text }) => text)).toEqual(cases.map(([, , told]) => expect.stringMatching(told)));
    expect([asked, readFileSync(join(workspace, "a.log"), "utf8")]).toEqual([[], "x"]);
  });

  test("is left to the schema of a user's tool", async () => {
    expect((await given(z.object({ a: z.number() }), { a: 1, b: 2 })).got).toEqual([{ a: 1 }]);
    expect((await given(z.looseObject({}), { b: null })).got).toEqual([{ b: null }]);
  });
});

describe("arguments in another form", () => {
  test("are converted before the approval, and the stream, the stored call and what runs agree", async () => {
    const args = { command: "echo hi", timeout: "30", cwd: "", background: "False", purpose: null };
    const { graph } = await testAgent([{ calls: [["shell", args]] }, "done"]);
    const thread = { configurable: { thread_id: "t" } };
    const streamed = [];
    for await (const [chunk] of await graph.stream({ messages: ["go"] }, { ...thread, streamMode: "messages" })) {
      streamed.push(...(chunk.tool_calls ?? []));
    }
    const { values, tasks } = await graph.getState(thread);
    const all = [streamed, values.messages.at(-1).tool_calls, tasks[0].interrupts[0].value.actionRequests];
    expect(all.map(([{ args }]) => args)).toEqual(
      Array(3).fill({ command: "echo hi", timeout: 30, background: false }),
    );
    await graph.invoke(new Command({ resume: "approve" }), thread);
    expect((await graph.getState(thread)).values.messages.at(-2).text).toContain("hi");
  });

  test("are converted in an edited call, which runs without being asked about again", async () => {
    const { threads, workspace } = await testAgent([{ calls: [["shell", { command: "echo a" }]] }, "done"]);
    const { thread, pending } = await threads.run("go");
    const editedAction = { name: "shell", args: { command: "echo b > b.txt", timeout: "5", cwd: null } };
    const run = await threads.decide(thread, { [pending[0].id]: { type: "edit", editedAction } });
    expect([run.status, existsSync(join(workspace, "b.txt"))]).toEqual(["done", true]);
  });

  test("mean not set where they are blank, but an empty text stays", async () => {
    const workspace = tempFolder({ "a.txt": "year 2024 ends" });
    const { results, events } = await runCalls(
      [
        ["shell", { command: "echo hi", timeout: 0, cwd: 0, workdir: null }],
        ["edit_file", { path: "a.txt", old_text: 2024, new_text: "", encoding: "" }],
        ["write_file", { path: "b.txt", content: "" }],
        ["read_file", { path: "a.txt", offset: "1", limit: "0" }],
        ["job", { action: "List", id: "" }],
        ["write_file", { path: "a.txt", content: null }],
      ],
      { workspace },
    );
    expect(results.map(({ ok }) => ok)).toEqual([true, true, true, true, true, false]);
    expect(events.find(({ type }) => type === "call").args).toEqual({ command: "echo hi" });
    expect(["a.txt", "b.txt"].map((name) => readFileSync(join(workspace, name), "utf8"))).toEqual(["year  ends", ""]);
  });

  test("are converted for a user's tool only where nothing is lost", async () => {
    const schema = z.object({
      n: z.number().positive().optional(),
      list: z.array(z.object({ on: z.boolean(), note: z.string().optional() })).optional(),
      words: z.array(z.string()).optional(),
      either: z.union([z.number(), z.string()]).nullish(),
    });
    const { got } = await given(
      schema,
      { n: "1.50", list: '[{"on":"true","note":null}]', words: "one", either: "7" },
      { n: null, either: null },
      ...["30s", "007", "0x10", "0.12345678901234567890", 0].map((n) => ({ n })),
      { words: "one, two" },
    );
    expect(got).toEqual([
      { n: 1.5, list: [{ on: true }], words: ["one"], either: "7" },
      { either: null },
      ...Array(6).fill(expect.stringContaining("did not run")),
    ]);
  });

  test("are converted for a LangChain tool, from a call in Qwen's form", async () => {
    const schema = { type: "object", properties: { n: { type: "integer" }, zip: { type: "string" } } } as const;
    const echo = tool((args) => JSON.stringify(args), { name: "echo", description: "Echoes.", schema });
    const call = "<function=echo><parameter=n>3</parameter><parameter=zip>100080</parameter></function>";
    const { threads } = await testAgent([call], { builtinTools: [], tools: [echo] });
    expect((await threads.run("go")).pending[0].args).toEqual({ n: 3, zip: "100080" });
  });
});

describe("an integer too long for a number", () => {
  test("arrives as a string where one is taken, is refused elsewhere, and keeps its digits in history", async () => {
    const schema = z.object({ id: z.string(), any: z.unknown(), n: z.coerce.number() }).partial();
    const { got, model } = await given(
      schema,
      `{"id": ${ID}, "any": [-${ID}, "\\"${ID}", 0.${ID}], "n": 1e18}`,
      `{"n": ${ID}}`,
      // As a server or a LangChain model hands it over once it has parsed the arguments itself.
      { any: Number(ID) },
    );
    expect(got).toEqual([
      { id: ID, any: [`-${ID}`, `"${ID}`, Number(`0.${ID}`)], n: 1e18 },
      expect.stringMatching(/n: .*would lose digits/),
      expect.stringMatching(/any: .*give it as a string/),
    ]);
    const sent = model.requests[1].messages.find(({ tool_calls }) => tool_calls).tool_calls;
    expect(sent[1].function.arguments).toContain(ID);
  });

  const result = `{"content":[],"structuredContent":{"id":${ID}}}`;

  test("keeps its digits in an MCP server's result, and is not sent to one that wants a number", async () => {
    const numbers = { type: "object", properties: { id: { type: ["integer", "null"] } } };
    const tools = [{ name: "find", inputSchema: numbers, outputSchema: numbers }];
    const server = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const hello = { ...params, capabilities: { tools: {} }, serverInfo: { name: "ids", version: "1" } };
      const own = JSON.stringify(method === "initialize" ? hello : ${JSON.stringify({ tools })});
      const result = method === "tools/call" ? '${result}' : own;
      if (id !== undefined) console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + ',"result":' + result + "}");
    });`;
    const { call, read } = await mcpAgent({ ids: { command: process.execPath, args: ["-e", server] } });
    await read("ids");
    expect(await call("mcp__ids__find", { id: "7" })).toMatchObject({
      asked: [{ args: { id: 7 } }],
      text: `{"id":"${ID}"}`,
    });
    expect(await call("mcp__ids__find", { id: null })).toMatchObject({ asked: [{ args: { id: null } }] });
    expect(await call("mcp__ids__find", { id: ID })).toMatchObject({ asked: [], ok: false });
  });

  test.each([
    ["application/json", `{\n"result": ${result}}`],
    ["text/event-stream", `event: message\r\ndata: {"result": ${result}}\r\n\r\n`],
  ])("keeps its digits in an MCP result that comes as %s", async (type, text) => {
    const body = ReadableStream.from([...text].map((character) => Buffer.from(character)));
    const response = await keepingDigits(async () => new Response(body, { headers: { "content-type": type } }))("");
    const message = JSON.parse((await response.text()).replace("event: message\r\ndata:", ""));
    expect(message.result.content).toEqual([{ type: "text", text: `{"id":"${ID}"}` }]);
  });
});

test("a wrong tool name is answered with the real ones, nearest first", async () => {
  const { results } = await runCalls(["functions.writeFile", "bash", "edit"].map((name) => [name, {}]));
  expect(results.map(({ text }) => /Use one of: (\w+), /.exec(text)[1])).toEqual(["write_file", "shell", "edit_file"]);
});
