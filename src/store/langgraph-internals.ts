import type { RunnableConfig } from "@langchain/core/runnables";
import { type BaseCheckpointSaver, type Checkpoint, getConfig, START } from "@langchain/langgraph";

// All that we assume of LangGraph beyond its documented API. test/graph/langgraph-internals.test.ts checks each
// assumption, and package.json allows only the minor version that it has passed on.

// A checkpoint namespace is empty for the root graph. Inside a node it is a path of `node:taskId` parts, joined by `|`,
// whose last part is that node's own.
const SEPARATOR = "|";

/** Addresses the checkpoints of a thread's root graph, or one of them. */
export function rootConfig(thread: string, checkpoint?: string): RunnableConfig {
  return { configurable: { thread_id: thread, checkpoint_ns: "", checkpoint_id: checkpoint } };
}

/** Whether a config that a checkpointer was given is the root graph's. */
export function isRootGraph(config: RunnableConfig): boolean {
  return !config.configurable?.checkpoint_ns;
}

/** A name without the characters that divide a namespace, which LangGraph refuses in a node's name. */
export function asNodeName(name: string): string {
  return name.replace(/[:|]/g, "-");
}

/** The namespace of the running node, or null if it belongs to the root graph. */
export function subgraphNamespace(): string | null {
  const namespace = currentNamespace();
  return namespace.includes(SEPARATOR) ? namespace : null;
}

/** The tasks and tool calls that the running node is nested in, outermost first. */
export function ancestors(): { part: string; id: string }[] {
  const parts = currentNamespace().split(SEPARATOR).slice(0, -1);
  return parts.map((part) => ({ part, id: part.slice(part.lastIndexOf(":") + 1) }));
}

/** An SQL `LIKE` pattern for the namespaces that are nested in a task or a tool call. */
export function nestedInPattern(id: string): string {
  return `%:${id}${SEPARATOR}%`;
}

/**
 * The `configurable` with which a tool call runs a subgraph. LangGraph numbers a task's subgraphs in the order they
 * start, which may differ on resume. One that is named after its call is never resumed with a sibling's checkpoints.
 */
export function subgraphOfCall(tool: string, callId: string): Record<string, unknown> {
  return {
    checkpoint_ns: `${currentNamespace()}${SEPARATOR}${tool}:${callId}`,
    __pregel_scratchpad: { ...getConfig().configurable?.__pregel_scratchpad, subgraphCounter: 0 },
  };
}

/** From a node of a subgraph: the root graph's checkpoint that the subgraph was started from. */
export async function rootCheckpoint(): Promise<Checkpoint | undefined> {
  const { thread_id, checkpoint_map, __pregel_checkpointer } = getConfig().configurable ?? {};
  const saver: BaseCheckpointSaver | undefined = __pregel_checkpointer;
  return saver?.get(rootConfig(thread_id, checkpoint_map?.[""]));
}

/** Whether a node is due to run after this checkpoint. Unlike `getState`, this needs none of the messages. */
export function hasDueNode({ channel_values }: Checkpoint): boolean {
  return Object.keys(channel_values).some((channel) => channel.startsWith("branch:") || isInputChannel(channel));
}

/** A graph's input, such as `{ messages: [...] }`, is one value in a channel of its own until the first step. */
export function isInputChannel(channel: string): boolean {
  return channel === START;
}

/** The input that a checkpoint holds, if no step has read it yet. */
export function unreadInput<Input>(checkpoint: Checkpoint | undefined): Input | undefined {
  return checkpoint?.channel_values[START] as Input | undefined;
}

/** A copy of a checkpoint without its unread input. */
export function withoutInput(checkpoint: Checkpoint): Checkpoint {
  const { [START]: _input, ...channel_values } = checkpoint.channel_values;
  const { [START]: _version, ...channel_versions } = checkpoint.channel_versions;
  return { ...checkpoint, channel_values, channel_versions };
}

function currentNamespace(): string {
  return String(getConfig().configurable?.checkpoint_ns ?? "");
}
