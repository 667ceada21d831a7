import { type AddCommand, type Flags, withFlags } from "../flags.js";

export const resume: AddCommand = (program, say) => {
  withFlags(program.command("resume"), say, ["model", "yes", "sandbox", "json"])
    .description(say("go on with a thread that stopped in mid-turn", "继续中途停止的会话"))
    .argument("<thread>")
    .action(async (thread: string, _, command) => {
      const flags: Flags = { ...command.optsWithGlobals(), thread };
      const { singleTurn } = await import("../single-turn.js");
      await singleTurn(flags, say, async (session) => (options) => session.service.threads.resume(thread, options));
    });
};
