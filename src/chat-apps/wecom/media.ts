import { unescape as unescapeName } from "node:querystring";
import { decryptFile } from "@wecom/aibot-node-sdk";
import { z } from "zod";
import type { Say } from "../../base/text.js";
import { type Attachment, type Network, type Port, Refused, readAtMost } from "../contract.js";

const MB = 1024 * 1024;
const MAX_PADDING = 32;

/** The address works for five minutes. */
export const mediaSchema = z.object({ url: z.url({ protocol: /^https?$/ }), aeskey: z.string().optional() });
type Media = z.infer<typeof mediaSchema>;

/** A message does not name its file: only the download's headers do. */
export async function attachmentOf(media: Media, fallback: string, network: Network): Promise<Attachment> {
  return { name: (await nameAt(media.url, network).catch(() => undefined)) || fallback, ref: JSON.stringify(media) };
}

async function nameAt(url: string, network: Network): Promise<string | undefined> {
  const response = await network.fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.body?.cancel();
  const header = Buffer.from(response.headers.get("content-disposition") ?? "", "latin1").toString();
  const [, quoted, bare] =
    /filename\*=UTF-8''([^;\s]+)/i.exec(header) ?? /filename=(?:"(.*?)"|([^;]+))/i.exec(header) ?? [];
  const name = quoted ?? bare;
  return name && unescapeName(name);
}

/** Used in place of the SDK's download, which has no limit on size. */
export async function download({ ref }: Attachment, maxBytes: number, { say, network }: Port): Promise<Buffer> {
  const { url, aeskey } = mediaSchema.parse(JSON.parse(ref));
  const response = await network.fetch(url, { signal: AbortSignal.timeout(300_000) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(
      say(
        `WeCom did not give the file (HTTP ${response.status}). It keeps one for five minutes: send it again.`,
        `企业微信没有返回文件（HTTP ${response.status}）。文件只保留五分钟，请重新发送。`,
      ),
    );
  }
  const received = await readAtMost(response, maxBytes + MAX_PADDING);
  const bytes = aeskey ? decryptFile(received, aeskey) : received;
  if (bytes.length > maxBytes)
    throw new Error(say(`The file is over ${maxBytes} bytes.`, `文件超过 ${maxBytes} 字节。`));
  return bytes;
}

/** How WeCom takes a file. A picture that is too large to be shown goes as a file. */
export function uploadType({ name, bytes }: { name: string; bytes: Buffer }, say: Say): "image" | "file" {
  if (bytes.length < 5 || bytes.length > 20 * MB) {
    throw new Refused(say("WeCom takes files of 5 bytes to 20 MB.", "企业微信只接受 5 字节到 20 MB 的文件。"));
  }
  return /\.(png|jpe?g|gif)$/i.test(name) && bytes.length <= 2 * MB ? "image" : "file";
}
