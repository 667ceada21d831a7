// Writes a real GGUF file of a Llama with one small layer and seeded random weights. It can only babble, but a grammar
// makes it say whatever a test needs.
const WIDTH = 32;
const [UINT32, INT32, FLOAT32, STRING, ARRAY] = [4, 5, 6, 8, 9];
const [NORMAL, UNKNOWN, CONTROL, USER_DEFINED, BYTE] = [1, 2, 3, 4, 6];

const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const f32 = (value: number) => Buffer.from(Float32Array.of(value).buffer);
const text = (value: string) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const ENCODE = { [UINT32]: u32, [INT32]: u32, [FLOAT32]: f32, [STRING]: text };
const one = (type: number, value) => [u32(type), ENCODE[type](value)];
const list = (type: number, values) => [u32(ARRAY), u32(type), u64(values.length), ...values.map(ENCODE[type])];

const BYTES = Array.from({ length: 256 }, (_, byte) => byte);
const SHARED = [
  ["<|im_start|>", CONTROL],
  ["<|im_end|>", CONTROL],
  // Vocabularies have such tags as either kind.
  ["<tool_call>", CONTROL],
  ["</tool_call>", USER_DEFINED],
];

/** The two kinds of vocabulary: Qwen's and Llama 3's, and SentencePiece. Each has a token for " ." and for every byte. */
function vocabulary(kind: "gpt2" | "llama") {
  if (kind === "llama") {
    const bytes = BYTES.map((byte) => [`<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`, BYTE]);
    return [...SHARED, ["<unk>", UNKNOWN], ...bytes, ["▁", NORMAL], ["▁.", NORMAL]];
  }
  let next = 0x100;
  const printable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return [
    ...SHARED,
    ...BYTES.map((byte) => [String.fromCharCode(printable(byte) ? byte : next++), NORMAL]),
    ["Ġ.", NORMAL],
  ];
}

export function tinyModel(template?: string, kind: "gpt2" | "llama" = "gpt2"): Buffer {
  const tokens = vocabulary(kind);
  const metadata = Object.entries({
    "general.architecture": one(STRING, "llama"),
    "llama.context_length": one(UINT32, 65_536),
    "llama.embedding_length": one(UINT32, WIDTH),
    "llama.feed_forward_length": one(UINT32, WIDTH),
    "llama.block_count": one(UINT32, 1),
    "llama.attention.head_count": one(UINT32, 1),
    "llama.attention.layer_norm_rms_epsilon": one(FLOAT32, 1e-5),
    "tokenizer.ggml.model": one(STRING, kind),
    "tokenizer.ggml.tokens": list(
      STRING,
      tokens.map(([name]) => name),
    ),
    "tokenizer.ggml.token_type": list(
      INT32,
      tokens.map(([, type]) => type),
    ),
    "tokenizer.ggml.bos_token_id": one(UINT32, 0),
    "tokenizer.ggml.eos_token_id": one(UINT32, 1),
    ...(kind === "gpt2" && {
      "tokenizer.ggml.pre": one(STRING, "smaug-bpe"),
      "tokenizer.ggml.merges": list(STRING, ["Ġ ."]),
    }),
    ...(template && { "tokenizer.chat_template": one(STRING, template) }),
  });
  const squares = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  const tensors: [string, number[]][] = [
    ["token_embd", [WIDTH, tokens.length]],
    ["output", [WIDTH, tokens.length]],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, [WIDTH]]),
    ...squares.map((name) => [`blk.0.${name}`, [WIDTH, WIDTH]]),
  ];

  const parts = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, value] of metadata) parts.push(text(key), ...value);
  let count = 0;
  for (const [name, shape] of tensors) {
    parts.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(4 * count));
    count += shape.reduce((a, b) => a * b);
  }
  const head = Buffer.concat(parts);
  let seed = 1;
  const weights = Float32Array.from({ length: count }, () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647 - 0.5;
  });
  return Buffer.concat([head, Buffer.alloc(-head.length & 31), Buffer.from(weights.buffer)]);
}
