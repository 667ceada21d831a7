// Strict modes of the scripted server: how each vendor streams a reply, and what it refuses.
// They follow vendors' documents and users' reports, not recordings of the live services.
import type { RequestBody, WireMessage } from "./model-rules.js";
import type { Reply, Script } from "./model-server.js";

export interface Turn {
  text?: string;
  calls?: [name: string, args: object][];
}

interface Vendor {
  /** `proof` is what the vendor wants back: its reasoning, or a signature. */
  emit(turn: Required<Turn>, proof: string, body: RequestBody): Reply;
  refuse(body: RequestBody, proofs: string[]): string | undefined;
  error?(message: string): object;
}

const usage = { prompt_tokens: 100, completion_tokens: 10 };
const callers = (messages: WireMessage[]) => messages.filter(({ tool_calls }) => tool_calls);
const extraOf = (message: WireMessage) =>
  message.tool_calls?.[0]?.extra_content as { google: { thought_signature: string } } | undefined;
const hasImage = ({ messages }: RequestBody) => messages.some(({ content }) => typeof content !== "string");

/** A call in two deltas; DashScope repeats the id and the name in the second, empty. */
function inPieces([name, args]: [string, object], index: number, id: string, later: { id?: "" } = {}) {
  const text = JSON.stringify(args);
  return [
    { tool_calls: [{ index, id, type: "function", function: { name, arguments: text.slice(0, 5) } }] },
    { tool_calls: [{ index, ...later, function: { name: later.id, arguments: text.slice(5) } }] },
  ];
}

function whole([name, args]: [string, object]) {
  return { type: "function", function: { name, arguments: JSON.stringify(args) } };
}

/** Its own reasoning must come back unchanged. A blank is taken for another model's replies. */
function lostReasoning(replies: WireMessage[], proofs: string[]) {
  return replies.some(({ reasoning_content }) => ![...proofs, " "].includes(reasoning_content as string));
}

export const vendors = {
  dashscope: {
    emit: ({ text, calls }, proof) => ({
      deltas: [
        { content: null, reasoning_content: proof },
        { content: text, reasoning_content: null },
        ...calls.flatMap((call, index) => inPieces(call, index, `call_${proof}_${index}`, { id: "" })),
      ],
      finish: calls.length > 0 ? "tool_calls" : "stop",
      usage: { ...usage, prompt_tokens_details: { cached_tokens: 64 } },
    }),
    refuse(body) {
      if (body.tool_choice && body.tool_choice !== "auto") return "tool_choice cannot be forced in thinking mode";
      if (hasImage(body) && !/vl/.test(body.model)) return "Unexpected item type in content.";
    },
  },
  deepseek: {
    emit: ({ text, calls }, proof) => ({
      deltas: [
        { role: "assistant", content: null, reasoning_content: "" },
        { content: null, reasoning_content: proof },
        { content: text, reasoning_content: null },
        ...calls.flatMap((call, index) => inPieces(call, index, `call_0${index}_${proof}`)),
      ],
      finish: calls.length > 0 ? "tool_calls" : "stop",
      usage: { ...usage, prompt_cache_hit_tokens: 64, prompt_cache_miss_tokens: 36 },
    }),
    refuse(body, proofs) {
      const replies = body.tools ? body.messages.filter(({ role }) => role === "assistant") : [];
      if (lostReasoning(replies, proofs)) return "The reasoning_content in the thinking mode must be passed back.";
    },
  },
  kimi: {
    // Its ids start again in every reply.
    emit: ({ text, calls }, proof) => ({
      deltas: [
        { role: "assistant", content: "" },
        { reasoning_content: proof },
        { content: text },
        ...calls.flatMap((call, index) => inPieces(call, index, `${call[0]}:${index}`)),
      ],
      finish: calls.length > 0 ? "tool_calls" : "stop",
      usage: { ...usage, cached_tokens: 64 },
      usageInChoice: true,
    }),
    refuse(body, proofs) {
      if ((body.temperature ?? 1) !== 1) return "invalid temperature: only 1 is allowed for this model";
      if (lostReasoning(callers(body.messages), proofs))
        return "reasoning_content is missing in assistant tool call message";
    },
  },
  gemini: {
    // Whole calls with no index, a signature on the first alone, and "stop" even after calls.
    emit: ({ text, calls }, proof) => ({
      deltas: [
        { role: "assistant", content: text },
        ...calls.map((call, index) => ({
          tool_calls: [
            { id: "", ...whole(call), ...(index === 0 && { extra_content: { google: { thought_signature: proof } } }) },
          ],
        })),
      ],
      finish: "stop",
    }),
    refuse({ messages, ...options }, proofs) {
      const known = ["model", "tools", "stream", "stream_options", "temperature", "max_tokens"];
      const unknown = Object.keys(options).find((name) => !known.includes(name));
      if (unknown) return `Invalid JSON payload received. Unknown name "${unknown}"`;
      for (const message of callers(messages)) {
        const signature = extraOf(message)?.google.thought_signature;
        if (!signature) return "Function call is missing a thought_signature in functionCall parts.";
        if (![...proofs, "skip_thought_signature_validator"].includes(signature)) return "Corrupted thought signature.";
      }
    },
    error: (message) => [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }],
  },
  ollama: {
    // Whole calls that all have index 0, and a prompt cut to the window without a word.
    emit: ({ text, calls }, proof, { messages, tools }) => ({
      deltas: [
        { role: "assistant", content: "", reasoning: proof },
        ...calls.map((call, index) => ({ tool_calls: [{ id: `call_${proof}${index}`, index: 0, ...whole(call) }] })),
        { role: "assistant", content: text },
      ],
      finish: calls.length > 0 ? "tool_calls" : "stop",
      usage: { ...usage, prompt_tokens: Math.min(4096, Math.ceil(JSON.stringify([messages, tools]).length / 4)) },
    }),
    refuse: ({ messages }) => (messages.some(({ content }) => content == null) ? "invalid message content" : undefined),
  },
} satisfies Record<string, Vendor>;

export type VendorName = keyof typeof vendors;

/** A script that plays `turns` as that vendor would. `proofs` gathers the reasoning or signatures that it gave out. */
export function strictly(name: VendorName, turns: Turn[], proofs: string[] = []): Script {
  const vendor: Vendor = vendors[name];
  return (body) => {
    const turn = turns[proofs.length];
    const message = vendor.refuse(body, proofs) ?? (turn ? undefined : "The script ran out.");
    if (message) return { status: 400, body: vendor.error?.(message) ?? { error: { message } } };
    const proof = `${name}-${proofs.length}`;
    proofs.push(proof);
    return vendor.emit({ text: "", calls: [], ...turn }, proof, body);
  };
}
