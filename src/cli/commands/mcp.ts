import { type AddCommand, withFlags } from "./command.js";

export const mcp: AddCommand = (program, say) => {
  const parent = program
    .command("mcp")
    .description(say("list, add, remove and log in to MCP servers", "查看、添加、移除和登录 MCP 服务器"));

  withFlags(parent.command("list", { isDefault: true }), say, ["json"])
    .description(say("try each server, and say how it stands", "逐个试连服务器，并显示状态"))
    .action(async (flags) => (await import("../mcp/list.js")).list(flags, say));

  parent
    .command("login")
    .description(say("log in to a remote server", "登录远程服务器"))
    .argument("<name>")
    .option("--no-browser", say("only print the address", "只显示地址，不打开浏览器"))
    .action(async (name: string, flags) => (await import("../mcp/login.js")).login(name, flags));

  parent
    .command("logout")
    .description(say("forget a server's tokens", "删除某个服务器的登录令牌"))
    .argument("<name>")
    .action(async (name: string) => (await import("../mcp/login.js")).logout(name));
};
