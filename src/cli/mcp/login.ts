import { createInterface } from "node:readline";
import { messageOf } from "../../base/errors.js";
import { loadSettings } from "../../config/settings.js";
import { openAddress } from "../../platform/open-address.js";
import { serverOptions } from "../../service/mcp.js";
import { startLogin } from "../../tools/mcp/oauth/login.js";
import { logOut } from "../../tools/mcp/oauth/saved.js";
import { hasTerminal } from "../flags.js";
import { inline } from "../screen/printable.js";

export async function login(name: string, { browser }: { browser: boolean }): Promise<void> {
  const options = serverOptions(name, await loadSettings());
  const { say, secrets } = options;
  const { url, paste, done } = await startLogin(options);
  const lines = [
    say("Log in at this address:", "请打开这个地址登录："),
    url,
    say(
      "A browser on another computer ends at a page that does not load. Paste that page's address here.",
      "如果浏览器在另一台电脑上，最后的页面会打不开。请把那个页面的地址粘贴到这里。",
    ),
  ];
  console.error(lines.join("\n\n"));
  if (browser && hasTerminal()) openAddress(url, secrets);

  const input = createInterface({ input: process.stdin }).on("line", (line) => {
    try {
      if (line.trim()) paste(line);
    } catch (error) {
      console.error(messageOf(error));
    }
  });
  // The browser may still come back after the input has ended.
  const keepAlive = setInterval(() => {}, 60_000);
  await done.finally(() => {
    clearInterval(keepAlive);
    input.close();
  });
  console.log(inline(say(`Logged in to ${name}.`, `已登录 ${name}。`)));
}

export async function logout(name: string): Promise<void> {
  const options = serverOptions(name, await loadSettings());
  const outcome = (await logOut(options))
    ? options.say(`Logged out of ${name}.`, `已退出 ${name}。`)
    : options.say(`You were not logged in to ${name}.`, `尚未登录 ${name}。`);
  console.log(inline(outcome));
}
