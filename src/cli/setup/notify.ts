import { cancel, intro, log, multiselect, outro, password } from "@clack/prompts";
import { messageOf } from "../../base/errors.js";
import { isWebAddress, type NotifySettings, webhookOf } from "../../config/notify.js";
import { saveSection, saveVariable } from "../../config/save.js";
import { loadSettings, type Settings } from "../../config/settings.js";
import { sendTest } from "../../service/notifications.js";
import { EXIT } from "../exit.js";
import { hint } from "../hint.js";
import { printable } from "../screen/printable.js";
import { withSession } from "../session.js";
import { Abandoned, answer, askSaveAnyway, onStderr } from "./wizard.js";

const WEBHOOK_VARIABLE = "CLAWGRAPH_WEBHOOK_URL";

interface Choice {
  notify: NotifySettings;
  /** The webhook's address, if one was typed. It is saved with the keys. */
  address?: string;
}

/** Asks where notifications should go, sends a test to each place, and saves the choice. */
export async function runNotifySetup(): Promise<void> {
  const settings = await loadSettings();
  const { say, home } = settings;
  intro(say("Set up notifications", "设置通知"), onStderr);
  try {
    let choice: Choice;
    do choice = await askChoice(settings);
    while (!(await works(choice, settings)) && !(await askSaveAnyway(say)));
    if (choice.address) await saveVariable(home, WEBHOOK_VARIABLE, choice.address);
    await saveSection(home, "notify", choice.notify);
    const restart = hint("service", "install");
    outro(
      say(
        `Saved in ${home}. It holds once the server is started again, as by: ${restart}`,
        `已保存到 ${home}。重新启动服务后生效，例如运行：${restart}`,
      ),
      onStderr,
    );
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    cancel(say("Nothing was saved.", "未保存任何内容。"), onStderr);
    process.exitCode = EXIT.cancelled;
  }
}

async function askChoice(settings: Settings): Promise<Choice> {
  const { say, config, env } = settings;
  const { notify } = config;
  const apps = Object.keys(config.channels);
  const chosen = await multiselect<string>({
    message: say(
      "Where should schedules' results and requests go? (↑ ↓, Space to choose, Enter)",
      "定时任务的结果和请求发到哪里？（↑ ↓ 移动，空格选择，回车确认）",
    ),
    options: [
      { value: "desktop", label: say("This computer's desktop", "这台电脑的桌面通知") },
      ...apps.map((app) => ({ value: app, label: say(`My chat in ${app}`, `我在 ${app} 中的私聊`) })),
      { value: "webhook", label: say("A webhook", "Webhook") },
    ],
    initialValues: [notify.desktop && "desktop", notify.chat, notify.webhook && "webhook"].flatMap(
      (each) => each || [],
    ),
    required: false,
    ...onStderr,
  });
  if (typeof chosen === "symbol") throw new Abandoned();
  const [chat, another] = apps.filter((app) => chosen.includes(app));
  if (another) {
    log.error(say("Choose one chat app at most.", "最多只能选择一个聊天软件。"), onStderr);
    return askChoice(settings);
  }
  const places = { desktop: chosen.includes("desktop"), chat };
  if (!chosen.includes("webhook")) return { notify: places };

  const isSet = webhookOf(notify, env) !== undefined;
  const keep = isSet ? say(" (Enter keeps the one that is set)", "（直接回车则沿用现有地址）") : "";
  const validate = (typed = ""): string | undefined =>
    isWebAddress(typed.trim()) || (isSet && !typed.trim())
      ? undefined
      : say("It should look like https://host/path", "应形如 https://host/path");
  const message = say("The webhook's address", "Webhook 地址") + keep;
  const typed = await answer(password({ message, validate, clearOnError: true, ...onStderr }));
  if (!typed) return { notify: { ...places, webhook: notify.webhook } };
  return { notify: { ...places, webhook: `\${${WEBHOOK_VARIABLE}}` }, address: new URL(typed).href };
}

async function works({ notify, address }: Choice, current: Settings): Promise<boolean> {
  const { say, config, env } = current;
  const settings = {
    ...current,
    config: { ...config, notify },
    env: { ...env, ...(address && { [WEBHOOK_VARIABLE]: address }) },
  };
  const text = say("Clawgraph's notifications will arrive here.", "Clawgraph 的通知会发到这里。");
  const sent = (place: string): string => say(`Sent a test to the ${place}.`, `已发送测试通知（${place}）。`);
  const tests = (["desktop", "webhook"] as const)
    .filter((destination) => notify[destination])
    .map((destination) => sendTest(destination, settings, text).then(() => sent(destination)));
  if (notify.chat) tests.push(testChat(notify.chat, text));
  const results = await Promise.allSettled(tests);
  for (const result of results) {
    if (result.status === "fulfilled") log.success(result.value, onStderr);
    else log.error(printable(messageOf(result.reason)), onStderr);
  }
  return results.every(({ status }) => status === "fulfilled");
}

function testChat(app: string, text: string): Promise<string> {
  return withSession({}, async ({ service, say }) => {
    const schedules = await service.schedules();
    if (!(await schedules.testChat(app, text))) {
      throw new Error(
        say(
          `Your chat in ${app} is not known yet. Pair it with ${hint("pair")}, and send the bot a message.`,
          `还不知道你在 ${app} 中的私聊。请先用 ${hint("pair")} 配对，再给机器人发一条消息。`,
        ),
      );
    }
    return (await schedules.isServed())
      ? say(`A test is on its way to ${app}.`, `测试消息正在发往 ${app}。`)
      : say(`A test will reach ${app} when the server starts.`, `服务启动后，测试消息会发到 ${app}。`);
  });
}
