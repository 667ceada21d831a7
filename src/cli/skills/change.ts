import { join } from "node:path";
import { UsageError } from "../../base/errors.js";
import { existingFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { loadSettings } from "../../config/settings.js";
import { inspectForPerson } from "../../service/skills.js";
import { createCatalog, skillsFolder } from "../../skills/catalog.js";
import { preview } from "../../skills/inspect.js";
import { addSkill, existingSkill, type Outcome, removeSkill } from "../../skills/install.js";
import { parseSource } from "../../skills/source.js";
import { EXIT } from "../exit.js";
import { type Flags, hasTerminal } from "../flags.js";
import { Keyboard, menuOf, NO, readChoice, YES } from "../input/keyboard.js";
import { inline, printJson } from "../screen/printable.js";
import { Screen } from "../screen/screen.js";

interface ChangeFlags extends Flags {
  project?: boolean;
  skill?: string;
}

export async function add(written: string, flags: ChangeFlags, say: Say): Promise<void> {
  const settings = await loadSettings();
  const { workspace, root } = await placesOf(flags);
  const destination = { root, home: settings.home, say };
  const source = parseSource(written, process.cwd(), say);
  const candidate = await inspectForPerson({ ...source, skill: flags.skill ?? source.skill }, settings, say);
  const { name, slug } = candidate;
  const folder = join(root, slug);
  const found = await existingSkill(candidate, destination);
  if (found === "same")
    return report({ folder }, say(`${name} is already installed.`, `${name} 已经安装过了。`), flags, say);

  const screen = new Screen(process.stderr);
  screen.print(preview(candidate, folder, say));
  if (found === "other") {
    screen.print(
      say("It replaces what is there now, and a copy of that is kept.", "将替换该位置现有的内容，并保留其副本。"),
    );
  }
  if (!flags.yes && !(await agrees(screen, say))) {
    process.exitCode = EXIT.failed;
    return screen.print(say("Nothing was installed.", "未安装。"));
  }
  const outcome = await addSkill(candidate, destination);
  report(outcome, say(`Installed ${name} in ${folder}`, `已将 ${name} 安装到 ${folder}`), flags, say);
  const listed = (await createCatalog(say).list(workspace)).find((skill) => skill.folder === folder);
  const { shadowedBy: nearer, problem } = listed ?? {};
  if (problem) screen.print(inline(say(`It is not offered here. ${problem}`, `它在这里不可用。${problem}`)));
  if (nearer) screen.print(inline(say(`Here it is shadowed by ${nearer}`, `在这里，它被 ${nearer} 覆盖`)));
}

export async function remove(name: string, flags: ChangeFlags, say: Say): Promise<void> {
  const [{ home }, { root }] = [await loadSettings(), await placesOf(flags)];
  const outcome = await removeSkill(name, { root, home, say });
  report(outcome, say(`Removed ${outcome.folder}`, `已移除 ${outcome.folder}`), flags, say);
}

async function placesOf(flags: ChangeFlags): Promise<{ workspace: string; root: string }> {
  const workspace = await existingFolder(flags.workspace ?? ".");
  return { workspace, root: flags.project ? skillsFolder(workspace) : skillsFolder() };
}

async function agrees(screen: Screen, say: Say): Promise<boolean> {
  if (!hasTerminal()) {
    throw new UsageError(
      say("Nothing was installed. Without a terminal, add --yes.", "未安装。没有终端时，请加上 --yes。"),
    );
  }
  const choices = [
    { keys: YES, label: say("install", "安装") },
    { keys: NO, label: say("cancel", "取消") },
  ];
  const offer = (): void => screen.print(menuOf(choices, screen));
  return (await readChoice(new Keyboard(process.stdin), choices, offer, new AbortController().signal)) === choices[0];
}

function report(outcome: Outcome, done: string, { json }: Flags, say: Say): void {
  const { kept } = outcome;
  const lines = kept ? [done, say(`The old one is kept in ${kept}`, `原来的内容保存在 ${kept}`)] : [done];
  if (json) printJson(outcome);
  else console.log(lines.map(inline).join("\n"));
}
