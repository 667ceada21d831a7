import { resultLine } from "../../base/result-line.js";
import { cut, type Say } from "../../base/text.js";
import type { AgentEvent } from "../../graph/events.js";
import { type PlanItem, planIn } from "../../tools/plan.js";
import { oneLine, outputLine, printable } from "./printable.js";
import { type Screen, wrap } from "./screen.js";

type Event<Type> = Extract<AgentEvent, { type: Type }>;

/** Lines of output printed as they come. After those, only the last few are. */
const HEAD = { terminal: 10, log: 200, verbose: 10_000 };
const TAIL = 6;
const RESULT_LINES = 3;
const LONGEST_LINE = 2000;

/** The tags around text from the web, the list of files that the turn's summary repeats, and a pointer to a skill. */
const FOR_THE_MODEL =
  /<outside-text-\w{16} .*>\n|\n<\/outside-text-\w{16}>|\n\[(Files: .*|No file in its folders was changed)\]$|\n\[.*: read_skill browser-actions\]/g;

/** One call on screen: its heading, its output as it comes, and its result. It holds only a few lines at a time. */
export class CallView {
  readonly #head: number;
  #count = 0;
  #tail: string[] = [];
  #partial = "";

  constructor(
    private readonly screen: Screen,
    private readonly say: Say,
    private readonly call: Event<"call">,
    private readonly verbose: boolean,
  ) {
    this.#head = HEAD[verbose ? "verbose" : screen.animated ? "terminal" : "log"];
  }

  heading(): string {
    const { name, args, summary = "" } = this.call;
    const all = Object.keys(args).length > 0 ? JSON.stringify(args) : "";
    const [start = "", overflow] = this.screen.cut(oneLine(summary, 200), name.length + 4);
    const subject = this.verbose ? printable(all) : start + (overflow ? "…" : "");
    return `${this.screen.colors.blue("●")} ${this.screen.colors.bold(oneLine(name, 64))} ${subject}`.trimEnd();
  }

  output(text: string): void {
    const lines = (this.#partial + text).split("\n");
    this.#partial = cut(lines.pop() ?? "", -LONGEST_LINE);
    const room = Math.max(0, this.#head - this.#count);
    for (const line of lines.slice(0, room)) this.screen.print(this.#indent(line));
    this.#tail = [...this.#tail, ...lines.slice(room).slice(-TAIL)].slice(-TAIL);
    this.#count += lines.length;
  }

  /** The latest output that has not been printed for good. */
  rest(): string[] {
    const skipped = this.#count - this.#head - this.#tail.length;
    const lines = [...(skipped > 0 ? [`… +${skipped}`] : []), ...this.#tail, ...(this.#partial ? [this.#partial] : [])];
    return lines.map((line) => this.#indent(line));
  }

  result({ text, ok, details }: Event<"result">): string[] {
    const plan = ok && planIn(details);
    if (plan) return plan.map((item) => this.#checklistLine(item));
    const { green, red, dim } = this.screen.colors;
    // The top of a page says nothing of what was done to it, and would be repeated at every step.
    const { snapshotAt } = (details ?? {}) as { snapshotAt?: number };
    const forPeople = text.slice(0, snapshotAt).replace(FOR_THE_MODEL, "");
    const lines = this.verbose ? text.trimEnd().split("\n") : forPeople.trimEnd().split(/\n\s*\n|\n/);
    const streamed = this.#count > 0 || this.#partial !== "";
    // A result repeats the output that was shown, and ends with how the call went.
    const ending = lines.findLastIndex((line) => line.startsWith("[Exit code"));
    const brief = streamed ? lines.slice(ending) : lines.slice(0, RESULT_LINES);
    const shown = this.verbose ? lines : brief;
    const more = streamed || shown.length === lines.length ? [] : [`… +${lines.length - shown.length}`];
    const body = [...shown, ...more].flatMap((line) =>
      this.verbose ? outputLine(line) : wrap(clipped(resultLine(line, this.say)), this.screen.width - 4).split("\n"),
    );
    return [...this.rest(), `  ${ok ? green("✓") : red("✗")} ${body.map(ok ? dim : red).join("\n    ")}`];
  }

  #checklistLine({ text, status }: PlanItem): string {
    const { bold, dim } = this.screen.colors;
    const item = oneLine(text, 200);
    return `  ${{ todo: `[ ] ${item}`, doing: bold(`[>] ${item}`), done: dim(`[x] ${item}`) }[status]}`;
  }

  #indent(line: string): string {
    return this.screen.colors.dim(`    ${outputLine(cut(line, 0, LONGEST_LINE))}`);
  }
}

function clipped(line: string): string {
  return outputLine(line.length > 300 ? `${cut(line, 0, 300)}…` : line);
}
