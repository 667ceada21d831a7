// LangGraph's thread protocol, which the SDK's `threads.stream` and `@langchain/react` speak: commands in, one stream out.
import { EventEmitter } from "node:events";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { messageOf, ThreadBusyError, UsageError } from "../../base/errors.js";
import { ForbiddenError } from "../../service/access.js";
import type { Run, ServerService } from "../../service/types.js";
import { checked, eventStream, type Route, route } from "../route.js";
import { CHANNEL_MODES } from "./channels.js";
import { fields, runSchema } from "./schemas.js";
import { isByInterrupt, submit } from "./submit.js";
import { seqBefore, type ThreadEvent, threadEvents } from "./thread-events.js";
import { wireResponse } from "./wire.js";

/** How soon a stream notices a run that came by another route or server. */
const POLL_MS = 500;

type Params = z.infer<typeof fields>;

const answer = z.object({
  interrupt_id: z.string().regex(/^[\da-f]{32}$/, "not the id of an interrupt"),
  response: z.unknown(),
});

const filterSchema = z.strictObject({
  channels: z.array(z.string()),
  namespaces: z.array(z.array(z.string())).optional(),
  depth: z.number().optional(),
  since: z.number().int().min(0).optional(),
});

export function protocolRoutes(): Route[] {
  const started = new EventEmitter().setMaxListeners(0);
  const pause = (thread: string): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(wake, POLL_MS).unref();
      started.on(`run ${thread}`, wake);
      function wake(): void {
        clearTimeout(timer);
        started.off(`run ${thread}`, wake);
        resolve();
      }
    });

  return [
    route({
      at: "POST /threads/:thread/commands",
      summary: "Send a command of the thread protocol: run.start, input.respond or state.get",
      anyThread: true,
      body: z.object({ id: z.number().int().min(0), method: z.string(), params: fields.default({}) }),
      async handle({ params: { thread }, body: { id, method, params } }, service) {
        try {
          if (method === "state.get")
            return wireResponse({ type: "success", id, result: await stateOf(service, thread, params) });
          if (method !== "run.start" && method !== "input.respond") {
            return { type: "error", id, error: "unknown_command", message: `${method} is not supported.` };
          }
          const run = await (method === "run.start" ? start : respond)(service, thread, params);
          started.emit(`run ${thread}`);
          const meta = { thread_id: thread, applied_through_seq: seqBefore(run) };
          return { type: "success", id, result: { run_id: run.id }, meta };
        } catch (error) {
          return { type: "error", id, error: codeFor(error, method), message: messageOf(error) };
        }
      },
    }),
    route({
      at: "POST /threads/:thread/stream/events",
      summary: "Follow a thread's runs, from the start of the newest",
      anyThread: true,
      body: filterSchema,
      handle: ({ params: { thread }, body, c }, service) =>
        eventStream(c, async (stream, left) => {
          // The client waits for the headers, which leave with the first bytes.
          await stream.write(": connected\n\n");
          const following = { since: body.since, signal: left, pause: () => pause(thread) };
          for await (const event of threadEvents(service, thread, following)) {
            if (isWanted(event, body))
              await stream.writeSSE({ id: event.event_id, event: event.method, data: JSON.stringify(event) });
          }
        }),
    }),
  ];
}

function start(service: ServerService, thread: string, { input, multitaskStrategy, ...options }: Params): Promise<Run> {
  // The input may also be the answer to what waits.
  const isAnswer = isByInterrupt(input) || (input instanceof Object && "decisions" in input);
  const content = isAnswer ? { command: { resume: input } } : { input, if_not_exists: "create" };
  return submitWithChannels(service, thread, { multitask_strategy: multitaskStrategy, ...options, ...content });
}

function respond(service: ServerService, thread: string, params: Params): Promise<Run> {
  const { interrupt_id, response, responses, namespace: _namespace, update, goto, ...options } = params;
  const answers = checked(z.array(answer).min(1), responses ?? [{ interrupt_id, response }]);
  const resume = Object.fromEntries(answers.map((each) => [each.interrupt_id, each.response]));
  return submitWithChannels(service, thread, { assistant_id: "agent", ...options, command: { resume, update, goto } });
}

function submitWithChannels(service: ServerService, thread: string, request: Params): Promise<Run> {
  return submit(service, thread, checked(runSchema, { ...request, stream_mode: CHANNEL_MODES }));
}

async function stateOf({ graph }: ServerService, thread: string, params: Params): Promise<object> {
  const { keys } = checked(z.object({ keys: z.array(z.string()).optional() }), params);
  const { values, config } = await graph.state(thread);
  const id = config.configurable?.checkpoint_id;
  const wanted = Object.entries(values).filter(([key]) => keys?.includes(key) ?? true);
  return { values: Object.fromEntries(wanted), checkpoint: id && { id, ns: "" } };
}

function codeFor(error: unknown, method: string): string {
  if (error instanceof ForbiddenError) return "permission_denied";
  if (error instanceof HTTPException && error.status === 409 && method === "input.respond") return "no_such_interrupt";
  const isRefusal = [HTTPException, UsageError, ThreadBusyError].some((kind) => error instanceof kind);
  return isRefusal ? "invalid_argument" : "unknown_error";
}

/** Every event belongs to the root graph, whose namespace is empty. */
function isWanted(
  { method, params }: ThreadEvent,
  { channels, namespaces = [] }: z.infer<typeof filterSchema>,
): boolean {
  if (namespaces.length > 0 && namespaces.every((namespace) => namespace.length > 0)) return false;
  if (method === "custom" && channels.includes(`custom:${(params.data as { name?: string }).name}`)) return true;
  return channels.includes(method.replace(/\..*/, ""));
}
