import { expect } from "vitest";
import { type Place, startHost } from "../support/host.js";
import { mainPath } from "./checkout.js";

export type { Place };

/** A process that runs the built command, one command line at a time. */
export function startCommand() {
  const { run, stdout, interrupt, close } = startHost(mainPath);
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
      const link = () => /(http:\S+)\/#code=(\S+)/.exec(stdout());
      await Promise.race([ended, expect.poll(link).toBeTruthy()]);
      const [, url, code] = link();
      return { url, code };
    },
    interrupt,
    close,
  };
}
