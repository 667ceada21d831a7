import { type AddCommand, withFlags } from "./command.js";

export const mcp: AddCommand = (program, say) => {
  const parent = program
    .command("mcp")
    .description(say("list, add, remove and log in to MCP servers", "查看、添加、移除和登录 MCP 服务器"));

  withFlags(parent.command("list", { isDefault: true }), say, ["json"])
    .description(say("try each server, and say how it stands", "逐个试连服务器，并显示状态"))
    .action(async (flags) => (await import("../mcp/list.js")).list(flags, say));

  const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  parent
    .command("add")
    .description(say("add a server to config.yaml", "把服务器添加到 config.yaml"))
    .argument("<name>")
    .argument("<target...>", say("a url, or -- and a command with its arguments", "网址，或 -- 加上命令及其参数"))
    .option("-d, --description <text>", say("what the model is told that it is for", "告诉模型它的用途"))
    .option("-e, --env <NAME=VALUE>", say("a variable for the command", "传给命令的环境变量"), repeated)
    .option("-H, --header <NAME:VALUE>", say("a header for the url", "发往网址的请求头"), repeated)
    .option("-t, --transport <type>", say("stdio, http or sse", "stdio、http 或 sse"))
    .action(async (name: string, target: string[], flags) =>
      (await import("../mcp/change.js")).add(name, target, flags, say),
    );

  parent
    .command("remove")
    .description(say("remove a server, and its tokens", "移除服务器及其登录令牌"))
    .argument("<name>")
    .action(async (name: string) => (await import("../mcp/change.js")).remove(name, say));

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
