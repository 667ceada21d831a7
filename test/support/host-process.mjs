// Runs the built command once for each message, all in this process: loading it is most of what a command costs.
import { once } from "node:events";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";

const [node, , main] = process.argv;
let runs = 0;

for (const stream of ["stdout", "stderr"]) {
  process[stream].setMaxListeners(0);
  process[stream].write = (text, ...rest) => process.send({ stream, text: String(text) }, () => rest.at(-1)?.call?.());
}

process.on("message", async ({ args, cwd, env }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [node, main, ...args];
  process.exitCode = 0;
  await import(`${pathToFileURL(main)}?run=${runs++}`);
  // The command is over when a process of its own would have ended.
  process.channel.unref();
  await once(process, "beforeExit");
  process.channel.ref();
  // Windows cannot remove a folder that a process is in.
  process.chdir(dirname(main));
  process.send({ exitCode: process.exitCode ?? 0 });
});
