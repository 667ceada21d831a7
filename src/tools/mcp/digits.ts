import type { Fetch } from "../../model/fetch.js";
import { quoteBigNumbers } from "../../model/json.js";
import { addsTo } from "./structured.js";

/**
 * The client parses a message with `JSON.parse`, which rounds a 64-bit id. So a structured part that the text does not
 * repeat is added to it first, with such numbers as strings. The part stays, as it is checked against the tool's schema.
 */
export function keepDigits(json: string): string {
  const quoted = json.includes('"structuredContent"') ? quoteBigNumbers(json) : json;
  if (quoted === json) return json;
  try {
    const message = JSON.parse(json);
    const { content = [], structuredContent } = JSON.parse(quoted).result;
    if (!addsTo(content, structuredContent)) return json;
    message.result.content = [
      ...(message.result.content ?? []),
      { type: "text", text: JSON.stringify(structuredContent) },
    ];
    return JSON.stringify(message);
  } catch {
    // The client says what is wrong with it.
    return json;
  }
}

/** The same for a server that answers over HTTP, with JSON or with events. */
export function keepingDigits(fetch: Fetch): Fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    const { ok, body, status, headers } = response;
    const type = headers.get("content-type") ?? "";
    if (!ok || !body || !/json|event-stream/.test(type)) return response;
    const events = (): ReadableStream =>
      body.pipeThrough(new TextDecoderStream()).pipeThrough(eventLines()).pipeThrough(new TextEncoderStream());
    const kept = type.includes("json") ? keepDigits(await response.text()) : events();
    return Object.defineProperty(new Response(kept, { status, headers: [...headers] }), "url", { value: response.url });
  };
}

function eventLines(): TransformStream<string, string> {
  let open = "";
  return new TransformStream({
    transform(chunk, controller) {
      const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1;
      if (end > 0) {
        const lines = open + chunk.slice(0, end);
        controller.enqueue(lines.replace(/(?<=^data:)[^\r\n]+/gm, keepDigits));
        open = "";
      }
      open += chunk.slice(end);
    },
  });
}
