import { sep } from "node:path";
import { createContext, Script } from "node:vm";
import { asTyped, wordsOf } from "../nearest.js";

/** How long a pattern may hold the process, for one batch of lines or names. */
const TIMEOUT_MS = 1000;
const MOST_NEAR_MATCHES = 8;
const MOST_WORDS = 12;

export class SlowPatternError extends Error {}

/** `Array.filter`, ended by a `SlowPatternError` when the test takes too long. */
export type TimedFilter = <Item>(items: Item[], test: (item: Item) => boolean) => Item[];

/** Finds the pattern as plain text or as a regular expression, in any case. Gives its position, or -1. */
export function finderFor(pattern: string): (text: string) => number {
  const literal = new RegExp(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  // The `u` flag brings \p{Script=Han}, but refuses harmless escapes such as `\-`.
  const expression = compile(pattern, "iu") ?? compile(pattern, "i");
  return (text) => (literal.exec(text) ?? expression?.exec(text))?.index ?? -1;
}

function compile(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

/**
 * A glob without a slash, such as `*.pdf`, is about the name at any depth. Brackets of every kind are common in names,
 * as in `app/(auth)/[id]` or `scan (1).pdf`, so each kind is tried both as syntax and as itself.
 */
export async function globTest(glob: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const negated = /^!(?!\()/.test(glob);
  const written = asTyped(negated ? glob.slice(1) : glob);
  // A group with no choice in it and no operator before it can only be part of a name. So can a quote.
  let readings = [written.replace(/(?<![\\?*+@!])\(([^()|]*)\)/g, "\\($1\\)").replace(/(?<!\\)"/g, '\\"')];
  for (const brackets of [/(?<!\\)[()]/g, /(?<!\\)[[\]]/g, /(?<!\\)[{}]/g]) {
    readings = readings.flatMap((each) => [each, each.replace(brackets, "\\$&")]);
  }
  const options = { dot: true, nocase: true, basename: !glob.includes("/"), windows: sep === "\\" };
  const isMatch = picomatch([...new Set(readings)], options);
  return (path) => isMatch(asTyped(path)) !== negated;
}

/** Keeps the texts that hold most of a pattern's words, for when none holds the pattern itself. */
export class NearMatches<Item extends { text: string }> {
  readonly best: { item: Item; score: number; position: number }[] = [];
  readonly #words: string[];

  constructor(pattern: string) {
    // Escapes such as `\d`, and single letters, are in nearly every line.
    const words = wordsOf(pattern.replace(/\\\w(\{.*?\})?/g, " ")).filter((word) => !/^\w$/.test(word));
    this.#words = words.length > 1 ? words.slice(0, MOST_WORDS) : [];
  }

  offer(item: Item): void {
    if (this.#words.length === 0) return;
    const text = item.text.toLowerCase();
    const held = this.#words.filter((word) => text.includes(word));
    if (held.length < Math.floor(this.#words.length / 2)) return;
    // A long word says more than "the" or "my".
    const score = held.join("").length;
    if (score <= (this.best[MOST_NEAR_MATCHES - 1]?.score ?? 0)) return;
    this.best.push({ item, score, position: Math.min(...held.map((word) => text.indexOf(word))) });
    this.best.sort((a, b) => b.score - a.score).splice(MOST_NEAR_MATCHES);
  }
}

/** A script's timeout is the one thing, short of a second thread, that can stop a regular expression. */
export function createTimedFilter(): TimedFilter {
  const context = createContext();
  const script = new Script("work()");
  return (items, test) => {
    context.work = () => items.filter(test);
    try {
      return script.runInContext(context, { timeout: TIMEOUT_MS });
    } catch (cause) {
      throw new SlowPatternError("The pattern or glob is too slow. Simplify it; avoid repeats such as (a+)+.", {
        cause,
      });
    }
  };
}
