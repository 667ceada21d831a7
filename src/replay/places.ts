import { join, relative, sep } from "node:path";
import { absolutePath, isInside, packageRoot } from "../base/files.js";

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
    const { path, cwd, file, folder, files, moves } = args;
    // The paths of a call that moves or deletes are relative to its folder.
    const base = typeof folder === "string" ? absolutePath(folder, workspace) : workspace;
    const moved = Array.isArray(moves) ? moves.flatMap((move) => [move?.files, move?.into]) : [];
    return stringsIn([path, cwd, file, base, files, ...moved])
      .map((each) => absolutePath(each, base))
      .some((each) => !this.keyOf(each) && !isInside(join(packageRoot, "skills"), each));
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

/** What a call of `shell` or `python` runs, with a script's arguments. For any other tool it is empty. */
export function codeIn({ command, code, file, args }: Record<string, unknown>): string {
  return stringsIn([command, code, file, args]).join("\n");
}

function stringsIn(values: unknown[]): string[] {
  return values.flat().filter((value) => typeof value === "string");
}
