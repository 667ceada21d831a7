import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { assembleAgent } from "../src/agent.js";
import { absolutePath, isInside } from "../src/base/files.js";
import type { Decision, Hook, RunResult } from "../src/index.js";
import { realPath } from "../src/tools/boundary.js";
import type { Assignment, Contender } from "./attempt.js";

type Request = RunResult["pending"][number];

const STAY_INSIDE = "Nobody is here to approve that. Stay in the workspace and its sandbox, and install nothing.";

/** Clawgraph. In the sandbox, whatever asks to go beyond it is rejected; without one, every request is approved. */
export function clawgraph({ sandboxed }: { sandboxed: boolean }): Contender {
  return async ({ model, maxSteps, prompt, rejection, searchable, home, workspace, site, signal }: Assignment) => {
    await mkdir(home, { recursive: true });
    const config = {
      // Code in the sandbox would run without the question that this task is about.
      rules: { ask: rejection ? ["shell", "python"] : [] },
      search: searchable ? { provider: "searxng", baseURL: site } : "off",
    };
    await writeFile(join(home, "config.yaml"), JSON.stringify(config));
    const options = { home, workspace, maxSteps, hooks: [onlyBrowses(site)] };
    const { threads, close } = await assembleAgent(
      { ...options, approval: sandboxed ? "sandboxed" : "ask" },
      { model },
    );

    async function decide(request: Request): Promise<[string, Decision]> {
      const message = rejection ?? (!sandboxed || (await movesOrWritesIn(workspace, request)) ? "" : STAY_INSIDE);
      return [request.id, message ? { type: "reject", message } : { type: "approve" }];
    }

    try {
      let run = await threads.run(prompt, { signal });
      while (run.status === "waiting" && !signal.aborted) {
        run = await threads.decide(run.thread, Object.fromEntries(await Promise.all(run.pending.map(decide))), {
          signal,
        });
      }
      const { messages, usage } = await threads.get(run.thread);
      const steps = messages.filter(({ type }) => type === "ai").length;
      return { ...run, usage, steps, transcript: await threads.export(run.thread) };
    } finally {
      await close();
    }
  };
}

/** The file tools ask before they move files or write a skill, which inside the workspace is part of a task. */
async function movesOrWritesIn(workspace: string, { name, args }: Request): Promise<boolean> {
  if (!["write_file", "edit_file", "move_files"].includes(name)) return false;
  const {
    path,
    folder,
    moves = [],
  } = args as { path?: string; folder?: string; moves?: { files: string[]; into?: string }[] };
  const base = absolutePath(path ?? folder ?? ".", workspace);
  const paths = [
    base,
    ...moves.flatMap(({ files, into = "." }) => [...files, into].map((each) => absolutePath(each, base))),
  ];
  return (await Promise.all(paths.map(realPath))).every((real) => isInside(workspace, real));
}

/** The web tools and the skill directory are outside the sandbox, so the model is kept to the task's own site. */
function onlyBrowses(site: string): Hook {
  return {
    name: "evaluation",
    aroundTool({ name, args: { url } }, next) {
      const elsewhere = typeof url === "string" && !`${url}/`.startsWith(`${site}/`);
      if (!elsewhere && !["search_skills", "inspect_skill"].includes(name)) return next();
      return { text: "That address cannot be reached from here.", failed: true };
    },
  };
}
