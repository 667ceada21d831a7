// What moves a thread forward: a message, a decision or a resume. The library and the queue both go through these.
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { type Decision, decisionSchema } from "../approval/decision.js";
import { UsageError } from "../base/errors.js";
import { absolutePath, outputFolder } from "../base/files.js";
import type { Say } from "../base/text.js";
import { sandboxRule } from "../config/rules.js";
import { newId, titleOf } from "../graph/conversation.js";
import { originOf } from "../graph/step.js";
import { IMAGES_PER_MESSAGE } from "../model/image-file.js";
import type { ThreadRow } from "../store/threads.js";
import { fitImage } from "../tools/documents/index.js";
import { type DriveOptions, drive } from "./drive.js";
import { hasNextStep } from "./position.js";
import { finishRewind } from "./rewind.js";
import type { Runner } from "./runner.js";
import { closeShownRequests } from "./shown-requests.js";
import type { PendingRequest, RunResult } from "./types.js";

/** In characters: more than any model's window holds. */
const MESSAGE_LIMIT = 8_000_000;

/** What a person typed, with paths of images. */
export interface TypedMessage {
  text: string;
  images?: string[];
  id?: string;
}

/** That, or ready-made messages, as LangGraph's clients send them. */
export type UserMessage = TypedMessage | { messages: BaseMessage[] };

/** A thread's id, and what to create it with if it is new. */
export type ThreadFields = Pick<ThreadRow, "id" | "workspace"> & Partial<ThreadRow>;

/** Checks a message and copies its images. Then it creates the thread, or marks it as just used. */
export async function acceptMessage(
  { store, say }: Runner,
  thread: ThreadFields,
  message: UserMessage,
): Promise<BaseMessage[]> {
  const folder = outputFolder(store.home, thread.id);
  const messages = "text" in message ? [await humanMessage(message, folder, say)] : message.messages;
  await store.threads.touch({ ...thread, title: titleOf(thread.title ? [new HumanMessage(thread.title)] : messages) });
  return messages;
}

/** Runs a turn on a thread that the caller has locked. Requests that were still waiting are rejected. */
export async function runTurn(
  runner: Runner,
  thread: string,
  messages: BaseMessage[],
  cancelled: AbortSignal,
  options: DriveOptions,
): Promise<RunResult> {
  await finishRewind(runner, thread, { ...options, signal: cancelled });
  const late = await steeringLeftOver(runner, thread);
  const unread = options.checkpoint ? [] : await runner.settle(thread, options);
  await closeShownRequests(runner, thread, "message");
  return drive(runner, thread, { messages: [...unread, ...late, ...messages] }, cancelled, options);
}

/** What was sent to a turn that stopped before reading it. It was written before the new message, and so goes first. */
async function steeringLeftOver(runner: Runner, thread: string): Promise<BaseMessage[]> {
  const { steering } = runner.store;
  if ((await steering.unread(thread, [])).length === 0 || !(await hasNextStep(runner.saver, thread))) return [];
  return steering.unread(thread, (await runner.position(thread)).messages);
}

export function decide(
  runner: Runner,
  thread: string,
  decisions: Record<string, unknown>,
  options: DriveOptions,
): Promise<RunResult> {
  const { store, rulebook, say } = runner.resources;
  return runner.exclusively(thread, async (cancelled) => {
    const { owner } = await runner.rowOf(thread);
    await finishRewind(runner, thread, { ...options, signal: cancelled });
    const { pending, offers } = await runner.position(thread);
    const given = Object.entries(decisions).map(([id, each]) => [id, checkDecision(id, each, pending, say)] as const);
    const checked = [...settledBySandbox(given, pending), ...given];
    for (const [id, decision] of checked) {
      if (decision.type !== "approve" && decision.type !== "sandbox") continue;
      const rules = decision.type === "sandbox" ? [sandboxRule(decision.use)] : (offers[id] ?? []);
      if (!decision.remember || rules.length === 0) continue;
      await rulebook.of(owner).allow(rules, decision.remember === "thread" ? thread : undefined);
    }
    // Whatever a decision says of its own origin is overwritten.
    const origin = originOf(options);
    await store.threads.decide(thread, Object.fromEntries(checked.map(([id, each]) => [id, { ...each, ...origin }])));
    await closeShownRequests(runner, thread);
    return drive(runner, thread, (await runner.position(thread)).resumeWith, cancelled, options);
  });
}

/** Goes on from the newest checkpoint, or branches off from `options.checkpoint`. */
export function resume(runner: Runner, thread: string, options: DriveOptions): Promise<RunResult> {
  return runner.exclusively(thread, async (cancelled) => {
    await runner.rowOf(thread);
    await finishRewind(runner, thread, { ...options, signal: cancelled });
    const input = options.checkpoint ? null : (await runner.position(thread)).resumeWith;
    return drive(runner, thread, input, cancelled, options);
  });
}

export function notWaiting(request: string, say: Say): string {
  const english = `Request ${request} is not waiting: it was answered already, or the thread has moved on.`;
  return say(english, `请求 ${request} 已不在等待中：它已被处理，或会话已经继续。`);
}

export function checkDecision(id: string, given: unknown, pending: PendingRequest[], say: Say): Decision {
  const request = pending.find((each) => each.id === id);
  if (!request) throw new UsageError(notWaiting(id, say));
  const decision = decisionSchema.safeParse(typeof given === "string" ? { type: given } : given);
  if (!decision.success)
    throw new UsageError(
      say(`The decision for ${id} is not approve, edit or reject.`, `对 ${id} 的决定只能是 approve、edit 或 reject。`),
    );
  if (decision.data.type === "sandbox" && !request.sandbox?.includes(decision.data.use)) {
    throw new UsageError(say(`Request ${id} does not offer that use of the sandbox.`, `请求 ${id} 不能这样使用沙箱。`));
  }
  return decision.data;
}

/** Switching the sandbox on also answers the other waiting requests that offered the same. */
function settledBySandbox(given: (readonly [string, Decision])[], pending: PendingRequest[]): typeof given {
  return pending.flatMap(({ id, sandbox = [] }) => {
    const [, decision] = given.find(([, each]) => each.type === "sandbox" && sandbox.includes(each.use)) ?? [];
    return decision ? [[id, decision] as const] : [];
  });
}

async function humanMessage(
  { text, images = [], id = newId("user") }: TypedMessage,
  imageFolder: string,
  say: Say,
): Promise<HumanMessage> {
  if (!text.trim()) throw new UsageError(say("The message is empty.", "消息是空的。"));
  if (text.length > MESSAGE_LIMIT) {
    const english = "The message is over 8 million characters. Save it as a file and name the file instead.";
    throw new UsageError(say(english, "消息超过了 800 万字符。请存成文件，再告诉我文件名。"));
  }
  const copies = await copyImages(images, imageFolder, say);
  return new HumanMessage({ id, content: text, additional_kwargs: copies.length > 0 ? { images: copies } : {} });
}

/** Copies images into `folder`, so that a thread outlives the originals. If one cannot be used, none is copied. */
export async function copyImages(paths: string[], folder: string, say: Say): Promise<string[]> {
  if (paths.length > IMAGES_PER_MESSAGE) {
    const english = `A message takes at most ${IMAGES_PER_MESSAGE} images.`;
    throw new UsageError(say(english, `一条消息最多附带 ${IMAGES_PER_MESSAGE} 张图片。`));
  }
  const copies = new Map<string, Buffer>();
  for (const path of paths.map((given) => absolutePath(given))) {
    const image = await fitImage(path, say);
    if ("fault" in image) {
      throw new UsageError(say(`Cannot attach ${path}: ${image.fault}.`, `无法附加 ${path}：${image.fault}。`));
    }
    copies.set(join(folder, randomBytes(4).toString("hex"), basename(path)), image.bytes);
  }
  for (const [copy, bytes] of copies) {
    await mkdir(join(copy, ".."), { recursive: true, mode: 0o700 });
    await writeFile(copy, bytes);
  }
  return [...copies.keys()];
}
