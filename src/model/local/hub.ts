import { deadline } from "../../base/deadline.js";
import { messageOf, UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { type Fetch, fetchFor } from "../fetch.js";
import type { LocalOptions } from "./types.js";

export interface HubFile {
  url: string;
  size: number;
  sha256: string;
}

const ANSWER_MS = 10_000;
const MAX_REDIRECTS = 5;

/** Asks Hugging Face, or the mirror that `HF_ENDPOINT` names, about `owner/repo/path`. */
export async function findOnHub(name: string, { settings, signal }: LocalOptions): Promise<HubFile> {
  const { env, say } = settings;
  const hub = env.HF_ENDPOINT?.trim().replace(/\/+$/, "") || "https://huggingface.co";
  if (!/^https?:\/\/[^@]+$/i.test(hub) || !URL.canParse(hub)) {
    throw new UsageError(say("HF_ENDPOINT must look like https://host", "HF_ENDPOINT 应形如 https://host"));
  }
  const [owner, repo, ...path] = name.split("/");
  const url = `${hub}/${owner}/${repo}/resolve/main/${path.join("/")}`;
  const { status, headers } = await head(fetchFor(env), url, deadline(ANSWER_MS, signal)).catch((error) => {
    signal?.throwIfAborted();
    throw new Error(`${say(`Cannot reach ${hub}`, `无法连接 ${hub}`)} (${causeOf(error)}). ${otherWays(say)}`);
  });
  // The hub answers 401 for a repository that does not exist.
  if ([401, 403, 404].includes(status)) {
    throw new UsageError(
      say(
        `${hub} has no public file ${name} (${status}). Check the name. For a file on this computer, start its path with ./`,
        `${hub} 上没有公开的文件 ${name}（${status}）。请检查名称；如果是本机文件，路径请以 ./ 开头。`,
      ),
    );
  }
  const size = Number(headers.get("x-linked-size") ?? headers.get("content-length"));
  const sha256 = (headers.get("x-linked-etag") ?? headers.get("etag"))?.match(/\b[0-9a-f]{64}\b/)?.[0];
  if (status < 400 && size > 0 && sha256) return { url, size, sha256 };
  const problem = say(
    `${hub} did not give the file's size and checksum (${status}).`,
    `${hub} 没有返回文件的大小和校验值（${status}）。`,
  );
  throw new Error(`${problem} ${otherWays(say)}`);
}

/** `fetch` says only "fetch failed", and keeps the reason inside. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : "") || messageOf(error);
}

/** The checksum is on the redirect to the hub's storage, so only the redirects before that one are followed. */
async function head(fetch: Fetch, url: string, signal: AbortSignal, redirects = 0): Promise<Response> {
  const headers = { "accept-encoding": "identity" };
  const response = await fetch(url, { method: "HEAD", redirect: "manual", headers, signal });
  const next = response.headers.get("location");
  if (!next || response.headers.has("x-linked-etag") || redirects === MAX_REDIRECTS) return response;
  return head(fetch, new URL(next, url).href, signal, redirects + 1);
}

function otherWays(say: Say): string {
  return say(
    "Set HF_ENDPOINT to a mirror, or name a file that you have: --model local:PATH.gguf",
    "可以把 HF_ENDPOINT 设为镜像站（如 https://hf-mirror.com），或指定已有的文件：--model local:路径.gguf",
  );
}
