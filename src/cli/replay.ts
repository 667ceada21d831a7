import { createPatch, OMIT_HEADERS } from "diff";
import type { Say } from "../base/text.js";
import { runReplay } from "../replay/index.js";
import type { ReplayDifference, ReplayOptions } from "../replay/types.js";
import { showRequest } from "./approval/show.js";
import { EXIT } from "./exit.js";
import { type Flags, hasTerminal } from "./flags.js";
import { Keyboard, menuOf, NO, readChoice, YES } from "./input/keyboard.js";
import { inline, oneLine, printable, printJson } from "./screen/printable.js";
import { Screen } from "./screen/screen.js";

const SHOWN_LINES = 40;

export async function replayFile(file: string, flags: Flags, say: Say): Promise<void> {
  const screen = new Screen(process.stderr);
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort());
  const { signal } = stop;
  const choices = [
    { keys: YES, label: say("yes", "批准"), approves: true },
    { keys: NO, label: say("no", "拒绝"), approves: false },
  ];
  const keyboard = new Keyboard(process.stdin);
  const approve: ReplayOptions["approve"] = async ({ name, description }) => {
    showRequest(screen, say("The replay needs approval: ", "回放需要批准：") + name, description);
    const choice = await readChoice(keyboard, choices, () => screen.print(menuOf(choices, screen)), signal);
    return choice?.approves ?? false;
  };
  const result = await runReplay(file, {
    model: flags.model ? { name: flags.model } : undefined,
    approve: hasTerminal() ? approve : undefined,
    signal,
    onEvent(event) {
      if (event.type === "notice") screen.print(screen.colors.yellow(printable(event.text)));
      if (event.type === "call")
        screen.print(screen.colors.dim(`● ${oneLine(`${event.name} ${event.summary ?? ""}`, 100)}`));
    },
  });
  if (!result.same) process.exitCode = EXIT.failed;
  if (flags.json) return printJson(result);
  const same = flags.model
    ? say("The files came out as recorded.", "生成的文件与记录一致。")
    : say("The replay is the same as the record.", "回放与记录一致。");
  console.log(result.difference ? describe(result.difference, say) : same);
}

function describe({ kind, step, subject, expected, actual }: ReplayDifference, say: Say): string {
  const name = inline(subject);
  const title = {
    call: say(`Step ${step}: the call of ${name} differs.`, `第 ${step} 步：${name} 的调用不同。`),
    result: say(`Step ${step}: the result of ${name} differs.`, `第 ${step} 步：${name} 的结果不同。`),
    file: say(`At the end, ${name} differs.`, `结束时，${name} 不同。`),
  }[kind];
  const options = { context: 2, timeout: 2000, headerOptions: OMIT_HEADERS };
  const lines = printable(createPatch("", `${expected}\n`, `${actual}\n`, "", "", options) ?? "")
    .trimEnd()
    .split("\n");
  const more = lines.length > SHOWN_LINES ? [`… +${lines.length - SHOWN_LINES}`] : [];
  return [title, say("- recorded, + now", "- 记录，+ 本次"), ...lines.slice(0, SHOWN_LINES), ...more].join("\n");
}
