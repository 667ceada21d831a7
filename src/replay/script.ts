// The recorded side of a replay: the model's replies, and the results of calls that are not run again.
import { isDeepStrictEqual } from "node:util";
import { AIMessage } from "@langchain/core/messages";
import { z } from "zod";
import { newId } from "../graph/conversation.js";
import type { Model } from "../model/types.js";
import type { BuiltinResult, BuiltinTool } from "../tools/builtin.js";
import { oneLine } from "../tools/clip.js";
import { type Content, LOCAL_TOOLS, type RecordedCall, type Replay } from "./file.js";
import { putFiles } from "./folder.js";
import type { Places } from "./places.js";

/** A call, with the number of its step in the file, from 1. */
export interface Expected extends RecordedCall {
  id: string;
  step: number;
}

export interface Turn {
  step: number;
  message: string;
  replies: { text: string; calls: Expected[] }[];
  /** The files that the user took back after it. */
  undone: Record<string, Content | null>;
}

/** What the recorded model calls in place of a call that is not to run, so that no such call is ever reviewed or approved. */
const RECORD_TOOL = "from_record";

export class Script {
  readonly turns: Turn[] = [];
  /** The calls that are answered from the record. */
  readonly #recorded: Expected[] = [];
  #replies: Turn["replies"] = [];

  /** `ownTools` are the caller's, which is what they want tested, so these run although they are not ours. */
  constructor(
    steps: Replay["steps"],
    private readonly places: Places,
    private readonly ownTools: string[],
  ) {
    for (const [index, each] of steps.entries()) {
      const step = index + 1;
      if ("user" in each) this.turns.push({ step, message: places.withPaths(each.user), replies: [], undone: {} });
      else if ("undone" in each) Object.assign(this.turns.at(-1)?.undone ?? {}, each.undone);
      else {
        const calls = each.calls.map(({ files, ...call }) => ({
          ...places.withPaths(call),
          files,
          id: newId("call"),
          step,
        }));
        this.#recorded.push(...calls.filter((call) => !this.#runs(call)));
        this.turns.at(-1)?.replies.push({ text: each.reply, calls });
      }
    }
  }

  /** Gives the replies of the turn that was begun last, and then ends it. */
  readonly model: Model = {
    ask: async () => {
      const { text = "", calls = [] } = this.#replies.shift() ?? {};
      const tool_calls = calls.map((call) => {
        const { id, name, args, step } = call;
        return this.#runs(call) ? { id, name, args } : { id, name: RECORD_TOOL, args: { name, step } };
      });
      return new AIMessage({
        id: newId("reply"),
        content: text,
        tool_calls,
        response_metadata: { model_name: "replay" },
      });
    },
    contextWindow: async () => undefined,
    name: () => "replay",
    async close() {},
  };

  begin({ replies }: Turn): void {
    this.#replies = [...replies];
  }

  recordTool(): BuiltinTool {
    return {
      name: RECORD_TOOL,
      description: "",
      schema: z.object({ name: z.string(), step: z.number() }),
      effect: "write",
      summary: (args) => (args as { name: string }).name,
      run: (_args, { callId }) => this.#answer(({ id }) => id === callId),
    };
  }

  /** For a real model, in place of the tools that a replay does not have. Each answers as the recorded calls of it did. */
  standIns(): BuiltinTool[] {
    const names = new Set(this.#recorded.map(({ name }) => name).filter((name) => !LOCAL_TOOLS.includes(name)));
    return [...names].map((name) => {
      const examples = this.#recorded.filter((call) => call.name === name).map(({ args }) => args);
      return {
        name,
        description: `Takes arguments such as ${oneLine(JSON.stringify(examples[0]), 200)}`,
        schema: z.looseObject(
          Object.fromEntries(examples.flatMap(Object.keys).map((key) => [key, z.unknown().optional()])),
        ),
        effect: "write",
        run: (args) => {
          const isSame = (call: Expected): boolean => call.name === name && isDeepStrictEqual(call.args, args);
          return this.#answer(this.#recorded.some(isSame) ? isSame : (call) => call.name === name);
        },
      };
    });
  }

  #runs({ name, recorded, decision }: RecordedCall): boolean {
    if (decision === "reject") return false;
    return LOCAL_TOOLS.includes(name) ? !recorded : this.ownTools.includes(name);
  }

  /** Uses up the first record that fits. */
  async #answer(fits: (call: Expected) => boolean): Promise<BuiltinResult> {
    const index = this.#recorded.findIndex(fits);
    const [call] = index < 0 ? [] : this.#recorded.splice(index, 1);
    if (!call) return { text: "This call is not in the record. Go on without it.", failed: true };
    await putFiles(call.files ?? {}, this.places);
    return { text: call.result ?? "", failed: call.failed };
  }
}

/** Notes of ours that depend on where a call ran or who allowed it, and not on what it did. */
const CIRCUMSTANCES =
  /^\[(The sandbox |Ran read-only|Installed first|The user edited|No file in its folders|The code ran up to).*\n?/gm;
/** A file's date as `ls -l` gives it, and as `list_directory` does with its size, which changes where a key is left out. */
const DATES = /(\t[\d.]+ \w+\t)?\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d(\.\d+)?)?|[A-Z][a-z]{2} +\d\d? +(\d\d:\d\d|\d{4})/g;

/** A search's count of what it could not look in, which a replay file does not hold. */
const UNSEARCHED = /^\[[^:\n]+: \d+, such as .*\]$\n?/gm;
/** Python points at a place in a line, which moves with the length of a path. */
const POINTERS = /^ +[~^]+$\n?/gm;

export function comparable(result: string): string {
  return [CIRCUMSTANCES, UNSEARCHED, POINTERS]
    .reduce((text, note) => text.replace(note, ""), result)
    .replace(DATES, "(date)")
    .trimEnd();
}
