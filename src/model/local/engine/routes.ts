// The part of llama-server's protocol that Clawgraph uses.
import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { HTTPException } from "hono/http-exception";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { ZodError, z } from "zod";
import { messageOf } from "../../../base/errors.js";
import { type LoadedModel, type Reply, requestSchema } from "./model.js";

/** Requests wait until the model is loaded. */
export function engineRoutes(loading: Promise<LoadedModel>, apiKey: string): Hono {
  return new Hono()
    .use(bearerAuth({ token: apiKey }))
    .get("/props", async (c) => c.json({ default_generation_settings: { n_ctx: (await loading).contextWindow } }))
    .post("/v1/chat/completions", async (c) => {
      const reply = await (await loading).prepare(requestSchema.parse(await c.req.json()));
      return streamSSE(c, (stream) => streamReply(reply, stream, c.req.raw.signal));
    })
    .onError((error, c) => {
      if (error instanceof HTTPException) return error.getResponse();
      const message = error instanceof ZodError ? z.prettifyError(error) : error.message;
      return c.json({ error: { code: 400, message, type: "invalid_request_error" } }, 400);
    });
}

async function streamReply(reply: Reply, stream: SSEStreamingApi, clientLeft: AbortSignal): Promise<void> {
  const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk" };
  const send = (event: object): Promise<void> => stream.writeSSE({ data: JSON.stringify({ ...head, ...event }) });
  const sendDelta = (delta: object, finish_reason: string | null = null): Promise<void> =>
    send({ choices: [{ index: 0, delta, finish_reason }] });
  try {
    await sendDelta({ role: "assistant" });
    const ending = await reply((content) => sendDelta({ content }), clientLeft);
    await sendDelta({}, ending.reason);
    const usage = {
      prompt_tokens: ending.promptTokens,
      completion_tokens: ending.replyTokens,
      total_tokens: ending.promptTokens + ending.replyTokens,
      prompt_tokens_details: { cached_tokens: ending.cachedTokens },
    };
    await send({ choices: [], usage });
    await stream.writeSSE({ data: "[DONE]" });
  } catch (error) {
    await send({ error: { code: 500, message: messageOf(error), type: "server_error" } });
  }
}
