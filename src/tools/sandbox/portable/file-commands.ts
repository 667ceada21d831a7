// Our own mv, cp and rm. Those of just-bash follow links, ignore `cp -p`, and let `rm -f` fail in silence.
import { posix } from "node:path";
import { parseArgs } from "node:util";
import { toSandboxPath } from "../../../platform/portable.js";
import { fileError } from "./access.js";
import type { Files } from "./files.js";
import type { Command, Result } from "./library.js";

interface CopyOptions {
  preserve?: boolean;
  follow?: boolean;
  /** Whether a file that is in the way stays. */
  keeps?(from: string, to: string): boolean;
}

export const flag = (short: string) => ({ type: "boolean", short }) as const;
const REMOVING = { force: flag("f"), verbose: flag("v"), recursive: flag("r"), R: flag("R") };
const PLACING = {
  ...{ force: flag("f"), verbose: flag("v"), "no-clobber": flag("n"), interactive: flag("i"), update: flag("u") },
  "no-target-directory": flag("T"),
  "target-directory": { type: "string", short: "t" },
} as const;
const COPYING = { ...REMOVING, ...PLACING, archive: flag("a"), preserve: flag("p"), dereference: flag("L") };

type Placing = ReturnType<typeof parseArgs<{ options: typeof PLACING; allowPositionals: true }>>;

export function fileCommands(files: Files): Record<string, Command> {
  /** Calls `place` with each source and where it is to go. */
  function placeEach(
    name: string,
    { values, positionals }: Placing,
    cwd: string,
    place: (from: string, to: string) => void,
  ) {
    const target = values["target-directory"] ?? positionals.pop();
    if (!target || positionals.length === 0) throw new Error("missing file operand");
    const into = !values["no-target-directory"] && files.find(absolute(cwd, target))?.isDirectory;
    const many = positionals.length > 1 || values["target-directory"];
    if (many && !into) throw new Error(`target '${target}' is not a directory`);
    return forEach(name, positionals, (source) => {
      const destination = into ? posix.join(target, posix.basename(toSandboxPath(source))) : target;
      const [from, to] = [absolute(cwd, source), absolute(cwd, destination)];
      const { isDirectory } = files.stat(from, false);
      if (!into && !isDirectory && target.endsWith("/")) throw fileError("ENOTDIR", target);
      if (!isDirectory && keeper(values)(from, to)) return "";
      place(from, to);
      return values.verbose ? `${name === "mv" ? "renamed " : ""}'${source}' -> '${destination}'\n` : "";
    });
  }

  function keeper(values: Placing["values"]) {
    return (from: string, to: string): boolean => {
      const existing = files.find(to, false);
      if (existing && values.interactive) throw fileError("EEXIST", to);
      return Boolean(existing && (values["no-clobber"] || (values.update && existing.mtime >= files.stat(from).mtime)));
    };
  }

  return {
    async mv(args, { cwd }) {
      const parsed = parseArgs({ args, options: PLACING, allowPositionals: true });
      return placeEach("mv", parsed, cwd, (from, to) => move(files, from, to));
    },
    async cp(args, { cwd }) {
      const parsed = parseArgs({ args, options: COPYING, allowPositionals: true });
      const { recursive, R, archive, preserve, dereference } = parsed.values;
      const deep = recursive || R || archive;
      const options = { preserve: preserve || archive, follow: dereference || !deep, keeps: keeper(parsed.values) };
      return placeEach("cp", parsed, cwd, (from, to) => {
        if (!deep && files.stat(from).isDirectory) throw new Error("-r not specified; omitting directory");
        const [source, target] = [from, to].map((path) => files.access.locate(path, options.follow).path);
        if (`${target}/`.startsWith(`${source}/`)) throw new Error("cannot copy it onto or into itself");
        copyTree(files, from, to, options);
      });
    },
    async rm(args, { cwd }) {
      const { values, positionals } = parseArgs({
        args,
        options: { ...REMOVING, dir: flag("d") },
        allowPositionals: true,
      });
      if (positionals.length === 0 && !values.force) throw new Error("missing operand");
      return forEach("rm", positionals, (name) => {
        if (/(^|\/)\.\.?\/*$/.test(name)) throw new Error("refusing to remove '.' or '..'");
        try {
          const path = absolute(cwd, name);
          if (values.recursive || values.R) removeTree(files, path);
          else if (files.stat(path, false).isDirectory && !values.dir) throw new Error("Is a directory");
          else files.remove(path);
        } catch (error) {
          if (values.force && (error as NodeJS.ErrnoException).code === "ENOENT") return "";
          throw error;
        }
        return values.verbose ? `removed '${name}'\n` : "";
      });
    },
  };
}

export function move(files: Files, from: string, to: string): void {
  try {
    files.rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    if (files.find(to, false)) files.remove(to);
    copyTree(files, from, to, { preserve: true });
    removeTree(files, from);
  }
}

export function copyTree(files: Files, from: string, to: string, options: CopyOptions): void {
  const source = files.stat(from, options.follow ?? false);
  if (source.isDirectory) {
    const names = files.list(from);
    if (!files.find(to)?.isDirectory) files.mkdir(to);
    tryAll(names, (name) => copyTree(files, `${from}/${name}`, `${to}/${name}`, options));
  } else if (options.keeps?.(from, to)) return;
  else if (source.isSymbolicLink) {
    if (files.find(to, false)) files.remove(to);
    files.symlink(files.readlink(from), to);
  } else files.copyFile(from, to);
  if (options.preserve && !source.isSymbolicLink) files.utimes(to, source.atime, source.mtime);
}

export function removeTree(files: Files, path: string): void {
  if (files.stat(path, false).isDirectory) {
    // Without this, `rm -r ~` would go down through the folders above the view and empty it.
    files.access.toChange(files.access.locate(path, false));
    tryAll(files.list(path), (name) => removeTree(files, `${path}/${name}`));
  }
  files.remove(path);
}

/** Not normalised, as `..` after a link is the folder above the link's target. */
export function absolute(cwd: string, name: string): string {
  if (name === "") throw fileError("ENOENT", name);
  const path = toSandboxPath(name).replace(/(?<=.)\/+$/, "");
  return path.startsWith("/") ? path : `${cwd}/${path}`;
}

/** Goes on after a failure, and throws the first at the end. */
function tryAll(names: string[], work: (name: string) => void): void {
  const errors = [];
  for (const name of names) {
    try {
      work(name);
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

export function forEach(command: string, names: string[], work: (name: string) => string): Result {
  const result = { stdout: "", stderr: "", exitCode: 0 };
  for (const name of names) {
    try {
      result.stdout += work(name);
    } catch (error) {
      result.stderr += `${command}: '${name}': ${(error as Error).message}\n`;
      result.exitCode = 1;
    }
  }
  return result;
}
