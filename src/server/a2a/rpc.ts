import {
  A2A_VERSION_HEADER,
  type Message,
  type Part,
  Role,
  type SendMessageRequest,
  type StreamResponse,
} from "@a2a-js/sdk";
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  toJsonRpcError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import {
  type A2ARequestHandler,
  JsonRpcTransportHandler,
  ServerCallContext,
  validateVersion,
} from "@a2a-js/sdk/server";
import type { Context } from "hono";
import { z } from "zod";
import { decisionsByIdSchema } from "../../approval/decision.js";
import { UsageError } from "../../base/errors.js";
import { NotFoundError } from "../../service/access.js";
import { isActive, TASK_VIA } from "../../service/tasks.js";
import type { ServerService, Task } from "../../service/types.js";
import { eventStream } from "../route.js";
import { answerUpdate, cardOf, statusUpdate, toA2A } from "./wire.js";

const PARSE_ERROR = { code: -32700, message: "The body is not JSON." };
const envelope = z.object({ id: z.union([z.string(), z.number()]) });
const answerSchema = z.strictObject({
  decisions: decisionsByIdSchema.refine((decisions) => Object.keys(decisions).length > 0),
});

/** Answers one JSON-RPC request, as JSON or as a stream of events. */
export async function answerRpc(c: Context, service: ServerService): Promise<Response> {
  const body = await c.req.json().catch(() => undefined);
  if (body === undefined) return c.json({ jsonrpc: "2.0", id: null, error: PARSE_ERROR });
  const id = envelope.safeParse(body).data?.id ?? null;
  const failure = (error: unknown): object => ({ jsonrpc: "2.0", id, error: toJsonRpcError(error) });
  try {
    const requestedVersion = c.req.header(A2A_VERSION_HEADER) || c.req.query(A2A_VERSION_HEADER);
    const context = new ServerCallContext({ requestedVersion });
    validateVersion(context.requestedVersion, cardOf(c, service.graph.name), "JSONRPC");
    const answer = await new JsonRpcTransportHandler(handlerFor(c, service)).handle(body, context);
    if (!(Symbol.asyncIterator in answer)) return c.json(answer);

    // Whatever refuses the request does so before its first event, and is sent as a plain error.
    let next = await answer.next();
    return eventStream(c, async (stream) => {
      try {
        for (; !next.done; next = await answer.next()) await stream.writeSSE({ data: JSON.stringify(next.value) });
      } catch (error) {
        await stream.writeSSE({ event: "error", data: JSON.stringify(failure(error)) });
      }
    });
  } catch (error) {
    return c.json(failure(error));
  }
}

/** The SDK's own handler keeps tasks in a store of its own, and runs them in the process that accepted them. */
function handlerFor(c: Context, service: ServerService): A2ARequestHandler {
  const { signal } = c.req.raw;
  const noPush = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());
  return {
    getAgentCard: async () => cardOf(c, service.graph.name),
    async sendMessage(request) {
      let task = await accept(service, request);
      if (request.configuration?.returnImmediately) return toA2A(task);
      for await (const news of service.tasks.watch(task, signal)) if ("state" in news) task = news;
      return toA2A(task);
    },
    async *sendMessageStream(request) {
      yield* follow(service, await accept(service, request), signal);
    },
    async *resubscribe({ id }) {
      const task = await getTask(service, id);
      if (hasEnded(task)) throw new UnsupportedOperationError(`Task ${id} has ended. Read it with GetTask.`);
      yield* follow(service, task, signal);
    },
    getTask: async ({ id }) => toA2A(await getTask(service, id)),
    async cancelTask({ id }) {
      const task = await service.tasks.cancel(id).catch(asTaskError);
      if (task.state === "canceled") return toA2A(task);
      const elsewhere = `Another process is running task ${id}. Try again shortly.`;
      throw new TaskNotCancelableError(hasEnded(task) ? `Task ${id} has ${task.state} already.` : elsewhere);
    },
    listTasks: () => Promise.reject(new UnsupportedOperationError("Tasks are not listed. Get one by its id.")),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError("There is no extended card.")),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}

function getTask({ tasks }: ServerService, id: string): Promise<Task> {
  return tasks.get(id).catch(asTaskError);
}

function asTaskError(error: unknown): never {
  throw error instanceof NotFoundError ? new TaskNotFoundError(error.message) : error;
}

function hasEnded(task: Task): boolean {
  return !isActive(task) && task.state !== "input-required";
}

/** The task, then what happens to it until it ends or needs a person. It goes on if the caller leaves. */
async function* follow(
  { tasks, graph }: ServerService,
  task: Task,
  signal: AbortSignal,
): AsyncGenerator<StreamResponse> {
  yield { payload: { $case: "task", value: toA2A(task) } };
  const working: Task = { id: task.id, thread: task.thread, state: "working" };
  if (task.state === "submitted") yield statusUpdate(working);
  let append = false;
  for await (const news of tasks.watch(task, signal)) {
    if ("state" in news) {
      if (news.state === "completed") yield answerUpdate(news, news.text ?? "", { lastChunk: true });
      yield statusUpdate(news);
    } else if (news.type === "text" && news.agent === graph.name) {
      yield answerUpdate(task, news.text, { append });
      append = true;
    } else if (news.type === "call" || news.type === "notice") {
      // The words before a call or a retry were not the answer, so the next ones replace them.
      append = false;
      yield statusUpdate({ ...working, text: news.type === "call" ? `Calling ${news.name}` : news.text });
    }
  }
}

/** Submits a message, which is a new task or the answer to a waiting one. */
async function accept(service: ServerService, { message, configuration }: SendMessageRequest): Promise<Task> {
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  if (!message?.messageId || message.role !== Role.ROLE_USER) {
    throw new RequestMalformedError("A message needs a messageId, and the role ROLE_USER.");
  }
  try {
    return await getTask(service, await (message.taskId ? decide(service, message) : begin(service, message)));
  } catch (error) {
    throw error instanceof UsageError ? new RequestMalformedError(error.message) : error;
  }
}

function begin({ tasks }: ServerService, { messageId, contextId, parts }: Message): Promise<string> {
  const text = parts.map(textOf).join("\n\n");
  if (!text.trim()) throw new UsageError("The message is empty.");
  return tasks.start({ id: messageId, text, thread: contextId });
}

async function decide(service: ServerService, { taskId, contextId, parts }: Message): Promise<string> {
  const { thread, state, pending } = await getTask(service, taskId);
  if (contextId && contextId !== thread) throw new UsageError(`Task ${taskId} is not in the context ${contextId}.`);
  if (!pending) {
    throw new UnsupportedOperationError(`Task ${taskId} is ${state}, and takes no message. Send one without taskId.`);
  }
  if (service.caller.role === "agent") {
    throw new UnsupportedOperationError(
      "Only a person's token can answer an approval, and this is an agent's. Nothing ran. Wait for a person, or cancel the task.",
    );
  }
  const [data, ...more] = parts.flatMap(({ content }) => (content?.$case === "data" ? [content.value] : []));
  const decisions = more.length === 0 && answerSchema.safeParse(data).data?.decisions;
  if (!decisions) {
    const example = JSON.stringify({ decisions: { [pending[0]?.id ?? ""]: "approve" } });
    throw new UsageError(`Words do not answer an approval. Send one data part such as ${example}, or with "reject".`);
  }
  const stale = Object.keys(decisions).find((id) => !pending.some((request) => request.id === id));
  if (stale !== undefined) throw new UsageError(`Request ${stale} is not waiting in task ${taskId}.`);
  await service.runs.decide(thread, decisions, { via: TASK_VIA });
  return taskId;
}

function textOf({ content }: Part): string {
  if (content?.$case === "text") return content.value;
  if (content?.$case !== "data") throw new ContentTypeNotSupportedError("Only text and data are accepted, not files.");
  // As a new task it would withdraw the very requests that it was meant to answer.
  if (answerSchema.safeParse(content.value).success) throw new UsageError("Decisions need the taskId of their task.");
  return JSON.stringify(content.value, null, 2);
}
