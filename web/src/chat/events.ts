import { type AgentEvent, request } from "../api.js";

/** A run's events from its start, in the batches that they arrive in. `EventSource` cannot send the token. */
export async function* eventsOf(thread: string, run: string, signal: AbortSignal): AsyncGenerator<AgentEvent[]> {
  const { body } = await request("GET /api/threads/:thread/runs/:run/events", { params: { thread, run }, signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader?.read(); piece?.done === false; piece = await reader?.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    // The data is JSON, and so always one line.
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}
