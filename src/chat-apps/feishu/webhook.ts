// The SDK's own check hashes re-serialised JSON, and looks at neither the token nor the time.
import { createDecipheriv, createHash, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { readAtMost } from "../contract.js";
import type { FeishuSettings } from "./api.js";

type Keys = NonNullable<FeishuSettings["webhook"]>;

const MAX_BYTES = 1024 * 1024;
const FRESH_S = 300;

const bodySchema = z.union([
  z.object({ type: z.literal("url_verification"), token: z.string(), challenge: z.string() }),
  z.object({
    header: z.looseObject({ token: z.string(), create_time: z.string().optional() }),
    event: z.looseObject({}),
  }),
]);

/** Checks that a request is Feishu's, and acknowledges its event when `onEvent` has resolved. */
export async function answerWebhook(
  request: Request,
  { encryptKey, verificationToken }: Keys,
  onEvent: (event: unknown) => Promise<void>,
): Promise<Response> {
  const raw = await readAtMost(new Response(request.body), MAX_BYTES).catch(() => undefined);
  if (!raw) return Response.json({ msg: "The body is over 1 MB, or incomplete." }, { status: 413 });
  // One answer for every failure, so that nobody learns how far a forged body got in being decrypted.
  const refusal = Response.json({ msg: "Wrong signature, token or timestamp." }, { status: 401 });
  const body = decryptBody(raw, encryptKey);
  if (!body || !same("header" in body ? body.header.token : body.token, verificationToken)) return refusal;
  // Feishu does not sign its check of the address.
  if ("challenge" in body) return Response.json({ challenge: body.challenge });

  const header = (name: string): string => request.headers.get(`x-lark-${name}`) ?? "";
  const timestamp = header("request-timestamp");
  const signature = sha256(timestamp, header("request-nonce"), encryptKey, raw).toString("hex");
  if (!same(header("signature"), signature) || !isFresh(timestamp, body.header.create_time)) return refusal;
  return onEvent({ ...body.header, ...body.event }).then(
    () => Response.json({}),
    () => Response.json({ msg: "The event was not stored." }, { status: 500 }),
  );
}

function decryptBody(raw: Buffer, encryptKey: string): z.infer<typeof bodySchema> | undefined {
  try {
    const outer = JSON.parse(raw.toString());
    if (typeof outer.encrypt !== "string") return bodySchema.parse(outer);
    const bytes = Buffer.from(outer.encrypt, "base64");
    const cipher = createDecipheriv("aes-256-cbc", sha256(encryptKey), bytes.subarray(0, 16));
    return bodySchema.parse(JSON.parse(Buffer.concat([cipher.update(bytes.subarray(16)), cipher.final()]).toString()));
  } catch {
    return undefined;
  }
}

/**
 * Where the timestamp header is not a number, the event's creation time counts, which is signed too.
 * Units vary, but the first ten digits are always the seconds.
 */
function isFresh(timestamp: string, created = ""): boolean {
  const seconds = Number((/^\d+$/.test(timestamp) ? timestamp : created).slice(0, 10));
  return Math.abs(Date.now() / 1000 - seconds) <= FRESH_S;
}

function sha256(...parts: (string | Buffer)[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
}

function same(given: string, expected: string): boolean {
  return timingSafeEqual(sha256(given), sha256(expected));
}
