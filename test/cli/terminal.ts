import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, type TestContext } from "vitest";
import { cliPath } from "../support/cli.js";
import { tempFolder } from "../support/folders.js";
import { needs } from "../support/programs.js";

/** Runs the built command in a real terminal, 80 columns wide. When it ends, the screen shows `exit=CODE`. */
export async function inTerminal(test: TestContext, cli: { env: object; workspace: string }, args: string[] = []) {
  needs(test, "tmux", ["-V"]);
  const socket = join(tempFolder(), "tmux");
  const tmux = (...words: string[]) =>
    execa("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...words], { env: cli.env });
  const script = 'trap : INT; "$@"; echo "exit=$?"; read _';
  const size = ["-x", "80", "-y", "24"];
  await tmux("new", "-d", ...size, "-c", cli.workspace, "sh", "-c", script, "sh", process.execPath, cliPath, ...args);
  onTestFinished(() => tmux("kill-server").catch(() => {}));
  const screen = async () => (await tmux("capture-pane", "-p", "-S", "-")).stdout.trimEnd();
  return {
    screen,
    see: (text: string | RegExp) => expect.poll(screen, { interval: 100 }).toMatch(text),
    type: (text: string) => tmux("send-keys", "-l", text),
    press: (key: string) => tmux("send-keys", key),
    paste: (text: string) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    async send(line: string) {
      await this.see(/\n>$/);
      await this.type(line);
      await this.press("Enter");
    },
  };
}
