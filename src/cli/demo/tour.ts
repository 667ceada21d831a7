import { join } from "node:path";
import { ToolMessage } from "@langchain/core/messages";
import { readText } from "../../config/text.js";
import { artifactOf } from "../../graph/conversation.js";
import type { RunResult } from "../../service/types.js";
import { showWaiting } from "../approval/show.js";
import { EXIT } from "../exit.js";
import { hint } from "../hint.js";
import { printable } from "../screen/printable.js";
import type { Session } from "../session.js";
import { showReport } from "../travel/report.js";
import { runTurn, type Start, watch } from "../turn.js";
import type { Scene } from "./scenes.js";
import { setStage } from "./stage.js";

const THREAD = "demo";

/** Plays the scenes in the terminal, and gives the exit code. */
export async function tour(session: Session, script: Scene[], workspace: string): Promise<number> {
  const { screen, say, service, flags } = session;
  const { bold, cyan, red, yellow } = screen.colors;
  screen.print(bold(say("Clawgraph demo", "Clawgraph 演示")));
  screen.print(
    say(
      `The model is scripted. The graph, tools and approvals are real.\nThey work in a temporary folder: ${workspace}`,
      `模型的回答是预先写好的脚本，流程、工具和批准都是真实的。\n操作在临时文件夹里进行：${workspace}`,
    ),
  );
  if (flags.yes) screen.print(yellow(say("--yes answers every request for you.", "--yes 会替你回答所有请求。")));

  let broken = false;
  for (const [index, scene] of script.entries()) {
    screen.gap();
    screen.print(bold(`${index + 1}/${script.length}  ${scene.title}`));
    const missing = await scene.missing?.();
    if (missing) {
      screen.print(yellow(say(`Skipped: ${missing} was not found.`, `已跳过：未找到 ${missing}。`)));
      continue;
    }
    setStage(scene, workspace);
    screen.print(`${bold(cyan(">"))} ${scene.request}`);
    const start: Start = (run) => service.threads.run(scene.request, { ...run, thread: THREAD });
    const { status, answer } = await (flags.yes ? unattended(session, start, scene) : runTurn(session, start));
    if (status === "failed") screen.print(red(printable(answer)));
    if (status !== "done") return EXIT[status];
    const { messages } = await service.threads.get(THREAD);
    broken ||= messages.some(
      (message) =>
        ToolMessage.isInstance(message) && message.status === "error" && artifactOf(message).decision !== "reject",
    );
    if (scene.undo && !(await takeBack(session, scene, workspace))) broken = true;
  }

  screen.gap();
  screen.print(
    say(`That's the tour. To use a real model: ${hint("setup")}`, `演示结束。接入真实模型：${hint("setup")}`),
  );
  // With nobody there to edit a call, an error means that something is broken.
  return flags.yes && broken ? EXIT.failed : EXIT.done;
}

/** Shows each request as a person would see it, and answers as the scene says. */
function unattended(session: Session, start: Start, { reject }: Scene): Promise<RunResult> {
  const { screen, say, service } = session;
  return session.cancellable(async (signal) => {
    let result = await watch(session, (run) => start({ ...run, signal }), false);
    while (result.status === "waiting") {
      showWaiting(screen, say, result.pending);
      screen.print(screen.colors.dim(`→ ${reject ? say("no", "拒绝") : say("yes", "批准")}`));
      const decisions = Object.fromEntries(
        result.pending.map(({ id }) => [id, reject ? "reject" : "approve"] as const),
      );
      result = await watch(session, (run) => service.threads.decide(THREAD, decisions, { ...run, signal }), false);
    }
    return result;
  });
}

/** Undoes the scene, shows its files as they are on disk, and tells whether they are as they were. */
async function takeBack({ service, screen, say }: Session, { files = {} }: Scene, workspace: string): Promise<boolean> {
  const { bold, cyan, dim } = screen.colors;
  screen.gap();
  screen.print(`${bold(cyan(">"))} /undo`);
  showReport(await service.threads.undo(THREAD), { screen, say, workspace });
  screen.print(say("On disk now:", "现在磁盘上的内容："));
  let same = true;
  for (const [name, before] of Object.entries(files)) {
    const text = await readText(join(workspace, name));
    screen.print(`  ${name}  ${dim(printable(text).trim())}`);
    same &&= text === before;
  }
  return same;
}
