import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** PATH without the folders that hold a llama-server, so that the built-in engine is used. */
export function pathWithoutLlama(): string {
  const hasOne = (folder: string) =>
    ["llama-server", "llama-server.exe"].some((name) => existsSync(join(folder, name)));
  return process.env.PATH.split(delimiter)
    .filter((folder) => !hasOne(folder))
    .join(delimiter);
}
