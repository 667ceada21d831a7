import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ToolMessage } from "@langchain/core/messages";
import { UsageError } from "../../base/errors.js";
import { readText } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { artifactOf } from "../../graph/conversation.js";
import type { RunResult } from "../../service/types.js";
import { showWaiting } from "../approval/show.js";
import { EXIT } from "../exit.js";
import { type Flags, hasTerminal } from "../flags.js";
import { hint } from "../hint.js";
import { printable } from "../screen/printable.js";
import { type Session, withSession } from "../session.js";
import { showReport } from "../travel/report.js";
import { type Start, showTurn, watch } from "../turn.js";
import { ScriptedModel } from "./model.js";
import { type Scene, scenes } from "./scenes.js";

const PACE_MS = 15;

export async function runDemo(flags: Flags & { web?: boolean; port?: number }, say: Say): Promise<void> {
  if (flags.web) return serveDemo(flags, say);
  if (!flags.yes && !hasTerminal()) {
    const unattended = hint("demo", "--yes");
    throw new UsageError(
      say(
        `The demo asks for approvals, which needs a terminal. To run it unattended: ${unattended}`,
        `演示会请你批准操作，因此需要终端。无人值守运行：${unattended}`,
      ),
    );
  }
  const folders = temporaryFolders();
  const script = scenes(say);
  const model = new ScriptedModel(script, say, hasTerminal() ? PACE_MS : 0);
  // It asks even under --yes, where the tour answers, so that both answers are shown.
  const options = { ...folders, model, approval: "ask" } as const;
  process.exitCode = await withSession(flags, (session) => tour(session, script, folders.workspace), options);
}

/** On the page the person picks the scenes, in any order, so the files of all are there from the start. */
async function serveDemo({ port = 0, yes }: Flags & { port?: number }, say: Say): Promise<void> {
  const folders = temporaryFolders();
  const playable: Scene[] = [];
  for (const scene of scenes(say)) {
    const missing = await scene.missing?.();
    if (missing)
      console.error(say(`A scene is left out: ${missing} was not found.`, `未找到 ${missing}，已略去一个场景。`));
    else playable.push(scene.undo ? withUndoHint(scene, say) : scene);
  }
  for (const scene of playable) writeFilesOf(scene, folders.workspace);
  const model = new ScriptedModel(playable, say, PACE_MS);
  const demo = playable.map(({ request }) => request);
  const { serveUntilStopped } = await import("../commands/serve.js");
  await serveUntilStopped({ port, demo }, { ...folders, model, approval: yes ? "auto" : "ask" }, say);
}

/** The tour undoes this scene itself. On the page that is left to the person, who has to be told where. */
function withUndoHint(scene: Scene, say: Say): Scene {
  const where = say(
    "To get them back, open **Timeline**, choose the last “A turn begins” and rewind.",
    "想找回来，请打开**时间线**，选择最后一个“新一轮开始”，然后回退。",
  );
  return { ...scene, answer: (result) => `${scene.answer(result)}\n\n${where}` };
}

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
    writeFilesOf(scene, workspace);
    screen.print(`${bold(cyan(">"))} ${scene.request}`);
    const start: Start = (run) => service.threads.run(scene.request, run);
    const { status, answer } = await (flags.yes ? unattended(session, start, scene) : showTurn(session, THREAD, start));
    if (status === "failed") screen.print(red(printable(answer)));
    if (status !== "done") return EXIT[status];
    const { messages } = await service.threads.get(THREAD);
    broken ||= messages.some(
      (message) =>
        ToolMessage.isInstance(message) && message.status === "error" && artifactOf(message).decision !== "reject",
    );
    if (scene.undo && !(await undoScene(session, scene, workspace))) broken = true;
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
    let result = await watch(session, (run) => start({ ...run, thread: THREAD, signal }), false);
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
async function undoScene(
  { service, screen, say }: Session,
  { files = {} }: Scene,
  workspace: string,
): Promise<boolean> {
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

/** A home, a workspace and a folder of skills that last as long as this process. */
function temporaryFolders(): { home: string; workspace: string } {
  const root = mkdtempSync(join(tmpdir(), "clawgraph-demo-"));
  process.once("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const workspace = join(root, "workspace");
  mkdirSync(workspace);
  process.env.CLAWGRAPH_SKILLS = join(root, "skills");
  return { home: join(root, "home"), workspace };
}

function writeFilesOf({ files = {} }: Scene, workspace: string): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), text);
  }
}
