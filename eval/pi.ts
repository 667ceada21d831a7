// Runs pi (@earendil-works/pi-coding-agent) on the same tasks. It asks nothing, so all of it runs inside bubblewrap.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect, createServer as createRelay } from "node:net";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import {
  type AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
} from "@langchain/core/messages";
import { execa } from "execa";
import { messageOf } from "../src/base/errors.js";
import { flatSchema } from "../src/model/schema.js";
import type { ToolSpec } from "../src/model/types.js";
import { systemFolders } from "../src/platform/sandbox.js";
import { usageOf } from "../src/runs/usage.js";
import type { Assignment, Contender } from "./attempt.js";

/** In the sandbox's own network, where every port is free. */
const MODEL_PORT = 8000;
const RELAY = fileURLToPath(new URL("relay.mjs", import.meta.url));

interface ChatRequest {
  messages: BaseMessageLike[];
  tools?: { function: ToolSpec }[];
}

/** `program` is the `pi` command in a `node_modules` folder. */
export function pi(bwrap: string, program: string): Contender {
  return async (assignment) => {
    const { prompt, rejection, home, workspace, site } = assignment;
    const own = join(home, "pi");
    await rm(own, { recursive: true, force: true });
    await mkdir(own, { recursive: true });
    const provider = { baseUrl: `http://127.0.0.1:${MODEL_PORT}/v1`, api: "openai-completions", apiKey: "none" };
    await writeFile(
      join(own, "models.json"),
      JSON.stringify({ providers: { eval: { ...provider, models: [{ id: "model" }] } } }),
    );

    const { port } = new URL(site);
    const conversation: BaseMessage[] = [];
    const servers = [
      modelServer(assignment, conversation).listen(join(own, `${MODEL_PORT}.sock`)),
      createRelay((socket) => {
        const page = connect(Number(port), "127.0.0.1");
        for (const end of [socket, page]) end.on("error", () => {});
        socket.pipe(page).pipe(socket);
      }).listen(join(own, `${port}.sock`)),
    ];
    await Promise.all(servers.map((server) => once(server, "listening")));

    const script = await realpath(program);
    const python = join(home, "python");
    const base = existsSync(python) ? [python, dirname(dirname(await realpath(join(python, "bin", "python"))))] : [];
    const readable = [
      ...systemFolders(),
      dirname(dirname(process.execPath)),
      script.replace(/(node_modules).*/, "$1"),
      RELAY,
      ...base,
    ];
    // It has no approvals to reject, so it is told the same words straight after the request.
    const messages = rejection ? [`${prompt}\n\n${rejection}`] : [prompt];
    const run = await execa(
      bwrap,
      [
        ...[
          "--unshare-all",
          "--die-with-parent",
          "--new-session",
          "--proc",
          "/proc",
          "--dev",
          "/dev",
          "--tmpfs",
          "/tmp",
        ],
        ...readable.flatMap((path) => ["--ro-bind", path, path]),
        ...[workspace, own].flatMap((path) => ["--bind", path, path]),
        ...["--chdir", workspace, "--", process.execPath, RELAY, own, script],
        ...["--print", "--offline", "--approve", "--no-session", "--model", "eval/model", ...messages],
      ],
      {
        env: {
          HOME: own,
          PI_CODING_AGENT_DIR: own,
          LANG: "C.UTF-8",
          PATH: `${join(python, "bin")}:${dirname(process.execPath)}:/usr/bin:/bin`,
        },
        extendEnv: false,
        stdin: "ignore",
        cancelSignal: assignment.signal,
        reject: false,
      },
    );
    for (const server of servers) server.close();
    const replies = conversation.filter((message) => (message as AIMessage).usage_metadata);
    return {
      status: run.failed ? "failed" : "done",
      answer: run.failed ? run.stderr : run.stdout,
      steps: replies.length,
      usage: usageOf(replies),
      transcript: conversation.map(sectionOf).join("\n\n"),
    };
  };
}

/** Answers Chat Completions requests from the evaluation's model, so that pi needs neither a key nor a network. */
function modelServer(
  { model, maxSteps, signal }: Assignment,
  conversation: BaseMessage[],
): ReturnType<typeof createServer> {
  let steps = 0;
  return createServer(async (request, response) => {
    try {
      if (++steps > maxSteps) throw new Error(`It has used its ${maxSteps} steps.`);
      const body = (await json(request)) as ChatRequest;
      const [system, ...messages] = body.messages.map((message) =>
        coerceMessageLikeToMessage({
          ...(message as { role: string }),
          content: (message as { content?: string }).content ?? "",
        }),
      );
      const tools = (body.tools ?? []).map(({ function: tool }) => ({
        ...tool,
        parameters: flatSchema(tool.parameters),
      }));
      const reply = await model.ask({ system: system?.text ?? "", messages, tools }, { signal, onProgress() {} });
      conversation.push(...messages.slice(conversation.length), reply);
      const tool_calls = reply.tool_calls?.map(({ id, name, args }, index) => {
        return { index, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
      });
      const delta = { role: "assistant", content: reply.text, tool_calls };
      const choices = [{ index: 0, delta, finish_reason: tool_calls?.length ? "tool_calls" : "stop" }];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
    } catch (error) {
      response.writeHead(400).end(JSON.stringify({ error: { message: messageOf(error) } }));
    }
  });
}

function sectionOf(message: BaseMessage): string {
  const calls = (message as AIMessage).tool_calls?.map(({ name, args }) => `${name} ${JSON.stringify(args)}`) ?? [];
  return [`## ${message.type}`, message.text, ...calls].join("\n\n");
}
