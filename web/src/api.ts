// The client for the server's routes. Its types come from the routes themselves, so the compiler checks every request.
import type { PageApi } from "../../src/server/page/api.js";
import { say } from "./say.js";

export type { AgentEvent, Change } from "../../src/server/page/api.js";

type Route = keyof PageApi;
/** The routes that answer with JSON, and not with a file or a stream. */
export type JsonRoute = { [At in Route]: Answer<At> extends Response ? never : At }[Route];
export type Answer<At extends Route> = PageApi[At]["answer"];
/** The route's `params`, `query` and `body`, where it has them. */
export type Input<At extends Route> = PageApi[At]["request"] & { signal?: AbortSignal };

export type Status = Answer<"GET /api/status">;
export type ThreadSummary = Answer<"GET /api/threads">[number];
export type ListedThread = Answer<"GET /api/overview/threads">[number];
export type ThreadView = Answer<"GET /api/threads/:thread">;
export type Item = ThreadView["items"][number];
export type CallItem = Extract<Item, { type: "call" }>;
export type PlanItem = NonNullable<NonNullable<NonNullable<CallItem["result"]>["details"]>["plan"]>[number];
export type Usage = ThreadView["usage"];
export type Approval = Answer<"GET /api/overview/requests">[number];
export type TimelineEntry = Answer<"GET /api/threads/:thread/timeline">["entries"][number];
export type FileChange = TimelineEntry["files"][number];
export type RewindResult = Answer<"POST /api/threads/:thread/rewind">;
export type TurnReview = Answer<"GET /api/threads/:thread/review">;
export type FileEntry = Answer<"GET /api/files">[number];
export type Skill = Answer<"GET /api/skills">[number];
export type SkillOffer = Answer<"GET /api/skills/search">[number];
export type SkillPreview = Answer<"POST /api/skills/inspect">;

interface AnyInput {
  params?: Record<string, string>;
  query?: Record<string, string | undefined>;
  body?: unknown;
  /** Sent as it is, in place of a JSON body. */
  file?: Blob;
  signal?: AbortSignal;
}

/** The window's event for a token that the server does not take. */
export const LOGGED_OUT = "logged-out";

/** The server refused, and `message` says why. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Local storage belongs to this origin alone, where a cookie would go to every port of the host. */
export function keepToken(token: string): void {
  localStorage.setItem("token", token);
}

/** Calls a route, such as `GET /api/threads/:thread`, and gives its answer. */
export async function api<At extends JsonRoute>(at: At, input: Input<At>): Promise<Answer<At>> {
  return (await request(at, input)).json();
}

/** For a route that takes or gives a file or a stream. */
export function request<At extends Route>(at: At, input: Input<At> & Pick<AnyInput, "file">): Promise<Response>;
export async function request(at: Route, { params = {}, query, body, file, signal }: AnyInput): Promise<Response> {
  const [method, pattern = ""] = at.split(" ");
  const path = pattern.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ""));
  const headers = new Headers({ authorization: `Bearer ${localStorage.getItem("token") ?? ""}` });
  headers.set("x-clawgraph-client", "page");
  headers.set("accept-language", say("en", "zh"));
  if (body !== undefined) headers.set("content-type", "application/json");
  const init = { method, headers, body: file ?? JSON.stringify(body), signal };
  const response = await fetch(query ? `${path}?${queryString(query)}` : path, init).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Error(say("The server does not answer. Is it still running?", "连不上服务器，它还在运行吗？"));
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(LOGGED_OUT));
  const { message = response.statusText } = await response.json().catch(() => ({}));
  throw new Refusal(message, response.status);
}

/** The data of server-sent events, in the batches that they arrive in. `EventSource` cannot send the token. */
export async function* eventsIn<Data>({ body }: Response): AsyncGenerator<Data[]> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader?.read(); piece?.done === false; piece = await reader?.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    // The data is JSON, and so always one line.
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}

/** A query string of the fields that are set. */
export function queryString(fields: Record<string, string | undefined>): string {
  return String(new URLSearchParams(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []))));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
