// Runs a replay's messages through a real agent.
import { type AgentOptions, assembleAgent } from "../agent.js";
import type { Decision } from "../approval/decision.js";
import type { Settings } from "../config/settings.js";
import type { AgentEvent } from "../graph/events.js";
import type { Hook } from "../hooks/hook.js";
import { createModel } from "../model/ask.js";
import { modelNamed } from "../model/named.js";
import { type Agent, runnerOf } from "../runs/agent.js";
import type { PendingRequest } from "../runs/types.js";
import { LOCAL_TOOLS, type Replay } from "./file.js";
import { putFiles } from "./folder.js";
import type { Places } from "./places.js";
import { comparable, type Expected, Script, type Turn } from "./script.js";
import type { ReplayDifference, ReplayOptions } from "./types.js";

/** A replay's thread belongs to a named user, so its code runs in the sandbox, and what would leave it is marked. */
const THREAD = { id: "replay", owner: "replay", title: "" };

/** Returns the first difference in a call or a result. With a real model, only a failed turn is one. */
export async function play(
  replay: Replay,
  places: Places,
  options: ReplayOptions,
  settings: Settings,
): Promise<ReplayDifference | undefined> {
  const { model: given, tools = [], hooks = [], home } = options;
  const script = new Script(
    replay.steps,
    places,
    tools.map(({ name }) => name),
  );
  const model = given
    ? createModel(typeof given === "string" ? modelNamed(given, settings.env) : given, settings)
    : script.model;
  const offered = [...(given ? script.standIns() : [script.recordTool()]), ...tools];
  const [workspace = ""] = places.folders;
  const agentOptions: AgentOptions = {
    home,
    workspace,
    builtinTools: LOCAL_TOOLS,
    tools: offered,
    hooks: [onlyRuns([...LOCAL_TOOLS, ...offered.map(({ name }) => name)]), ...hooks],
    maxSteps: given ? settings.config.maxSteps : replay.steps.length + 2,
  };
  const agent = await assembleAgent(agentOptions, { model });
  try {
    await runnerOf(agent).store.threads.touch({ ...THREAD, workspace });
    for (const turn of script.turns) {
      script.begin(turn);
      const difference = await playTurn(agent, turn, places, options);
      if (difference) return places.withNames(difference);
      await putFiles(turn.undone, places);
    }
    return undefined;
  } finally {
    await agent.close().finally(() => model.close());
  }
}

/** The user's modules may bring tools that act on the world, which a stranger's file must not set off. */
function onlyRuns(names: string[]): Hook {
  return {
    name: "replay",
    aroundTool: ({ name }, next) =>
      names.includes(name) ? next() : { text: "A replay does not run this tool.", failed: true },
  };
}

async function playTurn(
  { threads }: Agent,
  turn: Turn,
  places: Places,
  options: ReplayOptions,
): Promise<ReplayDifference | undefined> {
  const { model, tools = [], approve, onEvent } = options;
  const open = new Map(model ? [] : turn.replies.flatMap(({ calls }) => calls).map((call) => [call.id, call]));
  const stop = new AbortController();
  const signal = AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]);
  let difference: ReplayDifference | undefined;

  function differ(
    kind: ReplayDifference["kind"],
    { step, name }: Pick<Expected, "step" | "name">,
    expected: string,
    actual: string,
  ): void {
    difference ??= { kind, step, subject: name, expected, actual };
    stop.abort();
  }

  async function decide(request: PendingRequest): Promise<Decision> {
    if (places.areLeftBy(request.args)) return { type: "reject", message: "A replay may not leave its folders." };
    const isOwn = tools.some(({ name }) => name === request.name) && !LOCAL_TOOLS.includes(request.name);
    if (!request.operatorOnly || isOwn || (await approve?.(request))) return { type: "approve" };
    return { type: "reject", message: "It cannot run wholly in the sandbox, and nobody approved it." };
  }

  function check(event: AgentEvent): void {
    onEvent?.(event);
    const call = event.type === "result" && open.get(event.callId);
    if (!call) return;
    open.delete(call.id);
    const [expected = "", actual = ""] = [call.result ?? event.text, event.text].map(comparable);
    if (event.ms === undefined && !event.ok) differ("call", call, expected, actual);
    else if (expected !== actual) differ("result", call, expected, actual);
    else if (event.ok === !!call.failed) differ("result", call, call.failed ? "It failed." : "It succeeded.", actual);
  }

  const watching = { signal, onEvent: check };
  let run = await threads.run(turn.message, { ...watching, thread: THREAD.id, folders: places.folders.slice(1) });
  while (run.status === "waiting" && !signal.aborted) {
    const decisions: Record<string, Decision> = {};
    for (const request of run.pending) decisions[request.id] = await decide(request);
    run = await threads.decide(THREAD.id, decisions, watching);
  }
  options.signal?.throwIfAborted();
  if (run.status === "failed") differ("call", { step: turn.step, name: "the model" }, "The turn ended.", run.answer);
  for (const missed of open.values()) differ("call", missed, "It ran.", "The turn ended before it.");
  return difference;
}
