import { cutOff, type RawCall } from "./calls.js";
import { isObject, jsonLength, parseJson } from "./json.js";

/** The calls in one piece of markup, and the text that follows it. */
interface Reading {
  calls: RawCall[];
  rest: string;
}

export const malformed =
  "This call could not be read, so it did not run. Send it again, with the tool's name and its arguments as valid " +
  'JSON: {"name": "…", "arguments": {…}}';

const ARGUMENT_KEYS = ["arguments", "parameters", "args", "input"];

/** Reads the call that `text` starts with: JSON in `<tool_call>`, or Qwen's `<function=…>` with or without that tag. */
export function readTextCall(text: string): Reading {
  const body = text.replace(/^<tool_call>\s*/, "");
  if (body.startsWith("<function=")) return readFunction(body);
  return /^[{[]/.test(body) ? readJson(body) : unreadable(body);
}

function readJson(body: string): Reading {
  const length = jsonLength(body);
  if (!length) return unreadable(body);
  const rest = body.slice(length);
  // More before the closing tag may be arguments that a stray brace has shut out.
  if (!/^\s*(<\/?tool_call>|<\/think>|$)/.test(rest)) return unreadable(body);
  try {
    return { calls: [parseJson(body.slice(0, length))].flat().map(callIn), rest };
  } catch {
    return { calls: [faulty(body, malformed)], rest };
  }
}

function callIn(value: unknown): RawCall {
  if (!isObject(value)) return faulty("", malformed);
  const { name, id: _id, type: _type, ...others } = isObject(value.function) ? value.function : value;
  if (typeof name !== "string") return faulty("", malformed);
  const [key = "arguments", ...more] = Object.keys(others);
  if (more.length > 0 || !ARGUMENT_KEYS.includes(key)) return { name, text: "", fault: malformed };
  const args = others[key] ?? {};
  return { name, text: typeof args === "string" ? args : JSON.stringify(args) };
}

/** Every value is text here. The tool's schema says later which of them are numbers or lists. */
function readFunction(body: string): Reading {
  const [opening, name] = /^<function=([^<>\s]+)>\s*/.exec(body) ?? [];
  if (!opening || !name) return unreadable(body);
  const parameter = /<parameter=([^<>\s]+)>(?:\r?\n)?(.*?)(?:\r?\n)?<\/parameter>\s*(?=<parameter=|<\/function>)/sy;
  const args = new Map<string, string>();
  let position = opening.length;
  while (!body.startsWith("</function>", position)) {
    parameter.lastIndex = position;
    const [, key, value = ""] = parameter.exec(body) ?? [];
    // A parameter that was left open would swallow the next one.
    if (!key || args.has(key) || /^<parameter=/m.test(value)) return unreadable(body);
    args.set(key, value);
    position = parameter.lastIndex;
  }
  const rest = body.slice(position + "</function>".length);
  return { calls: [{ name, text: JSON.stringify(Object.fromEntries(args)) }], rest };
}

/** Where such a call ends is not known, so nothing after its start is taken for text or for another call. */
function unreadable(body: string): Reading {
  return { calls: [faulty(body, /<\/(tool_call|function)>/.test(body) ? malformed : cutOff)], rest: "" };
}

function faulty(body: string, fault: string): RawCall {
  const [, name = "unreadable_call"] = /^(?:<function=|\{\s*"name"\s*:\s*")([\w.-]+)[">]/.exec(body) ?? [];
  return { name, text: "", fault };
}
