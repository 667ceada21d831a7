// From a client's request to a queued run, whichever of LangGraph's two protocols it came by.
import { HumanMessage } from "@langchain/core/messages";
import type { StreamMode } from "@langchain/langgraph";
import { type Decision, readAnswer } from "../../approval/decision.js";
import type { SubmitOptions } from "../../service/runs.js";
import type { Run, ServerService } from "../../service/types.js";
import { refusal } from "../route.js";
import type { InputMessage, RunRequest } from "./schemas.js";

/** The graph's own modes behind those of the server. Our tools report through `custom`. */
const GRAPH_MODES: Record<string, StreamMode> = { "messages-tuple": "messages", tools: "custom" };

export async function submit(service: ServerService, thread: string, request: RunRequest): Promise<Run> {
  const { runs, threads, graph } = service;
  const { input, command, config, stream_mode: asked, multitask_strategy: strategy } = request;
  const resumes = command?.resume !== undefined;
  const ends = Boolean(command?.goto?.length);
  if (input?.messages && command) throw refusal(422, "Send input or command, not both.");
  if (command && resumes === ends) throw refusal(422, "Send either command.resume or command.goto.");
  if (request.if_not_exists === "create") await threads.open({ id: thread });
  else if (!(await threads.find(thread))) throw refusal(404, `There is no thread ${thread}.`);
  if (strategy === "rollback" && (await threads.isBusy(thread))) {
    throw refusal(422, "multitask_strategy: rollback is not supported");
  }

  const options: SubmitOptions = {
    via: "api",
    asked,
    modes: [...new Set(asked.map((mode) => GRAPH_MODES[mode] ?? (mode as StreamMode)))],
    subgraphs: request.stream_subgraphs ?? undefined,
    checkpoint: request.checkpoint ?? request.checkpoint_id ?? config?.configurable?.checkpoint_id ?? undefined,
    recursionLimit: config?.recursion_limit ?? undefined,
    whenBusy: strategy === "reject" || strategy === "interrupt" ? strategy : "enqueue",
    context: { ...input?.context, ...request.context },
  };
  if (resumes) return runs.decide(thread, await decisionsOf(service, thread, command?.resume), options);
  if (ends) {
    await graph.endTurn(thread);
    // The client expects a run. This one finds nothing left to do.
    return runs.resume(thread, { ...options, checkpoint: undefined });
  }
  if (!input?.messages) return runs.resume(thread, options);
  const messages: HumanMessage[] = [];
  for (const message of input.messages) messages.push(await withImages(service, thread, message));
  return runs.send(thread, { messages }, options);
}

async function withImages(
  { graph }: ServerService,
  thread: string,
  { images, ...fields }: InputMessage,
): Promise<HumanMessage> {
  if (images.length === 0) return new HumanMessage(fields);
  return new HumanMessage({ ...fields, additional_kwargs: { images: await graph.storeImages(thread, images) } });
}

/** An answer is tied to the requests that wait now, so that in a queue it cannot come to approve later ones. */
async function decisionsOf(
  { graph }: ServerService,
  thread: string,
  resume: unknown,
): Promise<Record<string, Decision>> {
  const { interrupts, pending } = await graph.interrupts(thread);
  const ids = Object.keys(interrupts);
  if (!isByInterrupt(resume) && ids.length > 1)
    throw refusal(422, "Several interrupts are waiting. Resume by interrupt id.");
  const decisions: Record<string, Decision> = {};
  for (const [id, given] of Object.entries(isByInterrupt(resume) ? resume : { [ids[0] ?? ""]: resume })) {
    const requests = Object.hasOwn(interrupts, id) ? (interrupts[id] ?? []) : [];
    if (!pending.some((request) => requests.includes(request.id))) throw refusal(409, "No such interrupt is waiting.");
    for (const [index, decision] of readAnswer(given, requests.length).entries()) {
      const request = requests[index] ?? "";
      decisions[request] = withTypesOf(pending.find((each) => each.id === request)?.args ?? {}, decision);
    }
  }
  return decisions;
}

export function isByInterrupt(resume: unknown): resume is Record<string, unknown> {
  const keys = resume instanceof Object ? Object.keys(resume) : [];
  return keys.length > 0 && keys.every((key) => /^[\da-f]{32}$/.test(key));
}

/** A chat UI edits every argument as text. A tool's schema may allow text too, so it cannot always tell what was meant. */
function withTypesOf(shown: Record<string, unknown>, decision: Decision): Decision {
  if (decision.type !== "edit") return decision;
  const { name, args } = decision.editedAction;
  const typed = Object.entries(args).map(([key, value]) => [key, asTypeOf(shown[key], value)]);
  return { ...decision, editedAction: { name, args: Object.fromEntries(typed) } };
}

function asTypeOf(shown: unknown, edited: unknown): unknown {
  if (typeof edited !== "string" || typeof shown === "string") return edited;
  // So many digits would be rounded.
  if (/\d{16}/.test(edited)) return edited;
  try {
    const parsed: unknown = JSON.parse(edited);
    return typeof parsed === typeof shown ? parsed : edited;
  } catch {
    return edited;
  }
}
