import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AGENT_CARD_PATH, type Part, Role, SendMessageRequest, type Task, TaskState } from "@a2a-js/sdk";
import { type Client, ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { deadline } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import type { Remote } from "../../config/a2a.js";
import { fetchFor } from "../../model/fetch.js";
import type { BuiltinResult } from "../builtin.js";

/** For each of the two requests that a cancel may have to see through. A stopped call is given five seconds in all. */
const GRACE_MS = 2000;
const LONGEST_PAUSE_MS = 2000;
const POLL_LIMIT_MS = 30_000;
const WAITING = [TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED];
const MOST_BYTES = 16e6;

const FAILURES = new Map([
  [TaskState.TASK_STATE_FAILED, "failed"],
  [TaskState.TASK_STATE_CANCELED, "was cancelled there"],
  [TaskState.TASK_STATE_REJECTED, "was refused"],
]);

interface Options {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Told what the other agent needs a person for. It is never answered from here. */
  onWait(what: string): void;
}

/** Sends a task once, and waits for its end. It is polled, not streamed, so that a broken connection loses nothing. */
export async function sendTask(remote: Remote, text: string, options: Options): Promise<BuiltinResult> {
  const { env, signal, onWait } = options;
  const overdue = deadline(remote.timeout * 1000);
  const stop = AbortSignal.any([signal, overdue]);
  const client = await connect(remote, env, stop).catch(explained("Nothing was sent."));
  stop.throwIfAborted();
  const request = SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] },
    configuration: { returnImmediately: true },
  });
  // Only the reply names the task, so even a cancelled call waits a little for it.
  const sent = await client
    .sendMessage(request, { signal: shortlyAfter(stop) })
    .catch(explained("The task may not have arrived. Ask the user before sending it again."));
  if ("messageId" in sent) return { text: textOf(sent.parts) };

  let task = sent;
  let told: string | undefined;
  const where = `Task ${task.id} (context ${task.contextId}) of the agent ${remote.name} at ${remote.url}`;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const { state = TaskState.TASK_STATE_UNSPECIFIED, message } = task.status ?? {};
    const words = wordsOf(message?.parts ?? []);
    if (state === TaskState.TASK_STATE_COMPLETED) return { text: answerOf(task) };
    if (FAILURES.has(state)) return { text: `${where} ${FAILURES.get(state)}. ${words}`, failed: true };
    if (signal.aborted) return { text: `${where} ${await cancel(client, task)}`, failed: true };
    const waiting = WAITING.includes(state);
    if (overdue.aborted) {
      const how = waiting ? "still waits for a person there" : "was not seen to end";
      const advice = "It may yet be carried out, so do not send it again. Tell the user.";
      return { text: `${where} ${how} after ${remote.timeout} seconds. ${advice}\n${words}`.trim(), failed: true };
    }
    if (waiting && words !== told) onWait(words);
    told = waiting ? words : undefined;
    await sleep(pause, undefined, { signal: stop }).catch(() => {});
    task = await reread(client, task, stop).catch(explained(`Task ${task.id} was sent, and its outcome is unknown.`));
  }
}

/** While the server is away, as during a restart, the task stands as it was last seen. */
async function reread(client: Client, task: Task, stop: AbortSignal): Promise<Task> {
  try {
    return await client.getTask({ id: task.id, tenant: "" }, { signal: deadline(POLL_LIMIT_MS, stop) });
  } catch (error) {
    if (error instanceof RefusedError || error instanceof TaskNotFoundError) throw error;
    return task;
  }
}

function cancel(client: Client, { id }: Task): Promise<string> {
  return client.cancelTask({ id, tenant: "", metadata: undefined }, { signal: AbortSignal.timeout(GRACE_MS) }).then(
    () => "was cancelled.",
    (error) => `was told to stop, and may still be running. ${messageOf(error)}`,
  );
}

function shortlyAfter(signal: AbortSignal): AbortSignal {
  const later = new AbortController();
  signal.addEventListener("abort", () => setTimeout(() => later.abort(), GRACE_MS).unref(), { once: true });
  return later.signal;
}

function explained(consequence: string): (error: unknown) => never {
  return (error) => {
    throw new Error(`${messageOf(error)} ${consequence}`);
  };
}

/** An answer that asking again will not change. */
class RefusedError extends Error {}

/** Reads the agent's card, and makes a client that talks to the origin that the user named and to no other. */
async function connect({ url, token }: Remote, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Client> {
  const named = new URL(url);
  const send = fetchFor(env, { patient: true });

  function trusted(address: string): URL {
    const target = new URL(address);
    if (target.origin === named.origin) return target;
    throw new RefusedError(`Its card points to ${target.origin}. If you trust that address, give it as the url.`);
  }

  async function fetchImpl(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    const target = trusted(String(input));
    const headers = { ...(init.headers as object), ...(token && { authorization: `Bearer ${token}` }) };
    const response = await send(target, { signal, ...init, headers, redirect: "manual" }).catch((error) => {
      throw new Error(`No answer (${messageOf(error.cause ?? error)}).`);
    });
    const { status } = response;
    const redirected = status >= 300 && status < 400;
    if (!redirected && status !== 401 && status !== 403) return bounded(response);
    await response.body?.cancel();
    throw new RefusedError(
      redirected
        ? "It answered with a redirect, which is not followed. Give its final address as the url."
        : `It refused the request (${status}). ${token ? "Check the token." : "No token is set for it."}`,
    );
  }

  const rpc = new JsonRpcTransportFactory({ fetchImpl });
  const factory = new ClientFactory({
    // Checked here too, while the caller still knows that no task has left.
    transports: [{ protocolName: rpc.protocolName, create: (at, card) => rpc.create(trusted(at).href, card) }],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  });
  const isCard = named.pathname.endsWith(".json");
  return factory.createFromUrl(
    url,
    isCard ? "" : `${named.pathname.replace(/\/+$/, "")}/${AGENT_CARD_PATH.replace(/^\//, "")}`,
  );
}

function bounded({ body, status, statusText, headers }: Response): Response {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) throw new RefusedError(`Its answer is over ${MOST_BYTES / 1e6} MB.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(counter), { status, statusText, headers: [...headers] });
}

/** Where a task has no artifact, the agent's last message stands in. */
function answerOf({ artifacts, status, history }: Task): string {
  if (artifacts.length > 0) return artifacts.map(({ parts }) => textOf(parts)).join("\n\n");
  const last = status?.message ?? history.findLast(({ role }) => role === Role.ROLE_AGENT);
  return textOf(last?.parts ?? []);
}

/** What a status says to a person. Data beside its text is for programs. */
function wordsOf(parts: Part[]): string {
  return textOf(parts.filter(({ content }) => content?.$case === "text")) || textOf(parts);
}

/** Neighbouring text parts are pieces of one text, as a streamed answer leaves them. Files are named, never fetched. */
function textOf(parts: Part[]): string {
  const pieces = parts.map(({ content, filename }) => {
    if (content?.$case === "text") return content.value;
    if (content?.$case === "data") return `\n${JSON.stringify(content.value)}\n`;
    return `\n[A file, which was not fetched: ${content?.$case === "url" ? content.value : filename}]\n`;
  });
  return pieces.join("").trim();
}
