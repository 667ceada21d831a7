import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import type { Decision } from "../../approval/decision.js";
import { describeMode, describeOffer } from "../../approval/modes.js";
import { readText } from "../../base/files.js";
import { type Say, visible } from "../../base/text.js";
import { sandboxRule } from "../../config/rules.js";
import { childEnvironment } from "../../platform/environment.js";
import { editorCommand } from "../../platform/terminal.js";
import type { PendingRequest } from "../../service/types.js";
import { explain } from "../exit.js";
import { hint } from "../hint.js";
import { type Keyboard, menuOf, NO, readChoice, type Sentences, YES } from "../input/keyboard.js";
import { readLine } from "../input/line.js";
import { wrap } from "../screen/screen.js";
import type { Session } from "../session.js";
import { showRequest } from "./show.js";

interface AskOptions extends Pick<Sentences, "submit"> {
  signal: AbortSignal;
}

/**
 * Asks about each request in turn. It is undefined if the person leaves one unanswered or types a message, and then
 * none is decided.
 */
export async function askAbout(
  pending: PendingRequest[],
  offers: Record<string, string[]>,
  session: Session,
  options: AskOptions,
): Promise<Record<string, Decision> | undefined> {
  const decisions: Record<string, Decision> = {};
  for (const [index, request] of pending.entries()) {
    const position = pending.length > 1 ? ` (${index + 1}/${pending.length})` : "";
    const title = session.say("Approval needed: ", "需要批准：") + request.name + position;
    const rules = offers[request.id] ?? [];
    const offered = rules.map(
      (rule) =>
        session.say("Rule that 5 or 6 would add: ", "选 5 或 6 将添加规则：") + visible(rule).replaceAll("\n", "\\n"),
    );
    showRequest(session.screen, title, [request.description, ...offered].join("\n"));
    const decision = await askOne(request, rules.length > 0, session, options);
    if (!decision) return undefined;
    decisions[request.id] = decision;
    // It may settle the others too. Those that it does not are asked next.
    if (decision.type === "sandbox") break;
  }
  return decisions;
}

async function askOne(
  request: PendingRequest,
  offersRule: boolean,
  session: Session,
  { signal, submit }: AskOptions,
): Promise<Decision | undefined> {
  const { screen, keyboard, say } = session;
  const { dim, red } = screen.colors;
  const once = [
    { action: "approve", keys: [...YES, "同意", "批准"], label: say("yes", "批准") },
    { action: "reject", keys: [...NO, "拒绝"], label: say("no", "拒绝") },
    { action: "edit", keys: ["3", "e", "改", "修改"], label: say("edit", "修改") },
    { action: "explain", keys: ["4", "m"], label: say("no, with a message", "拒绝并留言") },
  ] as const;
  const lasting = [
    { action: "thread", keys: ["5", "t"], label: say("allow for this thread", "本会话内允许") },
    { action: "always", keys: ["6", "a"], label: say("always allow", "始终允许") },
  ] as const;
  const note = say(
    "Enter sends this instead of answering · Ctrl-U clears it, so that keys count",
    "回车：发送这条消息并跳过请求 · Ctrl-U：清空后可用按键回答",
  );
  let approval: Decision = { type: "approve" };
  let { args } = request;

  while (true) {
    // The rule was worked out for the call as it came, and not for an edited one.
    const rows = offersRule && approval.type === "approve" ? [once, lasting] : [once];
    const offers = approval.type === "approve" ? sandboxOffers(request, say) : [];
    const menu = [
      ...rows.map((row) => menuOf(row, screen)),
      ...offers.map(({ title, choices }) => `${wrap(title, screen.width)}\n  ${menuOf(choices, screen)}`),
    ].join("\n");
    const choices = [...rows.flat(), ...offers.flatMap(({ choices }) => choices)];
    const choice = await readChoice(keyboard, choices, () => screen.print(menu), signal, { note, submit });
    if (!choice) return undefined;
    if (choice.action === "sandbox") {
      screen.print(dim(`→ ${choice.outcome}`));
      return choice.decision;
    }
    screen.print(dim(`→ ${choice.label}`));
    if (choice.action === "approve") return approval;
    if (choice.action === "thread" || choice.action === "always") return { type: "approve", remember: choice.action };
    if (choice.action === "reject") return { type: "reject" };
    if (choice.action === "explain") {
      const message = await readLine(keyboard, { prompt: say("Message: ", "留言："), signal });
      if (message !== undefined) return { type: "reject", message: message.trim() || undefined };
      continue;
    }
    try {
      const edit = await editArgs(args, session, signal);
      if (!edit) continue;
      args = edit.args;
      approval = { type: "edit", editedAction: { name: request.name, args } };
      showRequest(screen, say("Changed to:", "已改为："), visible(edit.text).replace(/^/gm, "│ "));
    } catch (error) {
      screen.print(red(say("Nothing was changed: ", "未作修改：") + explain(error, say)));
    }
  }
}

/** The keys for this thread and for always. No request offers both of the last two. */
const SANDBOX_KEYS = {
  all: { thread: ["7", "s"], always: ["8", "w"] },
  python: { thread: ["9", "p"], always: ["0", "k"] },
  "read-only": { thread: ["9", "l"], always: ["0", "k"] },
};

interface SandboxChoice {
  action: "sandbox";
  keys: string[];
  label: string;
  /** What is printed once it is chosen. */
  outcome: string;
  decision: Decision;
}

function sandboxOffers({ sandbox = [] }: PendingRequest, say: Say): { title: string; choices: SandboxChoice[] }[] {
  const labels = { thread: say("for this thread", "本会话"), always: say("always", "始终") };
  return sandbox
    .filter((use) => use !== "python" || !sandbox.includes("read-only"))
    .map((use) => ({
      title: describeOffer(use, say),
      choices: (["thread", "always"] as const).map((remember) => {
        const mode = describeMode({ auto: false, sandbox: [use] }, say);
        const back = hint("rules", "remove", sandboxRule(use));
        const outcome =
          remember === "thread"
            ? say(`This thread's mode: ${mode}`, `本会话的模式：${mode}`)
            : say(`The mode from now on: ${mode}\n  To take it back: ${back}`, `今后的模式：${mode}\n  取消：${back}`);
        const decision = { type: "sandbox", use, remember } as const;
        return { action: "sandbox", keys: SANDBOX_KEYS[use][remember], label: labels[remember], outcome, decision };
      }),
    }));
}

type Args = Record<string, unknown>;

/** Arguments that are edited as plain text, with the file that an editor gets. Any other call is edited as JSON. */
const TEXT_ARGUMENTS = { command: "command.sh", code: "code.py", content: "content.txt" };

/** Lets the person change a call. It gives the new arguments and the text that they wrote, or undefined for no change. */
async function editArgs(
  args: Args,
  { keyboard, say }: Session,
  signal: AbortSignal,
): Promise<{ args: Args; text: string } | undefined> {
  for (const [name, file] of Object.entries(TEXT_ARGUMENTS)) {
    const before = args[name];
    if (typeof before !== "string") continue;
    const inPlace = name === "command" && !/[\n\t]/.test(before) && visible(before) === before;
    const text = inPlace
      ? await readLine(keyboard, { prompt: "$ ", initial: before, signal })
      : await editInEditor(keyboard, before, file);
    return text?.trim() && text !== before ? { args: { ...args, [name]: text }, text } : undefined;
  }
  const before = JSON.stringify(args, null, 2);
  const text = await editInEditor(keyboard, before, "arguments.json");
  if (text === before) return undefined;
  const edited = z.record(z.string(), z.unknown()).safeParse(JSON.parse(text)).data;
  if (!edited) throw new Error(say("the arguments must be a JSON object.", "参数必须是一个 JSON 对象。"));
  return { args: edited, text };
}

/** Lets the person change `text` in their own editor. `name` gives the file an extension to highlight by. */
async function editInEditor(keyboard: Keyboard, text: string, name: string): Promise<string> {
  const editor = editorCommand();
  // No keys, as for any child; but this one is attended, so the other variables keep their real values.
  const env = Object.fromEntries(Object.keys(childEnvironment()).map((variable) => [variable, process.env[variable]]));
  const folder = await mkdtemp(join(tmpdir(), "clawgraph-edit-"));
  const file = join(folder, name);
  try {
    await writeFile(file, `${text}\n`);
    // The variable holds a command line, such as `code --wait`. The editor draws on stderr, as stdout may be a pipe.
    await keyboard.lend(() => execa(`${editor} "${file}"`, { shell: true, env, extendEnv: false, stdio: [0, 2, 2] }));
    return (await readText(file)).replaceAll("\r\n", "\n").replace(/\n$/, "");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
