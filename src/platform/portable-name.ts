import { parse, sep } from "node:path";

/** Windows is the strictest: it refuses these characters and its devices' names, and drops a last dot or space. */
const REFUSED = /^$|[\p{Cc}<>:"/\\|?*]|[\s.]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;

/** Whether every system takes this, as it is, for the name of one entry in a folder. */
export function isPortableName(name: string): boolean {
  return Buffer.byteLength(name) <= 255 && !REFUSED.test(name);
}

/**
 * Refuses a new path that Windows would not, but should: Node can make `nul` and `draft.`, which Explorer then cannot
 * open or delete, and `10:30.txt` becomes a hidden stream of a file named `10`.
 */
export function requireUsablePath(path: string): void {
  if (process.platform !== "win32") return;
  const names = path.slice(parse(path).root.length).split(sep);
  const bad = names.find((name) => REFUSED.test(name));
  if (bad === undefined) return;
  throw new Error(
    `Windows cannot use the name ${JSON.stringify(bad)}. Nothing was written. Choose one that has none of <>:"|?*, ` +
      "does not end in a dot or space, and is not a device's, such as con or nul.",
  );
}
