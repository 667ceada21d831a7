import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { END } from "@langchain/langgraph";
import { z } from "zod";
import { newId } from "../../graph/conversation.js";
import { IMAGES_PER_MESSAGE } from "../../service/graph.js";

// What clients may send. Unknown options are refused by name, and a message keeps only what a person could have typed.

export const fields = z.record(z.string(), z.unknown());

function isEmpty(value: unknown): boolean {
  return value instanceof Object ? Object.values(value).every(isEmpty) : !value;
}

/** Clients send these even when they are not used, so only a value that asks for something is refused. */
export function unsupported<Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  const nothing = z.unknown().refine(isEmpty, "not supported").optional();
  return Object.fromEntries(names.map((name) => [name, nothing])) as Record<Name, typeof nothing>;
}

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

/** LangChain's blocks, old and new, and OpenAI's and Anthropic's. */
const imageBlock = z.object({
  type: z.enum(["image", "image_url"]),
  data: z.string().optional(),
  base64: z.string().optional(),
  source: z.object({ data: z.string().optional() }).optional(),
  url: z.string().optional(),
  image_url: z.union([z.string(), z.object({ url: z.string() })]).optional(),
});

function base64Of({ data, base64, source, url, image_url = url }: z.infer<typeof imageBlock>): string | undefined {
  const address = typeof image_url === "object" ? image_url.url : (image_url ?? "");
  const [head] = /^data:[^,]{0,200};base64,/i.exec(address) ?? [];
  return data ?? base64 ?? source?.data ?? (head && address.slice(head.length));
}

const image = imageBlock.refine(base64Of, "an image's address is never fetched, so send its data in base64");

const header = { role: z.string().optional(), type: z.string().optional(), id: z.string().max(200).nullish() };

function hasRole(...roles: string[]): [(message: { role?: string; type?: string }) => boolean, string] {
  return [({ role, type }) => roles.includes(role ?? type ?? ""), `role must be ${roles.join(", ")}`];
}

/** A chat UI answers every open call with an invented success, to keep a plainer agent's conversation well-formed. */
function isInvented({ id, role, type }: Record<string, unknown>): boolean {
  return (role ?? type) === "tool" && typeof id === "string" && id.startsWith("do-not-render-");
}

function listOf<Message extends z.ZodType>(message: Message): z.ZodType<z.output<Message>[]> {
  const listed = (value: unknown): unknown[] =>
    [value]
      .flat()
      .map((each) => (typeof each === "string" ? { role: "user", content: each } : each))
      .filter((each) => !isInvented(Object(each)));
  return z.preprocess(listed, z.array(message).min(1).max(1000));
}

/** What a person sent to start a turn. */
export interface InputMessage {
  id: string;
  content: string | z.infer<typeof textBlock>[];
  images: Buffer[];
}

const inputMessage = z
  .object({
    ...header,
    content: z.union([z.string(), z.array(z.discriminatedUnion("type", [textBlock, image]))], {
      error: "only text and images are supported",
    }),
  })
  .refine(...hasRole("user", "human"))
  .transform(({ id: given, content }): InputMessage => {
    const id = given || newId("message");
    if (typeof content === "string") return { id, content, images: [] };
    const texts = content.filter((block) => block.type === "text");
    const images = content.flatMap((block) =>
      block.type === "text" ? [] : Buffer.from(base64Of(block) ?? "", "base64"),
    );
    // Some providers refuse a message that has no words.
    return { id, content: images.length > 0 && !texts.some(({ text }) => text.trim()) ? "[Image]" : texts, images };
  })
  .refine(({ images }) => images.length <= IMAGES_PER_MESSAGE, `a message takes at most ${IMAGES_PER_MESSAGE} images`);

const stateMessage = z
  .object({
    ...header,
    content: z.union([z.string(), z.array(textBlock)], { error: "only text is supported" }),
    tool_call_id: z.string().optional(),
    tool_calls: z.array(z.object({ id: z.string(), name: z.string(), args: fields })).optional(),
  })
  .refine(...hasRole("user", "human", "assistant", "ai", "tool"))
  .transform(({ role, type, content, tool_calls, tool_call_id = "", ...given }): BaseMessage => {
    const id = given.id || newId("message");
    const kind = role ?? type;
    if (kind === "tool") return new ToolMessage({ id, content, tool_call_id });
    return kind === "ai" || kind === "assistant"
      ? new AIMessage({ id, content, tool_calls })
      : new HumanMessage({ id, content });
  });

export const checkpointSchema = z
  .object({ checkpoint_id: z.string().nullish(), ...unsupported("checkpoint_ns") })
  .transform(({ checkpoint_id }) => checkpoint_id ?? undefined)
  .nullish();

const streamMode = z.enum(
  ["values", "updates", "messages", "messages-tuple", "custom", "debug", "tasks", "checkpoints", "tools"],
  {
    error: ({ input }) => `${JSON.stringify(input)} is not supported`,
  },
);

export const runSchema = z.strictObject({
  assistant_id: z.literal("agent"),
  input: z.strictObject({ messages: listOf(inputMessage).optional(), context: fields.nullish() }).nullish(),
  command: z
    .strictObject({
      resume: z.unknown().optional(),
      goto: z
        .preprocess((nodes) => [nodes ?? []].flat(), z.array(z.literal(END, { error: `only ${END} is supported` })))
        .optional(),
      ...unsupported("update"),
    })
    .nullish(),
  checkpoint: checkpointSchema,
  checkpoint_id: z.string().nullish(),
  config: z
    .strictObject({
      configurable: z.strictObject({ thread_id: z.string().optional(), checkpoint_id: z.string().nullish() }).nullish(),
      recursion_limit: z.number().int().min(1).nullish(),
      tags: z.array(z.string()).nullish(),
    })
    .nullish(),
  context: fields.nullish(),
  /** Labels for tracing, as `tags` are. They change nothing and are not kept. */
  metadata: fields.nullish(),
  stream_mode: z.preprocess((modes) => [modes ?? "values"].flat(), z.array(streamMode)),
  stream_subgraphs: z.boolean().nullish(),
  /** Every stream can be joined again, and every resume is strict. */
  stream_resumable: z.boolean().nullish(),
  strict_resume: z.boolean().nullish(),
  multitask_strategy: z.enum(["enqueue", "reject", "interrupt", "rollback"]).nullish(),
  on_disconnect: z.enum(["continue", "cancel"]).nullish(),
  if_not_exists: z.enum(["reject", "create"]).nullish(),
  /** Every checkpoint is written before the next step, which keeps the promise of all three. */
  durability: z.enum(["sync", "async", "exit"]).nullish(),
  ...unsupported(
    "interrupt_before",
    "interrupt_after",
    "webhook",
    "feedback_keys",
    "after_seconds",
    "on_completion",
    "langsmith_tracer",
  ),
});

export type RunRequest = z.infer<typeof runSchema>;

export const updateSchema = z.strictObject({
  values: z.strictObject({ messages: listOf(stateMessage) }).nullish(),
  checkpoint: checkpointSchema,
  checkpoint_id: z.string().nullish(),
  as_node: z.enum(["__start__", "model", "tools"]).nullish(),
});
