import { requestedLanguage } from "../base/language.js";
import type { Queue } from "../runs/queue/queue.js";
import type { Access } from "./access.js";

/** The queue as one caller uses it: each run bears their name and language, and none of a removed user's goes on. */
export function queueFor(access: Access, queue: Queue): Queue {
  return {
    async submit(thread, input, options) {
      const user = await access.nameInAudit(input.via);
      const run = await queue.submit(thread, { ...input, user, language: requestedLanguage() }, options);
      // Checked after the run is stored: a removal either finds the run, or is found here.
      if (await access.isRemoved()) await queue.cancel([run]);
      return run;
    },
    events: (run, last, signal) => queue.events(run, last, signal),
    cancel: (runs) => queue.cancel(runs),
    recover: () => queue.recover(),
    close: () => queue.close(),
  };
}
