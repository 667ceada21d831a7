import { absolutePath, existingFolder } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { type Listed, named } from "../../skills/catalog.js";
import { readLine } from "../input/line.js";
import { columns } from "../screen/columns.js";
import { describeThread } from "../screen/describe.js";
import { inline } from "../screen/printable.js";
import { ensureModel } from "../setup/ensure.js";
import { skillTable } from "../skills/look.js";
import { jobs } from "./jobs.js";
import { review } from "./review.js";
import { type Chat, exists, pick, type SlashCommand, switchThread } from "./thread.js";
import { diff, fork, history, rewind, undo } from "./time-travel.js";

/** In the order that `/help` lists them. */
export function slashCommands(say: Say): SlashCommand[] {
  const all = [
    help,
    newThread,
    pickThread,
    resume,
    review,
    history,
    diff,
    undo,
    rewind,
    fork,
    jobs,
    folder,
    image,
    skills,
    model,
    exit,
  ];
  return all.map((create) => create(say));
}

export function help(say: Say): SlashCommand {
  const keys = [
    ["Ctrl-C", say("cancel the turn, or clear the line", "取消本轮，或清空输入")],
    ["Alt-Enter", say("start a new line; a paste keeps its lines", "换行；粘贴的多行内容会原样保留")],
    ["↑ ↓", say("earlier input", "历史输入")],
    ["Tab", say("complete a command, or a file's name after @", "补全命令，或 @ 后面的文件名")],
    ["Enter", say("during a turn: steer it; Tab waits for its end", "一轮进行中：立即调整；按 Tab 则等本轮结束")],
  ];
  return {
    name: "help",
    summary: say("show this list", "显示本列表"),
    run({ screen, commands }) {
      const rows = commands.map(({ name, summary }) => [screen.colors.cyan(`/${name}`), summary]);
      screen.print(columns([...rows, [], ...keys], screen.width).join("\n"));
    },
  };
}

export function exit(say: Say): SlashCommand {
  return {
    name: "exit",
    summary: say("leave (also Ctrl-D)", "退出（也可按 Ctrl-D）"),
    run(chat) {
      chat.open = false;
    },
  };
}

function newThread(say: Say): SlashCommand {
  return {
    name: "new",
    summary: say("start a new thread", "开始新会话"),
    run(chat) {
      chat.thread = undefined;
      chat.folders = [...(chat.flags.folder ?? [])];
      chat.screen.print(chat.screen.colors.dim(say("New thread.", "已开始新会话。")));
    },
  };
}

function pickThread(say: Say): SlashCommand {
  return {
    name: "threads",
    summary: say("pick up an earlier thread", "回到之前的会话"),
    async run(chat, id) {
      if (id) return switchThread(chat, id);
      const options = (await chat.service.threads.list()).map((each) => {
        const { title, status, updated } = describeThread(each, say);
        return { value: each.thread, label: `${updated}  ${title}${each.status === "idle" ? "" : ` [${status}]`}` };
      });
      if (options.length === 0) return chat.screen.print(say("There are no threads yet.", "还没有会话。"));
      const thread = await pick(chat, say("Which thread?", "回到哪个会话？"), options);
      if (thread) await switchThread(chat, thread);
    },
  };
}

export function resume(say: Say): SlashCommand {
  return {
    name: "resume",
    summary: say("go on with a waiting or paused thread", "继续等待中或已暂停的会话"),
    async run({ thread, service, screen, turn }) {
      if (thread && (await service.threads.get(thread)).status !== "idle")
        await turn((options) => service.threads.resume(thread, options));
      else screen.print(say("There is nothing to resume.", "没有可继续的内容。"));
    },
  };
}

export function folder(say: Say): SlashCommand {
  return {
    name: "folder",
    summary: say("add a folder to work in, with undo: /folder DIR", "添加工作文件夹，改动可撤销：/folder 路径"),
    async run(chat, named) {
      const { thread, service, screen } = chat;
      if (!named)
        return screen.print(say("Name one, as in: /folder ~/Downloads", "请写上路径，例如：/folder ~/Downloads"));
      // A folder that is dragged in, or copied as a path, comes in quotes.
      const path = await existingFolder(named.replace(/^(["'])(.*)\1$/, "$2"));
      if (thread && (await exists(chat, thread))) await service.threads.addFolder(thread, path);
      else chat.folders.push(path);
      screen.print(
        inline(say(`${path} now counts as this thread's workspace too.`, `${path} 已加入本会话的工作文件夹。`)),
      );
    },
  };
}

export function model(say: Say): SlashCommand {
  return {
    name: "model",
    summary: say("change the model for this chat: /model NAME", "更换本次对话的模型：/model 名称"),
    async run({ flags, screen, useModel }, named) {
      const name = inline((await ensureModel({ model: named || flags.model })) ?? "");
      if (!named) return screen.print(say(`The model is ${name}.`, `当前模型是 ${name}。`));
      await useModel(named);
      screen.print(
        say(`Now using ${name}. Any background jobs were stopped.`, `已改用 ${name}。后台任务（如有）已停止。`),
      );
    },
  };
}

/** A path in quotes, or up to an image's extension, so that one with spaces needs none. */
const leadingPath = /^(?:(["'])(.+?\.\w+)\1|(.+?\.(?:png|jpe?g|gif|webp|heic|bmp|tiff?)))(?![\w./\\-])\s*/i;

export function image(say: Say): SlashCommand {
  return {
    name: "image",
    summary: say("ask about an image: /image FILE [question]", "就一张图片提问：/image 文件 [问题]"),
    async run(chat, argument) {
      const { screen, keyboard } = chat;
      if (!argument) return screen.print(say("Name one, as in: /image cat.png", "请写上文件，例如：/image cat.png"));
      const [taken = argument, , quoted, bare = argument] = leadingPath.exec(argument) ?? [];
      // A terminal escapes the spaces and brackets of a file that is dragged in.
      const images = [quoted ?? bare.replace(/\\([ ()'&])/g, "$1")];
      let question: string | undefined = argument.slice(taken.length);
      if (!question) {
        const prompt = screen.colors.cyan(say("About this image> ", "关于这张图片> "));
        question = await readLine(keyboard, { prompt });
        screen.print("");
      }
      const text = question?.trim();
      if (!text) return;
      const { folders } = chat;
      await chat.turn((options) => chat.service.threads.run(text, { ...options, folders, images }));
      chat.folders = [];
    },
  };
}

export function skills(say: Say): SlashCommand {
  return {
    name: "skills",
    summary: say("list skills; /NAME TASK uses one", "列出技能；用 /名称 任务 调用"),
    async run(chat) {
      chat.screen.print(skillTable(await skillsOf(chat), chat.screen.width, say));
    },
  };
}

/** Whether `/name` means a skill. The agent itself acts on such a message. */
export async function isSkill(chat: Chat, name: string): Promise<boolean> {
  return named(await skillsOf(chat), name) !== undefined;
}

/** For Tab. It is asked before every prompt, so it does not look the thread up. */
export async function skillNames(chat: Chat): Promise<string[]> {
  const listed = await chat.catalog.list(absolutePath(chat.flags.workspace ?? "."));
  return listed.filter(({ name, status }) => status === "active" && !/[\s\p{C}]/u.test(name)).map(({ name }) => name);
}

/** Those of the thread's workspace, which need not be the folder that the chat was started in. */
async function skillsOf({ thread, service, flags, catalog }: Chat): Promise<Listed[]> {
  const started = (await service.threads.list()).find((each) => each.thread === thread);
  return catalog.list(started?.workspace ?? absolutePath(flags.workspace ?? "."));
}
