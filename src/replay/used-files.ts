// Which files a thread's calls used. The file tools say so, but nothing records what a command reads, so that is told
// from the names in its code and output. In doubt a file counts as only listed, because a replay may be passed on.
import { basename, dirname, resolve } from "node:path";
import picomatch from "picomatch";
import type { Call } from "../approval/request.js";
import { absolutePath } from "../base/files.js";
import type { SeenFile } from "../tools/builtin.js";
import { codeIn } from "./places.js";

/** Code that comes upon files without naming them. */
const LISTS = /\b(ls|du|find|listdir|iterdir|scandir|walk|r?glob)\b/;
const OPENS = /\b(open|read\w*|load\w*|cat|xargs|Document|Presentation|\w+Reader)\b|-exec\b/;
/** Code that does both in one. */
const SEARCHES = /\brg\s|\bgrep\s+-\w*r|\b(grep|wc|head|tail|\w+sum)\b.*\s\*(\s|;|$)/i;
const DESCENDS = /\b(find|walk|rglob|rg)\b|\*\*\/|\bgrep\s+-\w*r/;
const GLOBS = /[^\s"'`=(),;/]*\*[^\s"'`=(),;/]*\.\w+/g;

export class UsedFiles {
  readonly #read = new Set<string>();
  /** For each command, whether it read a path. */
  readonly #commands: ((path: string) => boolean)[] = [];
  /** Text in which a file's name means that the file was there. */
  #listing = "";

  constructor(private readonly workspace: string) {}

  note({ name, args }: Omit<Call, "id">, result: string, seen: SeenFile[]): void {
    const { path, cwd = ".", folder, moves, files } = args;
    const code = codeIn(args);
    this.#listing += `${JSON.stringify([path, cwd, folder, moves, files])}\n${code}\n${result}\n`;
    for (const file of seen) this.#read.add(file.path);
    if (typeof path === "string") this.#read.add(absolutePath(path, this.workspace));
    if (code) this.#commands.push(readsOf(code, result, absolutePath(String(cwd), this.workspace)));
    if (name === "search_files") {
      for (const [, file = ""] of result.matchAll(/^(.+?):\d+: /gm)) this.#read.add(resolve(this.workspace, file));
    }
  }

  wasRead(path: string): boolean {
    return this.#read.has(path) || this.#commands.some((reads) => reads(path));
  }

  wasListed(path: string): boolean {
    return mentions(this.#listing, basename(path));
  }
}

function readsOf(code: string, output: string, workingFolder: string): (path: string) => boolean {
  const readsFound = SEARCHES.test(code) || (LISTS.test(code) && OPENS.test(code));
  const text = readsFound ? `${code}\n${output}` : code;
  const matchesGlob = picomatch(((readsFound || !LISTS.test(code)) && code.match(GLOBS)) || []);
  const descends = DESCENDS.test(code);
  return (path) => {
    const [folder, name] = [dirname(path), basename(path)];
    // A namesake in a folder that the command did not go to is another file.
    const wentThere = (): boolean => folder === workingFolder || mentions(text, basename(folder));
    return matchesGlob(name) ? descends || wentThere() : mentions(text, name) && wentThere();
  };
}

/** Whether the name stands in the text, and not only as part of a longer one. */
function mentions(text: string, name: string): boolean {
  const isPartOfName = (character = ""): boolean => /[\p{L}\p{N}_.-]/u.test(character);
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!isPartOfName(text[at - 1]) && !isPartOfName(text[at + name.length])) return true;
  }
  return false;
}
