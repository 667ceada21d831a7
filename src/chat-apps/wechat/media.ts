// Files travel through WeChat's CDN, encrypted with AES-128-ECB under a key that the message carries.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { z } from "zod";
import { type Attachment, Refused, readAtMost } from "../contract.js";
import { type Api, type Client, webAddress } from "./api.js";

/** For when the service gives a parameter and no whole address. */
const CDN = "https://novac2c.cdn.weixin.qq.com/c2c";
const MAX_PADDING = 16;
const TRANSFER_TIMEOUT_MS = 300_000;

const optional = z.string().optional();
export const mediaItemSchema = z.object({
  media: z.object({ full_url: optional, encrypt_query_param: optional, aes_key: optional }).optional(),
  aeskey: optional,
  file_name: optional,
});
const refSchema = z.object({ url: webAddress, key: z.string() });
const slotSchema = z.object({ upload_full_url: optional, upload_param: optional });

export function attachmentOf(item: z.infer<typeof mediaItemSchema> | undefined, fallback: string): Attachment[] {
  const { full_url, encrypt_query_param, aes_key = "" } = item?.media ?? {};
  const url = full_url || (encrypt_query_param && cdn("download", { encrypted_query_param: encrypt_query_param }));
  if (!url) return [];
  // The key is base64 either of its 16 bytes or of their hexadecimal digits.
  const decoded = Buffer.from(aes_key, "base64");
  const key = item?.aeskey || decoded.toString(decoded.length === 16 ? "hex" : "latin1");
  return [{ name: item?.file_name || fallback, ref: JSON.stringify({ url, key }) }];
}

export async function download({ ref }: Attachment, maxBytes: number, { say, network }: Client): Promise<Buffer> {
  const { url, key } = refSchema.parse(JSON.parse(ref));
  const response = await network.fetch(url, { signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS) });
  if (!response.ok) {
    await response.body?.cancel();
    const status = `HTTP ${response.status}`;
    throw new Error(say(`WeChat did not give the file (${status}).`, `微信没有返回文件（${status}）。`));
  }
  const received = await readAtMost(response, maxBytes + MAX_PADDING);
  const bytes = key ? decrypt(received, key) : received;
  if (bytes.length > maxBytes)
    throw new Error(say(`The file is over ${maxBytes} bytes.`, `文件超过 ${maxBytes} 字节。`));
  return bytes;
}

/** Uploads a file for `user`, and returns the item that sends it. */
export async function upload(
  api: Api,
  user: string,
  file: { name: string; bytes: Buffer },
  { say, network }: Client,
): Promise<object> {
  const { name, bytes } = file;
  const isImage = /\.(png|jpe?g|gif|webp|bmp)$/i.test(name);
  const [aeskey, filekey] = [randomBytes(16).toString("hex"), randomBytes(16).toString("hex")];
  const cipher = createCipheriv("aes-128-ecb", Buffer.from(aeskey, "hex"), null);
  const body = Buffer.concat([cipher.update(bytes), cipher.final()]);
  const slot = slotSchema.parse(
    await api("getuploadurl", {
      filekey,
      aeskey,
      media_type: isImage ? 1 : 3,
      to_user_id: user,
      rawsize: bytes.length,
      rawfilemd5: createHash("md5").update(bytes).digest("hex"),
      filesize: body.length,
      no_need_thumb: true,
    }),
  );
  const url =
    slot.upload_full_url || (slot.upload_param && cdn("upload", { encrypted_query_param: slot.upload_param, filekey }));
  const refusal = say("WeChat did not take the file", "微信没有接受这个文件");
  if (!url) throw new Refused(refusal);

  const headers = { "Content-Type": "application/octet-stream" };
  const response = await network.fetch(url, {
    method: "POST",
    headers,
    body,
    signal: AbortSignal.timeout(TRANSFER_TIMEOUT_MS),
  });
  await response.body?.cancel();
  const { status } = response;
  const parameter = response.headers.get("x-encrypted-param");
  if (status >= 400 && status < 500 && status !== 429) throw new Refused(`${refusal} (HTTP ${status})`);
  if (status !== 200 || !parameter) throw new Error(`${refusal} (HTTP ${status})`);

  const media = { encrypt_query_param: parameter, aes_key: btoa(aeskey), encrypt_type: 1 };
  if (isImage) return { type: 2, image_item: { media, mid_size: body.length } };
  return { type: 4, file_item: { media, file_name: name, len: String(bytes.length) } };
}

function cdn(path: string, query: Record<string, string>): string {
  return `${CDN}/${path}?${new URLSearchParams(query)}`;
}

function decrypt(bytes: Buffer, key: string): Buffer {
  const decipher = createDecipheriv("aes-128-ecb", Buffer.from(key, "hex"), null);
  return Buffer.concat([decipher.update(bytes), decipher.final()]);
}
