import { loginTokens } from "../config/mcp.js";
import { type Settings, secretsOf } from "../config/settings.js";
import type { Hook } from "./hook.js";

/** Anything shorter, such as the `ollama` that stands in for a key, would blank ordinary words. */
const SHORTEST_KEY = 12;

export type Mask = (text: string) => string;

/** Hides strings and patterns in tool results, and so from checkpoints and the provider, and in telemetry. */
export function redact(secrets: (string | RegExp | undefined)[]): Hook {
  // The longest first, or a secret that begins another would leave the other's end in sight.
  const strings = secrets.filter((secret) => typeof secret === "string").sort((a, b) => b.length - a.length);
  const patterns = secrets
    .filter((secret) => secret instanceof RegExp)
    .map(({ source, flags }) => new RegExp(source, `${flags.replace(/[gy]/g, "")}g`));
  const all = [...strings.filter(Boolean), ...patterns];
  return masking((text) => all.reduce<string>((masked, secret) => masked.replaceAll(secret, "[redacted]"), text));
}

function masking(mask: Mask): Hook {
  const hook: Hook & { mask: Mask } = {
    name: "redact",
    mask,
    async aroundTool(_call, next) {
      const result = await next();
      const details = maskedJson(result.details, mask);
      return { ...result, text: mask(result.text), details: details && JSON.parse(details) };
    },
  };
  return hook;
}

/** For the keys in the settings, and for `tokens`, which change while we run. */
export function redactSecrets(keys: string[], tokens: () => string[] = () => []): Hook {
  return masking((text) => maskOf([redact([...keys, ...tokens()].filter((key) => key.length >= SHORTEST_KEY))])(text));
}

/** Hides the keys in these settings, and the tokens of MCP log-ins. */
export function maskOfSettings(settings: Settings): Mask {
  return maskOf([redactSecrets(secretsOf(settings), loginTokens(settings.home))]);
}

/** All that the `redact` hooks among these would hide. */
export function maskOf(hooks: (Hook & { mask?: Mask })[]): Mask {
  return (text) => hooks.reduceRight((masked, { mask }) => mask?.(masked) ?? masked, text);
}

/** Each string is masked before JSON escapes it. */
export function maskedJson(value: unknown, mask: Mask): string | undefined {
  return JSON.stringify(value, (_key, each) => (typeof each === "string" ? mask(each) : each));
}
