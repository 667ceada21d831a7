// Common options that just-bash lacks or misreads, put into words that it knows.
import { absolute } from "./file-commands.js";
import type { Files } from "./files.js";
import type { Command } from "./library.js";

const SECONDS: Record<string, number> = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800 };

export function translatedCommands(files: Files): Record<string, Command> {
  return {
    async date(args, { cwd, origCommand }) {
      const at = (milliseconds: number): string => `@${Math.floor(milliseconds / 1000)}`;
      const translated = args.map((arg, index) => {
        if (args[index - 1] === "-r") return at(files.stat(absolute(cwd, arg)).mtime.getTime());
        const [, count, unit = "", ago] = /^([+-]?\d+) (second|minute|hour|day|week)s?( ago)?$/.exec(arg) ?? [];
        if (count) return at(Date.now() + Number(count) * (SECONDS[unit] ?? 0) * (ago ? -1000 : 1000));
        return arg === "-r" ? "-d" : arg;
      });
      return origCommand(translated);
    },
    od: (args, { origCommand }) => origCommand(args.flatMap((arg) => (/^-t./.test(arg) ? ["-t", arg.slice(2)] : arg))),
    xargs(args, { origCommand }) {
      const [options, command]: [string[], string[]] = [[], [...args]];
      while (command[0]?.startsWith("-")) {
        const word = command.shift() as string;
        const [, option, value] = /^(-[InPd])(.*)$/s.exec(word) ?? [];
        options.push(...(option ? [option, value || (command.shift() ?? "")] : [word]));
      }
      // With -I an item is a line, where just-bash would split a name at its spaces.
      const byLine = options.includes("-I") && !options.some((word) => ["-0", "--null", "-d"].includes(word));
      return origCommand([...(byLine ? ["-d", "\n"] : []), ...options, ...command]);
    },
    async sed(args, { cwd, origCommand }) {
      // It would write the letter.
      if (args.some((arg) => /(^|[;\s])s\W.*(?<!\\)\\[ULul]/.test(arg)))
        throw new Error("\\U and \\L are not supported");
      // just-bash takes `-i.bak` for `-i`, and would keep no copy.
      const suffix = args.find((arg) => /^-i./.test(arg))?.slice(2);
      if (suffix) {
        const operands = args.filter((arg, index) => !arg.startsWith("-") && !/^-[ef]$/.test(args[index - 1] ?? ""));
        const names = args.some((arg) => /^-[ef]$/.test(arg)) ? operands : operands.slice(1);
        for (const name of names) files.copyFile(absolute(cwd, name), absolute(cwd, name + suffix));
      }
      return origCommand(args);
    },
  };
}
