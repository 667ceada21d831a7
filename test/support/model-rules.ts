// What real providers answer 400 to, so that a request which would fail there fails here too.

export interface WireMessage {
  role: string;
  content: string;
  tool_calls?: { id: string; type: string; function: { name: string; arguments: string }; extra_content?: unknown }[];
  tool_call_id?: string;
  /** What the agent added to the end of a user's words. The scripted server takes it out of `content`. */
  notes?: string;
  [field: string]: unknown;
}

export interface RequestBody {
  model: string;
  messages: WireMessage[];
  tools?: { type: string; function: { name: string; description: string; parameters: Record<string, unknown> } }[];
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  [field: string]: unknown;
}

export const toolName = /^[a-zA-Z][\w-]{0,63}$/;
const refusedKeywords = ["anyOf", "oneOf", "allOf", "exclusiveMinimum", "exclusiveMaximum", "$ref", "$schema"];

/** Why a provider would refuse this request, if one would. */
export function refusal(body: RequestBody, raw: string): string | undefined {
  if (body.stream !== true) return "This model only supports stream mode.";
  return textRefusal(body, raw) ?? openAIRefusal(body) ?? toolsRefusal(body.tools) ?? messagesRefusal(body.messages);
}

export function textRefusal(body: RequestBody, raw: string) {
  if (/\\ud[89a-f]/i.test(raw) && hasLoneSurrogate(body)) return "The body holds a lone surrogate.";
}

/** The first field of `value` that is not among the space-separated `known`. */
export function unknownField(value: object, known: string) {
  return Object.keys(value).find((field) => !known.split(" ").includes(field));
}

/** What GPT-5 and later refuse on Chat Completions. */
function openAIRefusal({ model, tools, max_tokens, temperature, reasoning_effort }: RequestBody) {
  if (!/^gpt-[5-9]/.test(model)) return;
  if (max_tokens) return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
  const reasons = (reasoning_effort ?? (/^gpt-5\.[1-4]/.test(model) ? "none" : "medium")) !== "none";
  if (reasons && temperature !== undefined) return "Unsupported value: 'temperature' supports only the default.";
  if (reasons && tools && /^gpt-(5\.6|6)/.test(model)) {
    return `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`;
  }
}

function toolsRefusal(tools: RequestBody["tools"]) {
  if (tools?.length === 0) return "[] is too short - 'tools'";
  const names = new Set<string>();
  for (const { function: tool } of tools ?? []) {
    if (!toolName.test(tool.name)) return `Invalid tool name: ${tool.name}`;
    if (names.has(tool.name)) return `Tool names must be unique: ${tool.name}`;
    names.add(tool.name);
    if (tool.parameters?.type !== "object") return `The parameters of ${tool.name} must be of type "object".`;
    const keyword = refusedKeyword(tool.parameters);
    if (keyword) return `The schema of ${tool.name} uses ${keyword}, which is not supported.`;
  }
}

function refusedKeyword(schema: unknown): string | undefined {
  if (typeof schema !== "object" || schema === null) return;
  const { properties = {}, items, additionalProperties } = schema as Record<string, object>;
  const children = [...Object.values(properties), items, additionalProperties];
  return refusedKeywords.find((keyword) => keyword in schema) ?? children.map(refusedKeyword).find(Boolean);
}

function messagesRefusal(messages: WireMessage[]) {
  if (!messages.some(({ role }) => role === "user")) return "No user query found in messages.";
  const used = new Set<string>();
  const open = new Set<string>();
  for (const [index, message] of messages.entries()) {
    if (message.role === "system" && index > 0) return "System message must be at the beginning.";
    if (message.role === "tool") {
      if (!open.delete(message.tool_call_id ?? "")) return `Tool message ${index} answers no preceding call.`;
      if (typeof message.content !== "string") return `Tool message ${index} must be text.`;
      continue;
    }
    if (open.size > 0) break;
    if (!message.content?.length && !message.tool_calls) return `Message ${index} (${message.role}) must not be empty.`;
    if (message.tool_calls?.length === 0) return `Message ${index} has an empty array of tool_calls.`;
    for (const call of message.tool_calls ?? []) {
      if (!call.id || used.has(call.id)) return `Missing or duplicate tool call id: ${call.id}`;
      if (call.id.length > 40) return `Tool call id is longer than 40 characters: ${call.id}`;
      if (!toolName.test(call.function.name)) return `Invalid name in tool call: ${call.function.name}`;
      if (!isJsonObject(call.function.arguments)) return 'The "function.arguments" parameter must be a JSON object.';
      used.add(call.id);
      open.add(call.id);
    }
  }
  if (open.size > 0) return `These tool calls have no result: ${[...open].join(", ")}`;
}

export function isJsonObject(text: string) {
  try {
    return Object.prototype.toString.call(JSON.parse(text)) === "[object Object]";
  } catch {
    return false;
  }
}

function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === "string") return !value.isWellFormed();
  return typeof value === "object" && value !== null && Object.values(value).some(hasLoneSurrogate);
}
