import { expect } from "vitest";
import { approveAll, testAgent } from "./agent.js";

/** An agent with the sandbox on. Each call is a turn of its own. One that asks is approved, if it stays inside. */
export async function sandboxedAgent(home: string, workspace: string) {
  const script = ({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "user" ? { calls: [JSON.parse(/\["(shell|python)".*\]/s.exec(content)[0])] } : "done";
  };
  const agent = await testAgent(script, { home, workspace, approval: "sandboxed" });
  async function call(tool: string, args: object) {
    let text = "";
    const onEvent = (event) => {
      if (event.type === "result") text = event.text;
    };
    const run = await agent.threads.run(JSON.stringify([tool, args]), { onEvent });
    for (const { description } of run.pending) expect(description).toContain("It runs in the sandbox");
    if (run.status === "waiting") await agent.threads.decide(run.thread, approveAll(run), { onEvent });
    return text;
  }
  const shell = (command: string, more = {}) => call("shell", { command, ...more });
  return {
    shell,
    python: (code: string, more = {}) => call("python", { code, ...more }),
    /** Runs each command in turn, and lists those that succeeded. */
    async worked(commands: string[]) {
      const text = await shell(
        `${commands.map((one, at) => `(${one}) && echo "worked ${at}."`).join("\n")}\necho "ran all"`,
      );
      expect(text).toContain("ran all");
      return commands.filter((_, at) => text.includes(`worked ${at}.`));
    },
  };
}
