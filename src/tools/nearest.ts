/** The likeness from which one text passes for a mistyping of another. */
export const ALIKE = 0.5;

/** The names in order of their likeness to `wanted`, leaving out those below `least`. */
export function nearest(wanted: string, names: readonly string[], least: number = ALIKE): string[] {
  const likeness = likenessTo(wanted);
  const scored = names.map((name) => ({ name, score: likeness(name) })).filter(({ score }) => score >= least);
  return scored.sort((a, b) => b.score - a.score).map(({ name }) => name);
}

/** Scores texts from 0 to 1 by the pairs of neighbouring characters that they share with `wanted` (Dice's measure). */
export function likenessTo(wanted: string): (text: string) => number {
  const pairs = pairsOf(wanted);
  return (text) => {
    const others = pairsOf(text);
    let shared = 0;
    for (const pair of others) if (pairs.has(pair)) shared++;
    return (2 * shared) / (pairs.size + others.size);
  };
}

function pairsOf(text: string): Set<number> {
  // The padding gives the first and the last character a pair of their own.
  const padded = ` ${loosely(text)} `;
  const pairs = new Set<number>();
  for (let at = 1; at < padded.length; at++) pairs.add((padded.charCodeAt(at - 1) << 16) | padded.charCodeAt(at));
  return pairs;
}

/** What is left of a text without the things that get mistyped: case, width, spaces, and kinds of quote and dash. */
export function loosely(text: string): string {
  return straightQuotes(text.normalize("NFKD"))
    .toLowerCase()
    .replace(/[\s\p{Cf}]/gu, "")
    .replace(/\p{Pd}/gu, "-");
}

/** Equal for two names that look the same: they differ only in Unicode normalization, or the kind of space or quote. */
export function asTyped(name: string): string {
  return straightQuotes(name.normalize()).replace(/\p{Zs}/gu, " ");
}

export function straightQuotes(text: string): string {
  return text.replace(/[‘’‚‛ʼ＇]/g, "'").replace(/[“”„‟＂]/g, '"');
}

/** The different words of a query, in lower case. Chinese has no spaces to split at, so a dictionary finds them. */
export function wordsOf(query: string): string[] {
  const segments = new Intl.Segmenter("zh", { granularity: "word" }).segment(query.toLowerCase());
  return [...new Set([...segments].filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment))];
}
