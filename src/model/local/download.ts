import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { appendFile, mkdir, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { rename } from "../../base/disk.js";
import { fetchFor } from "../fetch.js";
import { causeOf, findOnHub, type HubFile } from "./hub.js";
import type { LocalOptions } from "./types.js";

const SILENCE_MS = 60_000;
const REPORT_MS = 30_000;

/** Fetches a file from the hub, going on from where an earlier try stopped. `file` appears only once it is verified. */
export async function download(name: string, file: string, options: LocalOptions): Promise<void> {
  const { settings, signal, onProgress } = options;
  const { say } = settings;
  const remote = await findOnHub(name, options);
  // Named by its checksum, so that pieces of two versions are never joined.
  const part = `${file}.${remote.sha256.slice(0, 12)}.part`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  const [size, folder] = [megabytes(remote.size), dirname(file)];
  const text = say(`Downloading ${name} (${size}) to ${folder}`, `正在下载 ${name}（${size}），保存到 ${folder}`);
  onProgress({ type: "notice", text });

  try {
    await fetchRest(remote, part, options);
    if ((await sha256Of(part, signal)) === remote.sha256) return await rename(part, file);
  } catch (error) {
    signal?.throwIfAborted();
    // Another process fetched it at the same time, and finished first.
    if (existsSync(file)) return;
    throw new Error(
      say(
        `The download stopped (${causeOf(error)}). Try again, and it goes on from there.`,
        `下载中断（${causeOf(error)}）。重试即可从中断处继续。`,
      ),
    );
  }
  await rm(part, { force: true });
  throw new Error(
    say(
      "The download does not match its checksum, and was removed. Try again.",
      "下载的文件未通过校验，已删除。请重试。",
    ),
  );
}

async function fetchRest({ url, size }: HubFile, part: string, options: LocalOptions): Promise<void> {
  await appendFile(part, "");
  const had = (await stat(part)).size;
  if (had >= size) return;
  const { env, say } = options.settings;
  const stalled = new AbortController();
  const silence = setTimeout(() => stalled.abort(new Error(say("no data", "收不到数据"))), SILENCE_MS);
  const signal = AbortSignal.any([stalled.signal, ...(options.signal ? [options.signal] : [])]);
  try {
    const { ok, status, body } = await fetchFor(env)(url, { headers: { range: `bytes=${had}-` }, signal });
    if (!ok || !body) throw new Error(`HTTP ${status}`);
    const start = status === 206 ? had : 0;
    const report = reporter(size, options);
    let received = start;
    async function* counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        silence.refresh();
        received += chunk.length;
        report(received);
        yield chunk;
        if (received > size) return;
      }
    }
    // Written in place, not appended: two processes then write the same bytes to the same places.
    await pipeline(counted(body), createWriteStream(part, { flags: "r+", start }));
    if (received < size) throw new Error(`${megabytes(received)} / ${megabytes(size)}`);
  } finally {
    clearTimeout(silence);
  }
}

/** Reports each tenth, and more often on a slow line. */
function reporter(size: number, { onProgress }: LocalOptions): (received: number) => void {
  let last = { tenth: 0, time: Date.now() };
  return (received) => {
    const percent = Math.floor((100 * received) / size);
    const now = { tenth: Math.floor(percent / 10), time: Date.now() };
    if (now.tenth === last.tenth && now.time - last.time < REPORT_MS) return;
    last = now;
    onProgress({ type: "notice", text: `${percent}% (${megabytes(received)} / ${megabytes(size)})` });
  };
}

async function sha256Of(file: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash, { signal });
  return hash.digest("hex");
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}
