import { fork } from "node:child_process";
import { once } from "node:events";

export interface Place {
  cwd: string;
  env?: Record<string, string>;
}

/** A process that loads the built command at `main` once, and then runs one command line at a time, with no input. */
export function startHost(main: string) {
  const child = fork(new URL("host-process.mjs", import.meta.url), [main], {
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const closed = once(child, "close");
  let output = { stdout: "", stderr: "" };
  let finish: (exitCode: number) => void;
  child.on("message", ({ stream, text, exitCode }: Record<string, never>) => {
    if (stream) output[stream] += text;
    else finish(exitCode);
  });
  child.on("close", (exitCode) => finish?.(exitCode));

  return {
    async run(args: string[], { cwd, env }: Place) {
      output = { stdout: "", stderr: "" };
      const exitCode = await new Promise<number>((resolve) => {
        finish = resolve;
        child.send({ args, cwd, env: { ...process.env, ...env } });
      });
      return { ...output, exitCode };
    },
    /** What the current command has printed so far. */
    stdout: () => output.stdout,
    isAlive: () => child.connected,
    interrupt: () => child.kill("SIGINT"),
    async close() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}
