import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { childEnvironment } from "./environment.js";

/** Tells whether a command would find a program by this name. It remembers its answers, so make one for each look. */
export function installedPrograms(): (name: string) => boolean {
  const known = new Map<string, boolean>();
  const endings = process.platform === "win32" ? ["", ...(process.env.PATHEXT ?? ".EXE;.CMD;.BAT").split(";")] : [""];
  let folders: string[] | undefined;
  return (name) => {
    folders ??= (childEnvironment().PATH ?? "").split(delimiter).filter(isAbsolute);
    const found =
      known.get(name) ??
      (name === basename(name) && folders.some((folder) => endings.some((end) => isProgram(join(folder, name + end)))));
    known.set(name, found);
    return found;
  };
}

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
