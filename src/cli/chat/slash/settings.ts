import type { Say } from "../../../config/language.js";
import { existingFolder } from "../../../config/paths.js";
import { ensureModel } from "../../setup/ensure.js";
import { inline } from "../../travel/files.js";
import { exists } from "../pick-up.js";
import type { SlashCommand } from "../types.js";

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
