import { createReadStream, type Dirent } from "node:fs";
import { opendir, readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { hiddenIn } from "../approval/policy.js";
import type { Rulebook } from "../approval/rulebook.js";
import { messageOf } from "../base/errors.js";
import { type Say, visible } from "../base/text.js";
import type { Boundary } from "../tools/boundary.js";
import { LIST_DIRECTORY } from "../tools/files/list.js";
import { tokensIn } from "./context/tokens.js";
import type { Hook, HookContext, ThreadContext } from "./hook.js";
import type { NoteWriter } from "./notes.js";
import { startsTurn } from "./turns.js";

const MAX_BYTES = 16_000;
const MOST_TOKENS = 100;
/** No more of a folder is read, however large it is. */
const MOST_ENTRIES = 1000;
/** A folder with at most this many entries is shown by its entries. */
const SMALL_FOLDER = 4;

/** Puts the workspace's `AGENTS.md`, or else its `CLAUDE.md`, into the prompt. */
export function workspaceInstructions(boundary: Boundary, say: Say): Hook {
  // By the message that began the turn: listing a large folder is too slow for every step.
  const sections = new WeakMap<object, { thread: string; text: Promise<string | undefined> }>();

  async function instructions({ workspace, emit }: HookContext): Promise<string | undefined> {
    const names = (await readdir(workspace).catch(() => [])).sort();
    const name = names.find((each) => /^agents\.md$/i.test(each)) ?? names.find((each) => /^claude\.md$/i.test(each));
    if (!name) return undefined;
    return read(workspace, name).catch((error) => {
      emit(say(`${name} was not read: ${messageOf(error)}`, `没有读取 ${name}：${messageOf(error)}`));
      return undefined;
    });
  }

  async function read(workspace: string, name: string): Promise<string | undefined> {
    const path = await realpath(join(workspace, name));
    if (!boundary.mayRead(path, { folders: [workspace] })) {
      throw new Error(say("it is a link that leads out of the workspace", "它是指向工作文件夹之外的链接"));
    }
    const file = await stat(path);
    if (!file.isFile()) return undefined;
    const text = legacyHookDecode(await buffer(createReadStream(path, { end: MAX_BYTES - 1 })));
    const rest = file.size > MAX_BYTES ? `\n[Cut short. Read ${name} for the rest.]` : "";
    return text.trim() && `The workspace's ${name} says:\n${text.replaceAll("\r\n", "\n").trim()}${rest}`;
  }

  return {
    name: "workspace-instructions",
    prompt(context) {
      const turn = context.messages.findLast(startsTurn) ?? context;
      const known = sections.get(turn);
      if (known?.thread === context.thread) return known.text;
      const text = instructions(context);
      sections.set(turn, { thread: context.thread, text });
      return text;
    },
  };
}

type Hidden = (path: string) => boolean;

/** Names what is in the workspace beside a thread's first message, which saves a step and stops guessed names. */
export function workspaceListing(boundary: Boundary, rulebook: Rulebook): NoteWriter {
  return async (unseen, { context, tools }) => {
    const first = context.messages.find(({ type }) => type === "human");
    // An agent that may not list folders is not told their contents either.
    if (!first?.id || !unseen.includes(first) || !tools.some(({ name }) => name === LIST_DIRECTORY)) return {};
    const { workspace, row } = context as ThreadContext;
    const byRule = await hiddenIn(rulebook, row, LIST_DIRECTORY);
    const hidden: Hidden = (path) => byRule(path) || !boundary.mayRead(path, { folders: [workspace] });
    const listing = hidden(workspace) ? undefined : await describe(workspace, hidden).catch(() => undefined);
    return listing ? { [first.id]: listing } : {};
  };
}

async function describe(workspace: string, hidden: Hidden): Promise<string> {
  const { entries, whole } = await entriesOf(workspace, hidden);
  const names: string[] = [];
  let shown = 0;
  for (const entry of entries) {
    const more = (await namesOf(entry, workspace, hidden)).map((name) => visible(JSON.stringify(name)));
    if (tokensIn([...names, ...more].join(", ")) > MOST_TOKENS) break;
    names.push(...more);
    shown++;
  }
  if (shown < entries.length || !whole) names.push(`${whole ? "" : "over "}${entries.length - shown} more`);
  return names.length > 0 ? `In the workspace: ${names.join(", ")}` : "The workspace has no visible files";
}

async function namesOf(entry: Dirent, workspace: string, hidden: Hidden): Promise<string[]> {
  if (!entry.isDirectory()) return [entry.name];
  const { entries = [] } = await entriesOf(join(workspace, entry.name), hidden).catch(() => ({ entries: [] }));
  if (entries.length === 0 || entries.length > SMALL_FOLDER) return [`${entry.name}/`];
  return entries.map((inner) => `${entry.name}/${inner.name}${inner.isDirectory() ? "/" : ""}`);
}

/** Without dot-entries, sorted by name. */
async function entriesOf(folder: string, hidden: Hidden): Promise<{ entries: Dirent[]; whole: boolean }> {
  const all: Dirent[] = [];
  for await (const entry of await opendir(folder)) if (all.push(entry) === MOST_ENTRIES) break;
  const entries = all.filter(({ name }) => !name.startsWith(".") && !hidden(join(folder, name)));
  return { entries: entries.sort((a, b) => (a.name < b.name ? -1 : 1)), whole: all.length < MOST_ENTRIES };
}
