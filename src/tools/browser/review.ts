import type { BrowserSettings } from "../../config/settings.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
import { locate, requireFile, showPath, statExisting } from "../files/locate.js";
import { formatSize } from "../files/page.js";
import { type FileToolOptions, reviewRead, reviewWrite } from "../files/review.js";
import type { Touches } from "../tool.js";
import type { GuardOptions } from "../web/guard.js";
import type { Arguments } from "./arguments.js";
import { destinationOf, fileOf } from "./destination.js";
import { PageRefs } from "./refs.js";

export interface BrowserOptions extends FileToolOptions, GuardOptions {
  secrets: string[];
  settings: BrowserSettings;
}

export async function touchesOf({ action, url = "", path = "" }: Arguments, workspace: string): Promise<Touches> {
  // A page may load or do anything, so no list is complete.
  const incomplete = true;
  if (action === "upload") return { reads: [path], incomplete };
  if (action !== "navigate") return { incomplete };
  const destination = await destinationOf(url, workspace);
  if (destination.protocol === "file:") return { reads: [await fileOf(destination)], incomplete };
  return { address: destination.href, incomplete };
}

export async function reviewAction(
  options: BrowserOptions,
  args: Arguments,
  context: BuiltinContext,
): Promise<BuiltinReview> {
  const { say } = options;
  const free = { ask: false, description: say(`In the browser: ${args.action}`, `浏览器操作：${args.action}`) };
  switch (args.action) {
    case "navigate": {
      const open = (what: string): string => say(`Open in the browser: ${what}`, `在浏览器中打开：${what}`);
      const url = await destinationOf(args.url ?? "", context.workspace);
      if (url.protocol !== "file:") return { ask: false, description: open(url.href) };
      const file = await fileOf(url);
      return { ...(await reviewRead(options, file, context, open)), facts: [`real path ${file}`] };
    }
    case "click":
    case "fill":
    case "select":
    case "press":
    case "upload":
      return reviewInput(options, args, context);
    case "back":
      return free;
    case "wait":
      // It saves the downloads that have arrived meanwhile.
      return { ...free, paths: [context.workspace], onlyPaths: true };
    case "screenshot":
      if (!args.path) return { ...free, onlyPaths: true };
      if (!/\.png$/i.test(args.path)) throw new Error("A screenshot is a PNG file: end its path in .png.");
      return reviewWrite(options, args.path, context, (path) =>
        say(`Save a screenshot as ${showPath(path)}`, `将截图保存为 ${showPath(path)}`),
      );
    default:
      return { ...free, onlyPaths: true };
  }
}

async function reviewInput(
  { home, say, settings }: BrowserOptions,
  { action, ref, selector, text, path = "", accept }: Arguments,
  { thread, workspace }: BuiltinContext,
): Promise<BuiltinReview> {
  const refs = await PageRefs.of(home, thread);
  const page = refs.url ?? "about:blank";
  const element = showPath((ref ? (refs.find(ref)?.label ?? ref) : selector) ?? "");
  const typed = text === undefined ? "" : JSON.stringify(text);
  const lines = [
    say(`In the browser: ${action}`, `浏览器操作：${action}`),
    say(`Page: ${page}`, `页面：${page}`),
    element && say(`Element: ${element}`, `元素：${element}`),
    typed && say(`Text: ${typed}`, `内容：${typed}`),
    accept && say("Answers yes if the page asks to confirm.", "如果页面弹出确认框，将选择“确定”。"),
  ];
  const facts = [`page ${page}`];
  if (action === "upload") {
    const file = await locate(path, workspace);
    const stats = await statExisting(file);
    requireFile(file, stats);
    const size = formatSize(stats.size);
    lines.push(say(`Sends the file ${showPath(file)} (${size})`, `将上传文件 ${showPath(file)}（${size}）`));
    facts.push(`file ${file}, ${stats.size} bytes, changed at ${stats.mtimeMs}`);
  }
  return { ask: asksFirst(action, settings), description: lines.filter(Boolean).join("\n"), facts };
}

/** Whether input to a page is put to a person, who then approves it for that page alone. */
export function asksFirst(action: Arguments["action"], { askToAct }: BrowserSettings): boolean {
  return action === "upload" || (askToAct && ["click", "fill", "select", "press"].includes(action));
}
