// Undo and delete are what a person needs when the disk is full, and both must first write to the database. So the home
// holds a file that is given up for them.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isFullDisk } from "../base/errors.js";

const SPARE_BYTES = 2 ** 20;

/** Runs `work`, and runs it again with the spare room if the disk is full. That is set aside once there is plenty. */
export async function withSpareRoom<T>(home: string, work: () => Promise<T>): Promise<T> {
  const file = join(home, "spare-room");
  const result = await work().catch((error) => {
    if (!isFullDisk(error) || !existsSync(file)) throw error;
    rmSync(file, { force: true });
    return work();
  });
  try {
    // Random, as some disks store zeros in no room.
    if (!existsSync(file) && hasRoom(home)) writeFileSync(file, randomBytes(SPARE_BYTES), { mode: 0o600 });
  } catch {
    // The next start tries again.
  }
  return result;
}

/** Whether the home's disk has room for more than a few writes. */
export function hasRoom(home: string): boolean {
  const { bavail, bsize } = statfsSync(home);
  return bavail * bsize > 4 * SPARE_BYTES;
}
