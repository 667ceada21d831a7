import type { Command } from "commander";
import { type AddCommand, withFlags } from "./command.js";
import { withPort } from "./serve.js";

const SERVE_FLAGS = ["workspace", "model", "sandbox", "port"];

const manage = (): Promise<typeof import("../background/manage.js")> => import("../background/manage.js");

export const service: AddCommand = (program, say) => {
  const parent = program
    .command("service")
    .description(say("keep the server running in the background", "让服务常驻后台"));

  withPort(withFlags(parent.command("install"), say, ["workspace", "model", "sandbox"]), say)
    .description(say("start it now and at every login, or restart it", "立即启动并在每次登录时启动；已安装则重启"))
    .action(async (flags, command: Command) => {
      const hasFlags = SERVE_FLAGS.some((name) => command.getOptionValueSource(name) === "cli");
      await (await manage()).install(flags, hasFlags);
    });

  withFlags(parent.command("status", { isDefault: true }), say, ["json"])
    .description(say("say whether it is running, and where", "查看是否在运行，以及它的地址"))
    .action(async (flags) => (await manage()).status(flags, say));

  parent
    .command("remove")
    .description(say("stop it, and start it no more", "停止它，以后不再自动启动"))
    .action(async () => (await manage()).remove(say));
};
