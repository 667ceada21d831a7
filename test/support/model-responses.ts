// A strict stand-in for OpenAI's Responses API. It follows the SDK's types and users' reports, not recordings.
import { isJsonObject, toolName, unknownField } from "./model-rules.js";
import { type Format, type FullReply, pieces } from "./model-server.js";

const fields = {
  body: "model input instructions tools stream store include reasoning temperature max_output_tokens",
  message: "type role content phase",
  reasoning: "type id summary content encrypted_content",
  function_call: "type call_id name arguments",
  function_call_output: "type call_id output",
};

/** Only the model that wrote reasoning can read it. */
const seal = (model: string, id: string) => `sealed:${model}:${id}`;
let items = 0;

export const responsesFormat: Format = { api: "responses", path: "/v1/responses", refusal, events };

function refusal(body) {
  const unknown = unknownField(body, fields.body);
  if (unknown) return `Unknown parameter: '${unknown}'.`;
  if (body.stream !== true) return "This stand-in only streams.";
  if (body.store !== false) return "This organization keeps no data: 'store' must be false.";
  if (/^gpt-4/.test(body.model) && (body.reasoning || body.include)) return "This model does not reason.";
  if (/^gpt-6/.test(body.model) && "temperature" in body) return "Unsupported parameter: 'temperature'.";
  for (const tool of body.tools ?? []) {
    if (tool.type !== "function" || !toolName.test(tool.name ?? "")) return "Missing parameter: 'tools[0].name'.";
    const optional = Object.keys(tool.parameters.properties ?? {}).length > (tool.parameters.required?.length ?? 0);
    if (tool.strict !== false && optional) return `Invalid schema for '${tool.name}': 'required' must hold every key.`;
  }
  return inputRefusal(body);
}

function inputRefusal({ model, input }) {
  const open = new Set<string>();
  for (const [index, item] of input.entries()) {
    const unknown = unknownField(item, fields[item.type] ?? "");
    if (unknown) return `Unknown parameter: 'input[${index}].${unknown}'.`;
    if (item.type === "reasoning") {
      const next = input[index + 1];
      if (!item.summary) return `Missing required parameter: 'input[${index}].summary'.`;
      if (!item.encrypted_content) return `Item with id '${item.id}' not found. Items are not persisted.`;
      if (item.encrypted_content !== seal(model, item.id)) return "The encrypted content could not be verified.";
      if (!next || next.role === "user") return `Item '${item.id}' was provided without its required following item.`;
    } else if (item.type === "function_call") {
      if (!toolName.test(item.name) || !isJsonObject(item.arguments)) return `Invalid 'input[${index}]'.`;
      open.add(item.call_id);
    } else if (item.type === "function_call_output") {
      if (!open.delete(item.call_id))
        return `No tool call found for function call output with call_id ${item.call_id}.`;
    } else if (typeof item.content !== "string") {
      const wrong = item.content.find((part) => typeof part[partFields[part.type]] !== "string");
      if (wrong) return `Invalid value: '${wrong.type}' in 'input[${index}].content'.`;
    }
  }
  if (open.size > 0) return `No tool output found for function call ${[...open][0]}.`;
}

const partFields = { input_text: "text", input_image: "image_url", input_file: "file_data" };

function* events({ text, reasoning, calls = [], finish, usage }: FullReply, body) {
  const output = [];
  function* item(start: object, end: object, type: string, deltas: string) {
    const output_index = output.push({ ...start, ...end }) - 1;
    yield { type: "response.output_item.added", output_index, item: start };
    for (const delta of pieces(deltas)) yield { type: `response.${type}.delta`, output_index, delta };
    yield { type: "response.output_item.done", output_index, item: output[output_index] };
  }

  yield { type: "response.created", response: { status: "in_progress", output: [] } };
  if (reasoning) {
    const id = `rs_${++items}`;
    const shown = body.reasoning?.summary ? reasoning : "";
    const end = {
      summary: shown ? [{ type: "summary_text", text: shown }] : [],
      encrypted_content: body.include?.includes("reasoning.encrypted_content") ? seal(body.model, id) : null,
    };
    yield* item({ type: "reasoning", id, summary: [] }, end, "reasoning_summary_text", shown);
  }
  if (text) {
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    const start = { type: "message", id: `msg_${++items}`, role: "assistant", phase, content: [] };
    yield* item(start, { status: "completed", content: [{ type: "output_text", text }] }, "output_text", text);
  }
  for (const [name, args] of calls) {
    const json = typeof args === "string" ? args : JSON.stringify(args);
    const start = { type: "function_call", id: `fc_${++items}`, call_id: `call_${items}`, name, arguments: "" };
    yield* item(start, { status: "completed", arguments: json }, "function_call_arguments", json);
  }
  yield {
    type: finish ? "response.incomplete" : "response.completed",
    response: {
      output,
      error: null,
      incomplete_details: finish ? { reason: finish } : null,
      usage: usage ?? { input_tokens: 100, input_tokens_details: { cached_tokens: 64 }, output_tokens: 10 },
    },
  };
}
