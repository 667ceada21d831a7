import { mkdirSync, watch } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CLI } from "../process.js";

export type Ending = "killed" | { exitCode?: number; stdout: string; stderr: string };

/** Runs the built command, and SIGKILLs it at a random moment of its work until it has done so often enough. */
export class Killer {
  /** By command. */
  readonly kills: Record<string, number> = {};
  /** How long each kind of command works when it has much to do. It follows the load of the machine. */
  private readonly spans = new Map<string, number>();

  constructor(
    public remaining: number,
    private readonly random: () => number,
    private readonly env: { CLAWGRAPH_HOME: string },
  ) {}

  async run(args: string[]): Promise<Ending> {
    const [command] = args;
    const kind = args.includes("--yes") ? `${command} --yes` : command;
    // Start-up is over when the process takes its first lock, for which it makes a file here.
    const processes = join(this.env.CLAWGRAPH_HOME, "processes");
    mkdirSync(processes, { recursive: true });
    const watcher = watch(processes);
    const child = execa(process.execPath, [CLI, ...args], {
      env: this.env,
      stdin: "ignore",
      reject: false,
      timeout: 60_000,
    });

    // Some moments lie past the end, so that commands finish too.
    const span = this.spans.get(kind) ?? 400;
    const delay = this.random() * span;
    let began = performance.now();
    let timer: NodeJS.Timeout | undefined;
    watcher.once("change", () => {
      began = performance.now();
      if (this.remaining > 0) timer = setTimeout(() => child.kill("SIGKILL"), delay);
    });
    const result = await child;
    clearTimeout(timer);
    watcher.close();

    if (result.signal !== "SIGKILL" || result.timedOut) {
      // A command that had little left to do must not crowd later kills into the first moments.
      this.spans.set(kind, Math.max(performance.now() - began, span * 0.8));
      return result;
    }
    this.spans.set(kind, span * 1.15);
    this.remaining--;
    this.kills[command] = (this.kills[command] ?? 0) + 1;
    return "killed";
  }
}
