// A strict stand-in for Anthropic's Messages API. It follows the SDK's types and users' reports, not recordings.
import { createHash } from "node:crypto";
import { toolName, unknownField } from "./model-rules.js";
import { type Format, type FullReply, pieces } from "./model-server.js";

const fields = {
  body: "model max_tokens messages system tools stream thinking output_config",
  tool: "name description input_schema eager_input_streaming",
  text: "type text cache_control",
  image: "type source cache_control",
  document: "type source cache_control",
  thinking: "type thinking signature",
  redacted_thinking: "type data",
  tool_use: "type id name input",
  tool_result: "type tool_use_id content is_error cache_control",
};

const hash = (...values: unknown[]) =>
  createHash("sha256")
    .update(JSON.stringify(values, (key, value) => (key === "cache_control" ? undefined : value)))
    .digest("hex")
    .slice(0, 12);

/** A signature covers the model and the thinking, and then everything ahead of the reply at `index`. */
const sign = ({ model, system, tools, messages }, index: number, thinking = "") =>
  `signed:${hash(model, thinking)}:${hash(system, tools, messages.slice(0, index))}`;

export const anthropicFormat: Format = { api: "anthropic", path: "/v1/messages", refusal, events };

function refusal(body, headers) {
  const version = headers["anthropic-version"];
  if (version !== "2023-06-01" && version !== "2026-10-21") return "anthropic-version: header is required";
  const unknown =
    unknownField(body, version === "2023-06-01" ? `${fields.body} temperature` : fields.body) ??
    body.tools?.map((tool) => unknownField(tool, fields.tool)).find(Boolean);
  if (unknown) return `${unknown}: Extra inputs are not permitted`;
  if (!body.max_tokens) return "max_tokens: Field required";
  if (body.stream !== true) return "This stand-in only streams.";
  if (body.tools?.some((tool) => tool.input_schema?.type !== "object")) return "tools.0.input_schema: Field required";
  if (body.thinking?.type === "adaptive" && /4-5/.test(body.model)) return "This model has no adaptive thinking.";
  if (body.thinking?.block_binding && !headers["anthropic-beta"]?.includes("thinking-binding-controls-2026-08-01")) {
    return "thinking.block_binding: Extra inputs are not permitted";
  }
  if (JSON.stringify(body).split('"cache_control":').length > 5) return "At most 4 blocks may have cache_control.";
  if (body.messages[0].role !== "user") return 'messages: first message must use the "user" role';
  if (body.messages.at(-1).role !== "user") return "This model does not support assistant message prefill.";
  return body.messages.map((_, index) => messageRefusal(body, index)).find(Boolean);
}

function messageRefusal(body, index: number) {
  const { role, content } = body.messages[index];
  if (!["user", "assistant"].includes(role) || content.length === 0) return `messages.${index}: is not valid`;
  if (/thinking/.test(content.at(-1).type)) return "The final block in an assistant message cannot be `thinking`.";
  const asked = body.messages[index - 1]?.content.flatMap(({ type, id }) => (type === "tool_use" ? id : [])) ?? [];
  const leading = content.slice(0, asked.length).map(({ tool_use_id }) => tool_use_id);
  const results = content.filter(({ type }) => type === "tool_result");
  if (results.length !== asked.length || asked.some((id) => !leading.includes(id))) {
    return `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
  }
  const fault = content.map((block) => blockRefusal(body, index, block)).find(Boolean);
  return fault && `messages.${index}.content: ${fault}`;
}

function blockRefusal(body, index: number, block) {
  const unknown = unknownField(block, fields[block.type] ?? "");
  if (unknown) return `${unknown}: Extra inputs are not permitted`;
  if (block.type === "text" && !block.text.trim()) return "text content blocks must contain non-whitespace text";
  if (block.type === "tool_use" && !(/^[\w-]+$/.test(block.id) && toolName.test(block.name))) return "bad id or name";
  if (block.source?.type === "base64" && !/^[\w+/]+=*$/.test(block.source.data)) return "invalid base64 data";
  if (!/thinking/.test(block.type)) return;
  const [, own, prefix] = (block.signature ?? block.data).split(":");
  const [, wantedOwn, wantedPrefix] = sign(body, index, block.thinking).split(":");
  if (own !== wantedOwn) return "Invalid `signature` in `thinking` block";
  if (prefix !== wantedPrefix && body.thinking?.block_binding?.prefix_mismatch_behavior !== "drop_block") {
    return 'Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';
  }
}

function* events({ text, reasoning, calls = [], finish, usage }: FullReply, body) {
  let index = 0;
  function* block(content_block: object, deltas: object[] = []) {
    yield { type: "content_block_start", index, content_block };
    for (const delta of deltas) yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index: index++ };
  }

  // Nothing is cached unless the request asks for it.
  const counts = JSON.stringify(body.messages).includes('"cache_control":')
    ? { input_tokens: 6, cache_creation_input_tokens: 30, cache_read_input_tokens: 64 }
    : { input_tokens: 100 };
  yield { type: "message_start", message: { role: "assistant", content: [], usage: { ...counts, output_tokens: 1 } } };
  yield { type: "ping" };
  if (reasoning && body.thinking) {
    const shown = body.thinking.display === "summarized" ? reasoning : "";
    yield* block({ type: "thinking", thinking: "", signature: "" }, [
      ...pieces(shown).map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: sign(body, body.messages.length, shown) },
    ]);
  }
  if (text) {
    const deltas = pieces(text).map((piece) => ({ type: "text_delta", text: piece }));
    yield* block({ type: "text", text: "" }, deltas);
  }
  if (reasoning && body.thinking && calls.length > 0) {
    yield* block({ type: "redacted_thinking", data: sign(body, body.messages.length) });
  }
  for (const [name, args] of calls) {
    const json = ["", ...pieces(typeof args === "string" ? args : JSON.stringify(args))];
    const deltas = json.map((partial_json) => ({ type: "input_json_delta", partial_json }));
    yield* block({ type: "tool_use", id: `toolu_${index}`, name, input: {} }, deltas);
  }
  const stop_reason = finish ?? (calls.length > 0 ? "tool_use" : "end_turn");
  yield { type: "message_delta", delta: { stop_reason }, usage: usage ?? { input_tokens: null, output_tokens: 10 } };
  yield { type: "message_stop" };
}
