// The agent card and our tasks, in the shapes of A2A.
import { createHash } from "node:crypto";
import {
  A2A_PROTOCOL_VERSION,
  type Task as A2ATask,
  AgentCard,
  Artifact,
  type StreamResponse,
  TaskStatus,
} from "@a2a-js/sdk";
import type { Context } from "hono";
import { packageVersion } from "../../base/files.js";
import type { Task } from "../../service/types.js";

/** It names the address that the caller used, which is the only one known to work for them. */
export function cardOf(c: Context, name: string): AgentCard {
  const url = new URL("/a2a", c.req.url);
  if (c.req.header("x-forwarded-proto")?.startsWith("https")) url.protocol = "https:";
  return AgentCard.fromJSON({
    name,
    description: "A computer butler. Before it runs code, it waits for a person's approval.",
    version: packageVersion,
    supportedInterfaces: [{ url: url.href, protocolBinding: "JSONRPC", protocolVersion: A2A_PROTOCOL_VERSION }],
    capabilities: { streaming: true, pushNotifications: false },
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: ["text/plain", "application/json"],
    defaultOutputModes: ["text/plain", "application/json"],
    skills: [
      {
        id: "butler",
        name: "Computer butler",
        description: "Carries out a task with the files, shell, Python and browser of its computer.",
        tags: ["files", "shell", "python", "browser"],
      },
    ],
  });
}

export function cardJson(c: Context, name: string): unknown {
  return AgentCard.toJSON(cardOf(c, name));
}

export function toA2A(task: Task): A2ATask {
  const { id, thread, state, text = "" } = task;
  const artifacts = state === "completed" ? [answerOf(text)] : [];
  return { id, contextId: thread, status: statusOf(task), artifacts, history: [], metadata: undefined };
}

export function statusUpdate(task: Task): StreamResponse {
  const value = { taskId: task.id, contextId: task.thread, status: statusOf(task), metadata: undefined };
  return { payload: { $case: "statusUpdate", value } };
}

export function answerUpdate(
  { id, thread }: Task,
  text: string,
  { append = false, lastChunk = false },
): StreamResponse {
  const value = { taskId: id, contextId: thread, artifact: answerOf(text), append, lastChunk, metadata: undefined };
  return { payload: { $case: "artifactUpdate", value } };
}

function answerOf(text: string): Artifact {
  return Artifact.fromJSON({ artifactId: "answer", name: "answer", parts: [{ text }] });
}

function statusOf(task: Task): TaskStatus {
  const { id: taskId, thread: contextId, state } = task;
  const parts = partsOf(task);
  // The same words keep the same id, however often they are read.
  const messageId = createHash("sha256")
    .update(JSON.stringify([taskId, parts]))
    .digest("base64url")
    .slice(0, 20);
  return TaskStatus.fromJSON({
    state: `TASK_STATE_${state.toUpperCase().replace("-", "_")}`,
    message: parts.length > 0 ? { messageId, taskId, contextId, role: "ROLE_AGENT", parts } : undefined,
  });
}

function partsOf({ thread, state, text, pending }: Task): object[] {
  if (!pending) return text && state !== "completed" ? [{ text }] : [];
  const requests = pending.map(({ id, description }) => `Request ${id}:\n${description}`);
  const head = `Thread ${thread} waits for a person's approval, on this server's page or in its terminal.`;
  return [{ text: [head, ...requests].join("\n\n") }, { data: { pending }, mediaType: "application/json" }];
}
