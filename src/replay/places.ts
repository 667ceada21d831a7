import { join, relative, sep } from "node:path";
import { absolutePath, isInside, packageRoot } from "../base/files.js";

const PATH_ARGUMENTS = ["path", "cwd", "file", "folder"];

/** A thread's folders, which a replay file knows only by their names: `<<workspace>>`, `<<folder-2>>` and so on. */
export class Places {
  /** The longest path first, so that one folder in another keeps its own name. */
  readonly #named: [name: string, path: string][];

  constructor(readonly folders: string[]) {
    const named = folders.map((path, index): [string, string] => [index ? `folder-${index + 1}` : "workspace", path]);
    this.#named = named.sort(([, a], [, b]) => b.length - a.length);
  }

  /** A file's key in a replay file, unless it is outside the folders. */
  keyOf(path: string): string | undefined {
    const [name, folder] = this.#named.findLast(([, each]) => isInside(each, path)) ?? [];
    return folder && [name, ...relative(folder, path).split(sep).filter(Boolean)].join("/");
  }

  pathOf(key: string): string {
    const [name, ...rest] = key.split("/");
    const [, folder] = this.#named.find(([each]) => each === name) ?? [];
    if (!folder) throw new Error(`There is no ${name}.`);
    return join(folder, ...rest);
  }

  /** A copy of a value in which every string has names in place of this computer's paths. */
  withNames<Value>(value: Value): Value {
    return this.#replace(value, (text, name, path) => text.replaceAll(path, name));
  }

  withPaths<Value>(value: Value): Value {
    return this.#replace(value, (text, name, path) => text.replaceAll(name, () => path));
  }

  /** Whether a call names a file or folder that is neither in the folders nor one of our own skills'. */
  areLeftBy(args: Record<string, unknown>): boolean {
    const [workspace = ""] = this.folders;
    const paths = PATH_ARGUMENTS.flatMap((name) =>
      typeof args[name] === "string" ? absolutePath(args[name], workspace) : [],
    );
    return paths.some((path) => !this.keyOf(path) && !isInside(join(packageRoot, "skills"), path));
  }

  #replace<Value>(value: Value, change: (text: string, name: string, path: string) => string): Value {
    const all = [...this.#named, ["skills", join(packageRoot, "skills")] as const];
    return mapStrings(value, (text) =>
      all.reduce((changed, [name, path]) => change(changed, `<<${name}>>`, path), text),
    );
  }
}

export function mapStrings<Value>(value: Value, change: (text: string) => string): Value {
  return JSON.parse(JSON.stringify(value, (_key, each) => (typeof each === "string" ? change(each) : each)));
}
