import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { CHAT_APPS } from "../../chat-apps/index.js";
import { hasTerminal } from "../flags.js";
import { hint } from "../hint.js";
import { type AddCommand, withFlags } from "./command.js";
import { withPort } from "./serve.js";

const CHANNELS = [...CHAT_APPS.keys()];

export const setup: AddCommand = (program, say) => {
  program
    .command("setup")
    .description(
      say(
        "choose a model, web search or notifications, or connect a chat app",
        "选择模型、设置搜索或通知，或接入聊天软件",
      ),
    )
    .argument(
      "[channel]",
      say(
        `search, notify, or the chat app: ${CHANNELS.join(", ")}`,
        `search（联网搜索）、notify（通知），或聊天软件：${CHANNELS.join("、")}`,
      ),
    )
    .action((channel?: string) => {
      if (channel === undefined) return setUpModel(say);
      if (channel.toLowerCase() === "notify") return setUpNotify(say);
      return channel.toLowerCase() === "search" ? setUpSearch(say) : setUpChannel(channel, say);
    });
};

async function setUpModel(say: Say): Promise<void> {
  if (!hasTerminal()) {
    throw new UsageError(
      say(
        "Setup needs a terminal. Without one, set DASHSCOPE_API_KEY or OPENAI_API_KEY; for another endpoint, also OPENAI_BASE_URL and MODEL_NAME.",
        "设置向导需要终端。没有终端时，请设置 DASHSCOPE_API_KEY 或 OPENAI_API_KEY；使用其他服务时再加上 OPENAI_BASE_URL 和 MODEL_NAME。",
      ),
    );
  }
  const { runSetup } = await import("../setup/wizard.js");
  if (await runSetup()) console.error(say(`To start chatting: ${hint()}`, `开始对话：${hint()}`));
}

async function setUpSearch(say: Say): Promise<void> {
  if (!hasTerminal()) {
    throw new UsageError(
      say(
        "Setup needs a terminal. Without one, write search in config.yaml, as in docs/search.md.",
        "设置向导需要终端。没有终端时，请参照 docs/search.md，在 config.yaml 中填写 search。",
      ),
    );
  }
  await (await import("../setup/search.js")).runSearchSetup();
}

async function setUpNotify(say: Say): Promise<void> {
  if (!hasTerminal()) {
    throw new UsageError(
      say(
        "Setup needs a terminal. Without one, write notify in config.yaml, as in docs/always-on.md.",
        "设置向导需要终端。没有终端时，请参照 docs/always-on.md，在 config.yaml 中填写 notify。",
      ),
    );
  }
  await (await import("../setup/notify.js")).runNotifySetup();
}

async function setUpChannel(typed: string, say: Say): Promise<void> {
  const name = typed.toLowerCase();
  const app = CHAT_APPS.get(name);
  if (!app) {
    throw new UsageError(
      say(
        `There is no channel called ${typed}. Choose from: ${CHANNELS.join(", ")}`,
        `没有名为 ${typed} 的渠道。可选：${CHANNELS.join("、")}`,
      ),
    );
  }
  if (!hasTerminal()) {
    throw new UsageError(
      say(
        `Setup needs a terminal. Without one, write channels.${name} in config.yaml, as in docs/chat-apps.md.`,
        `设置向导需要终端。没有终端时，请参照 docs/chat-apps.md，在 config.yaml 中填写 channels.${name}。`,
      ),
    );
  }
  await (await import("../setup/channel.js")).runChannelSetup(name, app);
}

export const doctor: AddCommand = (program, say) => {
  withFlags(program.command("doctor"), say, ["model", "json"])
    .description(say("check this computer and the settings", "检查本机环境和设置"))
    .action(async (_, command) => (await import("../doctor.js")).runDoctor(command.optsWithGlobals(), say));
};

export const demo: AddCommand = (program, say) => {
  withPort(withFlags(program.command("demo"), say, ["yes"]), say)
    .description(say("take a tour that needs no key and no network", "观看演示，无需密钥和网络"))
    .option("--web", say("take it on the web page", "在网页上观看演示"))
    .action(async (_, command) => (await import("../demo/demo.js")).runDemo(command.optsWithGlobals(), say));
};
