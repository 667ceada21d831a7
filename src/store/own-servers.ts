import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../base/errors.js";

/**
 * Keeps every browser on this home away from a port of this process, where it could approve its own requests.
 * It holds until the returned function is called, or the process ends.
 */
export async function registerServer(home: string, port: number): Promise<() => Promise<void>> {
  await mkdir(folderIn(home), { recursive: true });
  const file = join(folderIn(home), `${port}-${process.pid}`);
  await writeFile(file, "");
  return () => rm(file, { force: true });
}

export async function registeredPorts(home: string): Promise<number[]> {
  const names = await readdir(folderIn(home)).catch((error) => {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  });
  return names.flatMap((name) => {
    const [, port, pid] = name.match(/^(\d+)-(\d+)$/) ?? [];
    return pid && isRunning(Number(pid)) ? Number(port) : [];
  });
}

function folderIn(home: string): string {
  return join(home, "servers");
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
