import { setImmediate as settle } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { streamEvents } from "../../src/model/stream.js";

/** A stream whose bytes the test writes, under a clock that the test moves. */
async function openStream() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const body = new TransformStream();
  const writer = body.writable.getWriter();
  const events = streamEvents(
    { path: "/chat/completions", body: {} },
    {
      model: { name: "scripted", api: "chat", baseURL: "http://127.0.0.1/v1", apiKey: "" },
      fetch: async (_, { signal }) => new Response(body.readable.pipeThrough(new TransformStream(), { signal })),
      silenceSeconds: 120,
      say: (english) => english,
    },
  );
  const first = events.next().catch((error) => error);
  async function send(text: string, thenWaitSeconds = 0) {
    await writer.write(Buffer.from(`${text}\n\n`));
    await settle();
    vi.advanceTimersByTime(thenWaitSeconds * 1000);
  }
  return { first, send };
}

const keepAlives = [": keep-alive", 'event: ping\ndata: {"type":"ping"}'];

test.each(keepAlives)("%j keeps a request alive through ten minutes in a queue", async (keepAlive) => {
  const { first, send } = await openStream();
  for (let minute = 0; minute < 10; minute++) await send(keepAlive, 60);
  await send('data: {"choices":[]}');
  expect(await first).toMatchObject({ value: { choices: [] } });
});

test.each(keepAlives)("%j does not keep it alive for ever", async (keepAlive) => {
  const { first, send } = await openStream();
  for (let minute = 0; minute < 11; minute++) await send(keepAlive, 60);
  expect(await first).toMatchObject({ message: "kept waiting for 660 s" });
});
