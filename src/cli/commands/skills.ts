import type { Command } from "commander";
import { type AddCommand, withFlags } from "./command.js";

export const skills: AddCommand = (program, say) => {
  const parent = program
    .command("skills")
    .description(say("list, find, add and remove skills", "查看、搜索、安装和移除技能"));
  const look = (): Promise<typeof import("../skills/look.js")> => import("../skills/look.js");
  const change = (): Promise<typeof import("../skills/change.js")> => import("../skills/change.js");
  const changer = (name: string): Command =>
    withFlags(parent.command(name), say, ["workspace", "json"]).option(
      "--project",
      say("in the workspace's .agents/skills, not your own", "针对工作文件夹的 .agents/skills，而不是你自己的"),
    );

  withFlags(parent.command("list", { isDefault: true }), say, ["workspace", "json"])
    .description(say("list skills, also those that are not used, and why", "列出技能，包括未启用的及其原因"))
    .action(async (_, command) => (await look()).list(command.optsWithGlobals(), say));

  withFlags(parent.command("find"), say, ["json"])
    .description(say("search the public directory", "搜索公共技能目录"))
    .argument("<words...>")
    .action(async (words: string[], _, command) =>
      (await look()).find(words.join(" "), command.optsWithGlobals(), say),
    );

  changer("add")
    .description(say("show a skill, and install it", "预览并安装技能"))
    .argument(
      "<source>",
      say("a folder, a Git URL, a site or owner/repo@skill", "文件夹、Git 地址、网站或 owner/repo@skill"),
    )
    .option("-s, --skill <name>", say("which of the source's skills", "来源中的哪一个技能"))
    .option("-y, --yes", say("install without asking", "不经询问直接安装"))
    .action(async (source: string, _, command) => (await change()).add(source, command.optsWithGlobals(), say));

  changer("remove")
    .description(say("remove a skill, keeping a copy", "移除技能，并保留副本"))
    .argument("<name>")
    // Nothing is asked, but people who know `npx skills` type it.
    .addOption(parent.createOption("-y, --yes").hideHelp())
    .action(async (name: string, _, command) => (await change()).remove(name, command.optsWithGlobals(), say));

  withFlags(parent.command("check"), say, ["workspace", "json"])
    .description(say("check skills against the format", "检查技能是否符合格式"))
    .argument("[skill]", say("a name or a folder (default: all)", "名称或文件夹（默认为全部）"))
    .action(async (skill: string | undefined, _, command) =>
      (await look()).check(skill, command.optsWithGlobals(), say),
    );
};
