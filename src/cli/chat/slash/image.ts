import type { Say } from "../../../config/language.js";
import { readLine } from "../../input/line.js";
import type { SlashCommand } from "../types.js";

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
      const { thread, folders } = chat;
      await chat.turn((options) => chat.service.threads.run(text, { ...options, thread, folders, images }));
      chat.folders = [];
    },
  };
}
