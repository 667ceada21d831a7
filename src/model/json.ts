/** Like `JSON.parse`, but a number too big to keep its digits comes as a string of them, and strings are well formed. */
export function parseJson(text: string): unknown {
  return JSON.parse(quoteBigNumbers(text), (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}

/** JSON text with quotes around each number whose whole part would lose digits, such as a 64-bit id. */
export function quoteBigNumbers(json: string): string {
  if (!/\d{16}/.test(json)) return json;
  let inString = false;
  return json.replace(/\\.|"|(-?\d+)(?:\.\d+)?(e[+-]?\d+)?/gi, (token, whole?: string, exponent?: string) => {
    if (token === '"') inString = !inString;
    if (inString || !whole || exponent || whole.length < 16) return token;
    return String(Number(whole)) === whole ? token : `"${token}"`;
  });
}

/** The length of the object or array that `text` starts with, or undefined if it is never closed. */
export function jsonLength(text: string): number | undefined {
  let inString = false;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/\\.|["{}[\]]/gs)) {
    if (token === '"') inString = !inString;
    else if (inString) continue;
    else if (token === "{" || token === "[") depth++;
    else if ((token === "}" || token === "]") && --depth === 0) return index + 1;
  }
  return undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether a number may be what is left of a longer one. A round one, such as 1e18, is taken to be meant. */
export function mayBeRounded(value: unknown): boolean {
  return (
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(12)) !== value
  );
}
