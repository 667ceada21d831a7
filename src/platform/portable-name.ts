/** Windows is the strictest: it refuses these characters and its devices' names, and drops a last dot or space. */
const REFUSED = /^$|[\p{Cc}<>:"/\\|?*]|[\s.]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;

/** Whether every system takes this, as it is, for the name of one entry in a folder. */
export function isPortableName(name: string): boolean {
  return Buffer.byteLength(name) <= 255 && !REFUSED.test(name);
}
