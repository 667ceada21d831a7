// Saving settings in the home, readable only by its owner. Other settings and comments stay.
import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { type Document, isMap, isScalar, parseDocument } from "yaml";
import { rewrite } from "../base/files.js";
import type { Config, ModelApi } from "./settings.js";

export interface Choice {
  /** The fields of `model` in config.yaml. One that is undefined is removed. */
  model: { provider?: string; name?: string; baseURL?: string; apiKey?: string; api?: ModelApi };
  key?: { variable: string; value: string };
}

export async function saveChoice(home: string, { model, key }: Choice): Promise<void> {
  if (key) await saveVariable(home, key.variable, key.value);
  const { provider, name, baseURL, apiKey, api } = model;
  await editConfig(home, (document) => setFields(document, ["model"], { provider, name, baseURL, apiKey, api }));
}

export async function saveVariable(home: string, variable: string, value: string): Promise<void> {
  await makePrivate(home);
  await rewrite(join(home, ".env"), (text) => withLineEndsOf(text, withVariable(text, variable, value)));
}

/** Sets fields under `channels.<name>`. */
export function saveChannel(home: string, name: string, fields: object): Promise<void> {
  return editConfig(home, (document) => setFields(document, ["channels", name], fields));
}

/** Replaces one section or, with none, removes it. */
export function saveSection<Name extends keyof Config>(
  home: string,
  name: Name,
  section?: Config[Name] & object,
): Promise<void> {
  return editConfig(home, (document) => {
    if (!section) return removeField(document, [], name);
    const old = document.get(name);
    const removed = isMap(old) ? old.items.map(({ key }) => [String(key), undefined]) : [];
    setFields(document, [name], { ...Object.fromEntries(removed), ...section });
  });
}

export async function editConfig(home: string, edit: (document: Document) => void): Promise<void> {
  await makePrivate(home);
  await rewrite(join(home, "config.yaml"), (text) => {
    const document = parseDocument(text.replaceAll("\r\n", "\n"));
    edit(document);
    return withLineEndsOf(text, document.toString({ lineWidth: 0 }));
  });
}

/** Sets fields of the section at `path`, and removes those that are undefined or empty. */
export function setFields(document: Document, path: string[], fields: object): void {
  for (let depth = 0; depth <= path.length; depth++) {
    const old = document.getIn(path.slice(0, depth), true);
    if (isMap(old)) continue;
    const section = document.createNode({});
    // A section may have been written short, as in `model: qwen-plus # the cheap one`.
    if (isScalar(old)) section.commentBefore = [old.commentBefore, old.comment].filter(Boolean).join("\n");
    document.setIn(path.slice(0, depth), section);
  }
  for (const [field, value] of Object.entries(fields)) {
    if (value === undefined || value === "") removeField(document, path, field);
    else document.setIn([...path, field], value instanceof Object ? document.createNode(value) : value);
  }
}

/** The comment above a field may be about those below it too, so it is handed on. */
function removeField(document: Document, path: string[], field: string): void {
  const section = document.getIn(path, true);
  if (!isMap(section)) return;
  const index = section.items.findIndex(({ key }) => String(key) === field);
  if (index < 0) return;
  const [removed] = section.items.splice(index, 1);
  const comment = isScalar(removed?.key) && removed.key.commentBefore;
  if (!comment) return;
  const next = section.items[index]?.key;
  if (isScalar(next)) next.commentBefore = [comment, next.commentBefore].filter(Boolean).join("\n");
  else section.comment = [comment, section.comment].filter(Boolean).join("\n");
}

async function makePrivate(home: string): Promise<void> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  await chmod(home, 0o700);
}

/** A variable that is there keeps its place, and the comment after it. */
function withVariable(text: string, variable: string, value: string): string {
  const sets = new RegExp(
    `^([ \\t]*(?:export[ \\t]+)?${variable})[ \\t]*=[ \\t]*(?:"[^"\\n]*"|'[^'\\n]*'|[^#\\r\\n]*[^#\\s])?`,
    "gm",
  );
  if (sets.test(text)) return text.replace(sets, (_whole, start) => `${start}="${value}"`);
  return `${text.trimEnd()}\n${variable}="${value}"\n`.trimStart();
}

function withLineEndsOf(original: string, text: string): string {
  return original.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
}
