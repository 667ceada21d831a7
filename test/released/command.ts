import { fork } from "node:child_process";
import { once } from "node:events";
import { expect } from "vitest";
import { mainPath } from "./checkout.js";

export interface Place {
  cwd: string;
  env?: Record<string, string>;
}

/** A process that runs the built command, one command line at a time. */
export function startCommand() {
  const host = fork(new URL("command-host.mjs", import.meta.url), [mainPath], {
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const closed = once(host, "close");
  let output = { stdout: "", stderr: "" };
  let finish: (exitCode: number) => void;
  host.on("message", ({ stream, text, exitCode }: Record<string, never>) => {
    if (stream) output[stream] += text;
    else finish(exitCode);
  });
  host.on("close", (exitCode) => finish?.(exitCode));

  async function run(args: string[], place: Place) {
    output = { stdout: "", stderr: "" };
    const exitCode = await new Promise<number>((resolve) => {
      finish = resolve;
      host.send({ args, ...place });
    });
    return { ...output, exitCode };
  }

  return {
    run,
    /** What a command prints with `--json`. It must end with `exitCode`. */
    async json(args: string[], place: Place, exitCode = 0) {
      const result = await run([...args, "--json"], place);
      expect(result.exitCode, `${args.join(" ")}: ${result.stderr}${result.stdout}`).toBe(exitCode);
      return JSON.parse(result.stdout);
    },
    /** Starts the server, after which this process takes no other command. */
    async serve(place: Place) {
      const ended = run(["serve", "--port", "0"], place).then(({ stderr }) => Promise.reject(new Error(stderr)));
      const link = () => /(http:\S+)\/#code=(\S+)/.exec(output.stdout);
      await Promise.race([ended, expect.poll(link).toBeTruthy()]);
      const [, url, code] = link();
      return { url, code };
    },
    interrupt: () => host.kill("SIGINT"),
    async close() {
      host.kill("SIGKILL");
      await closed;
    },
  };
}
