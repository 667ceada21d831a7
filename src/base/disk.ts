// Renaming, deleting and making folders, in ways that also work on Windows. Use these in place of Node's own.
import fs, { type PathLike } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "./errors.js";

/** What Windows says while a virus scanner, the search index or a cloud client has a file open. */
const HELD = ["EPERM", "EACCES", "EBUSY"];
const PATIENCE_MS = 5000;
/** A refusal may also be for good. After one, an undo of a thousand files must not wait in full for each. */
const AFTER_REFUSAL = { forMs: 30_000, patienceMs: 100 };
let refusedAt = Number.NEGATIVE_INFINITY;

export async function rename(from: PathLike, to: PathLike): Promise<void> {
  const pauseAfter = patienceWith(to);
  for (;;) {
    try {
      return await fs.promises.rename(from, to);
    } catch (error) {
      const { ms, check } = pauseAfter(error);
      await sleep(ms);
      check();
    }
  }
}

export function renameSync(from: PathLike, to: PathLike): void {
  patiently(to, () => fs.renameSync(from, to));
}

export function unlinkSync(path: PathLike): void {
  patiently(path, () => fs.unlinkSync(path));
}

function patiently(target: PathLike, change: () => void): void {
  const pauseAfter = patienceWith(target);
  for (;;) {
    try {
      change();
      return;
    } catch (error) {
      const { ms, check } = pauseAfter(error);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      check();
    }
  }
}

/**
 * Given a failure, the function returned throws it, or says how long to pause. `check` throws it if `target` has
 * changed since: its holder may be an editor, and what that saved must not be replaced.
 */
function patienceWith(target: PathLike): (error: unknown) => { ms: number; check(): void } {
  let first: { at: number; state: string } | undefined;
  let ms = 0;
  return (error) => {
    if (process.platform !== "win32" || !HELD.includes(codeOf(error) ?? "")) throw error;
    const now = performance.now();
    first ??= { at: now, state: stateOf(target) };
    const { at, state } = first;
    if (now - at > (at - refusedAt < AFTER_REFUSAL.forMs ? AFTER_REFUSAL.patienceMs : PATIENCE_MS)) {
      refusedAt = now;
      throw error;
    }
    ms = Math.min(ms + 10, 100);
    return {
      ms,
      check() {
        if (stateOf(target) !== state) throw error;
      },
    };
  };
}

function stateOf(path: PathLike): string {
  try {
    const { ino, size, mtimeMs } = fs.lstatSync(path);
    return `${ino} ${size} ${mtimeMs}`;
  } catch {
    return "absent";
  }
}

/** Makes a folder and those above it, unless it is there. Windows answers EPERM for a drive's root, such as `D:\`. */
export async function ensureFolder(path: string, mode?: number): Promise<void> {
  if (dirname(path) !== path) await fs.promises.mkdir(path, { recursive: true, mode });
}

export function ensureFolderSync(path: string, mode?: number): void {
  if (dirname(path) !== path) fs.mkdirSync(path, { recursive: true, mode });
}
