// Where disks and their files behave differently between systems.
import type { Stats } from "node:fs";

/** NTFS keeps a file this small inside its own record, where it takes up no block. */
const NTFS_RESIDENT_BYTES = 1024;

/**
 * Whether a file's content is only in the cloud, as with iCloud Drive and OneDrive: it has a size, but takes up no
 * block. On Linux that is how a sparse file looks, and every file of some network disks.
 */
export function isCloudPlaceholder({ size, blocks }: Pick<Stats, "size" | "blocks">): boolean {
  if (blocks !== 0) return false;
  return process.platform === "darwin" ? size > 0 : process.platform === "win32" && size > NTFS_RESIDENT_BYTES;
}

/** Windows renames no folder above an open file. */
export function canRenameAboveOpenFiles(): boolean {
  return process.platform !== "win32";
}

/** On Windows a deleted file may keep its name for as long as it is open: always on exFAT, and on NTFS after some programs. */
export function mayListDeletedFiles(): boolean {
  return process.platform === "win32";
}
