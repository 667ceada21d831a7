// The portable sandbox has POSIX paths on every system. On Windows, `C:\x` is `/c/x` there, as in Git Bash.

/** Names that Windows takes for a device, a stream of a file, or another name. */
const WINDOWS_SPECIAL = /[<>:"|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** A path in the sandbox's form. One that is in that form already stays as it is. */
export function toSandboxPath(path: string, platform = process.platform): string {
  if (platform !== "win32") return path;
  return (
    path
      .replace(/^\\\\(?![?.]\\)/, "/unc/")
      .replaceAll("\\", "/")
      // A program that takes `C:/x` for a relative path has put its own folder in front.
      .replace(/^(?:.*\/)?([a-z]):(?=\/|$)/i, (_, drive: string) => `/${drive.toLowerCase()}`)
      .replace(/(?<=.)\/$/, "")
  );
}

/** The host's form of an absolute, normalised path of the sandbox. Undefined if no ordinary file can have it. */
export function toHostPath(path: string, platform = process.platform): string | undefined {
  if (platform !== "win32") return path;
  const [, first = "", ...names] = path.split("/");
  if (names.some((name) => WINDOWS_SPECIAL.test(name))) return undefined;
  if (first === "unc") return `\\\\${names.join("\\")}`;
  return /^[a-z]$/i.test(first) ? `${first.toUpperCase()}:\\${names.join("\\")}` : undefined;
}

/** Equal for two spellings that the system's usual disks take for the same path. */
export function pathKey(path: string, platform = process.platform): string {
  return platform === "win32" || platform === "darwin" ? path.normalize("NFC").toLowerCase() : path;
}
