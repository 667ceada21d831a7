import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants, openSync, rmSync } from "node:fs";
import { type OnReadOpts, Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";

/**
 * A real pipe (a FIFO) for a child's output, on Linux. What Node calls a pipe is a socket, which Linux cannot open by
 * name, so `echo oops > /dev/stderr` would fail. The caller closes `writer` once the child has it.
 */
export function namedPipe(onText: (text: string) => void): { reader: Socket; writer: number } | undefined {
  if (process.platform !== "linux") return undefined;
  const path = join(tmpdir(), `clawgraph-${randomUUID()}`);
  if (spawnSync("mkfifo", ["-m", "600", path], { env: {} }).status !== 0) return undefined;
  try {
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const options = { fd, writable: false, onread: decodeInto(onText) };
    return { writer: openSync(path, constants.O_WRONLY), reader: new Socket(options) };
  } finally {
    rmSync(path);
  }
}

/** Reads into one buffer. A new one for each read piles up faster than it is collected. */
function decodeInto(onText: (text: string) => void): OnReadOpts {
  const buffer = Buffer.alloc(16_384);
  const decoder = new StringDecoder();
  function callback(length: number): boolean {
    onText(decoder.write(buffer.subarray(0, length)));
    return true;
  }
  return { buffer, callback };
}
