import { cancel, confirm, intro, log, outro, password, select, text } from "@clack/prompts";
import colors from "picocolors";
import { renderUnicodeCompact } from "uqr";
import type { z } from "zod";
import type { Say } from "../../base/text.js";
import { networkFor } from "../../channels/network.js";
import type { ChatApp, Field, Prompts } from "../../chat-apps/contract.js";
import { saveChannel } from "../../config/save.js";
import { loadSettings } from "../../config/settings.js";
import { fetchPackages } from "../../platform/packages.js";
import { EXIT } from "../exit.js";
import { hint } from "../hint.js";
import { printable } from "../screen/printable.js";
import { Abandoned, answer, onStderr } from "./wizard.js";

/** Guides a person through a chat app's developer console, and saves the credentials. */
export async function runChannelSetup(name: string, app: ChatApp): Promise<void> {
  const { say, home, config, env } = await loadSettings();
  const current = config.channels[name];
  const guide = app.guide(say);
  const prompts = terminalPrompts(name, say);
  intro(say(`Connect ${guide.title}`, `接入${guide.title}`), onStderr);
  log.info(numbered(guide.steps), onStderr);
  try {
    const asked = await guide.ask?.(prompts, current, networkFor(env));
    const pasted: Record<string, string> = {};
    for (const field of guide.fields)
      pasted[field.key] = await askField(app, field, String(current?.[field.key] ?? ""), say);
    await saveChannel(home, name, { ...pasted, ...asked });
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    cancel(say("Nothing was saved.", "未保存任何内容。"), onStderr);
    process.exitCode = EXIT.cancelled;
    return;
  }
  log.success(say(`Saved in ${home}`, `已保存到 ${home}`), onStderr);
  await guide.afterSaving?.(prompts, home);
  const next = [
    say(`Start the bot, or restart it: ${hint("serve")}`, `启动或重启机器人：${hint("serve")}`),
    ...(guide.whileServing ? [guide.whileServing] : []),
    say(`Get a code, and send it to the bot: ${hint("pair")}`, `获取配对码并发给机器人：${hint("pair")}`),
  ];
  log.info(numbered(next), onStderr);
  outro(say("The bot works for nobody until they are paired.", "配对之前，机器人不会为任何人做事。"), onStderr);
}

async function askField(app: ChatApp, { key, label, mistake }: Field, current: string, say: Say): Promise<string> {
  const schema: z.ZodType | undefined = app.settings.shape[key];
  const message = label + (current && say(" (Enter keeps the one that is set)", "（直接回车则沿用现有的值）"));
  const validate = (typed = ""): string | undefined => {
    const value = typed.trim() || current;
    if (!value) return say(`Paste the ${label}.`, `请粘贴 ${label}。`);
    if (!/^[!-~]+$/.test(value)) return say("It has no spaces or full-width characters.", "其中不应有空格或全角字符。");
    const issue = schema?.safeParse(value).error?.issues[0];
    return issue && (mistake ?? issue.message);
  };
  const question = { message, validate, ...onStderr };
  const typed = app.secrets.includes(key)
    ? password({ ...question, clearOnError: true })
    : text({ ...question, placeholder: current });
  return (await answer(typed)) || current;
}

function terminalPrompts(name: string, say: Say): Prompts {
  return {
    select: (message, options, initialValue) => answer(select<string>({ message, options, initialValue, ...onStderr })),
    text: (message, validate) => answer(text({ message, validate, ...onStderr })),
    warn: (message) => log.warn(message, onStderr),
    showQrCode(content) {
      // The blocks are the light squares, so the colours are fixed whatever the terminal's theme.
      const rows = renderUnicodeCompact(content, { border: 2 }).split("\n");
      const link = say(`Or open: ${printable(content)}`, `也可以打开：${printable(content)}`);
      log.message([...rows.map((row) => colors.bgBlack(colors.whiteBright(row))), link], onStderr);
    },
    async offerInstall(message, packages) {
      const agreed = await confirm({ message, active: say("Yes", "是"), inactive: say("No", "否"), ...onStderr });
      const again = hint("setup", name);
      if (agreed !== true) return log.warn(say(`To install it later: ${again}`, `之后再安装：${again}`), onStderr);
      log.step(say("Installing…", "正在安装……"), onStderr);
      // Loaded again, so that the secret that was just saved is hidden from npm too.
      await fetchPackages(packages, { settings: await loadSettings() });
    },
  };
}

function numbered(steps: string[]): string {
  return steps.map((step, index) => `${index + 1}. ${step}`).join("\n");
}
