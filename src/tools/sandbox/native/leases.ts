import { createInterface } from "node:readline";
import { program } from "../../python/environment.js";

export interface Leases {
  /** The files that have no lease, as on a disk that gives none, or where another program is writing them. */
  failed: string[];
  release(): Promise<void>;
}

/**
 * Stops whatever opens one of these files for writing, before it has changed anything, and tells `onWrite`. A read-only
 * mount would do the same, but could not be moved. Node cannot take a lease, so `python` does.
 */
export async function leaseFiles(
  files: string[],
  python: string | undefined,
  onWrite: (file: string) => void,
): Promise<Leases> {
  if (!python || files.length === 0) return { failed: files, release: async () => {} };
  const { execa } = await import("execa");
  const options = { env: {}, extendEnv: false, buffer: false, reject: false, detached: true };
  const holder = execa(python, ["-I", "-S", "-B", "-X", "utf8", program("lease")], options);
  holder.stdin.write(`${JSON.stringify(files)}\n`);
  const lines = createInterface(holder.stdout);
  const failed = await new Promise<string[]>((resolve) => {
    lines.once("close", () => resolve(files));
    lines.once("line", (first) => {
      lines.on("line", (line) => onWrite(JSON.parse(line)));
      resolve(JSON.parse(first));
    });
  });
  async function release(): Promise<void> {
    holder.stdin.end();
    await holder;
  }
  return { failed, release };
}
