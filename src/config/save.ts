import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { isMap, parseDocument } from "yaml";
import { rewrite } from "../base/files.js";
import type { Config, ModelApi } from "./settings.js";

export interface Choice {
  /** The fields of `model` in config.yaml. One that is undefined is removed. */
  model: { provider?: string; name: string; baseURL?: string; apiKey?: string; api?: ModelApi };
  key?: { variable: string; value: string };
}

/** Saves the chosen model and key in the home, readable only by its owner. Other settings and comments stay. */
export async function saveChoice(home: string, { model, key }: Choice): Promise<void> {
  await makePrivate(home);
  if (key) await saveVariable(home, key.variable, key.value);
  await rewrite(join(home, "config.yaml"), (text) => withModel(text, model));
}

export async function saveVariable(home: string, variable: string, value: string): Promise<void> {
  await makePrivate(home);
  await rewrite(join(home, ".env"), (text) => withVariable(text, variable, value));
}

/** Sets fields under `channels.<name>` in config.yaml. Other settings and comments stay. */
export async function saveChannel(home: string, name: string, fields: object): Promise<void> {
  await makePrivate(home);
  await rewrite(join(home, "config.yaml"), (text) => {
    const document = parseDocument(text);
    if (!isMap(document.get("channels"))) document.set("channels", document.createNode({}));
    for (const [field, value] of Object.entries(fields)) document.setIn(["channels", name, field], value);
    return document.toString();
  });
}

/** Replaces one section of config.yaml. Other settings and comments stay. */
export async function saveSection<Name extends keyof Config>(
  home: string,
  name: Name,
  section: Config[Name],
): Promise<void> {
  await makePrivate(home);
  await rewrite(join(home, "config.yaml"), (text) => {
    const document = parseDocument(text);
    document.set(name, document.createNode(section));
    return document.toString();
  });
}

async function makePrivate(home: string): Promise<void> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  await chmod(home, 0o700);
}

function withVariable(text: string, variable: string, value: string): string {
  const sets = new RegExp(`^\\s*(export\\s+)?${variable}\\s*=`);
  const others = text.split(/\r?\n/).filter((line) => !sets.test(line));
  return `${others.join("\n").trimEnd()}\n${variable}="${value}"\n`.trimStart();
}

function withModel(text: string, model: Choice["model"]): string {
  const document = parseDocument(text);
  if (!isMap(document.get("model"))) document.set("model", document.createNode({}));
  for (const field of ["provider", "name", "baseURL", "apiKey", "api"] as const) {
    if (model[field]) document.setIn(["model", field], model[field]);
    else document.deleteIn(["model", field]);
  }
  return document.toString();
}
