import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { Prompts } from "../contract.js";
import type { Client, WechatSettings } from "./api.js";
import { request, webAddress } from "./api.js";

const CODES = 3;
const CODE_MS = 8 * 60_000;

const codeSchema = z.object({ qrcode: z.string().min(1), qrcode_img_content: z.string().min(1) });
const statusSchema = z.object({
  status: z.string(),
  bot_token: z.string().optional(),
  baseurl: webAddress.optional().catch(undefined),
  redirect_host: z.string().optional(),
});
type Status = z.infer<typeof statusSchema>;

/** Binds a bot to the WeChat account that scans a QR code. */
export async function logIn(baseURL: string, prompts: Prompts, client: Client): Promise<WechatSettings> {
  const { say } = client;
  for (let count = 0; count < CODES; count++) {
    const code = await newCode(baseURL, client);
    if (count > 0) prompts.warn(say("That code is no longer valid. Scan this one.", "二维码已失效，请扫描新的。"));
    prompts.showQrCode(code.qrcode_img_content);
    const login = await awaitScan(baseURL, code.qrcode, prompts, client);
    if (login) return login;
  }
  throw new Error(say(`${CODES} QR codes expired. Try again later.`, `二维码已失效 ${CODES} 次，请稍后再试。`));
}

async function newCode(baseURL: string, client: Client): Promise<z.infer<typeof codeSchema>> {
  try {
    const body = { local_token_list: [] };
    return codeSchema.parse(await request(baseURL, "get_bot_qrcode?bot_type=3", { body }, client));
  } catch (error) {
    const reason = messageOf((error as Error).cause ?? error);
    throw new Error(client.say(`${baseURL} gave no QR code: ${reason}`, `无法从 ${baseURL} 获取二维码：${reason}`));
  }
}

/** Waits until the person has confirmed on their phone. Returns undefined if the code expires first. */
async function awaitScan(
  start: string,
  qrcode: string,
  prompts: Prompts,
  client: Client,
): Promise<WechatSettings | undefined> {
  const { say } = client;
  let baseURL = start;
  let digits = "";
  for (const end = Date.now() + CODE_MS; Date.now() < end; ) {
    const { status, bot_token, baseurl, redirect_host } = await statusOf(baseURL, qrcode, digits, client);
    if (status === "confirmed" && bot_token) return { token: bot_token, baseURL: baseurl ?? baseURL };
    if (status === "expired" || status === "verify_code_blocked") return undefined;
    if (status === "confirmed" || status === "binded_redirect") {
      throw new Error(
        say("WeChat gave no token. The account may be bound already.", "微信没有返回令牌，该账号可能已经绑定。"),
      );
    }
    if (status === "scaned") digits = "";
    if (status === "scaned_but_redirect" && redirect_host) baseURL = `${new URL(start).protocol}//${redirect_host}`;
    if (status.includes("need_verifycode")) digits = await askDigits(Boolean(digits), prompts, say);
    else await sleep(500);
  }
  return undefined;
}

function askDigits(again: boolean, prompts: Prompts, say: Say): Promise<string> {
  const message = again
    ? say("Those did not match. The digits on your phone", "数字不匹配，请重新输入手机上显示的数字")
    : say("The digits on your phone", "手机上显示的数字");
  return prompts.text(message, (typed = "") =>
    /^\d+$/.test(typed.trim()) ? undefined : say("Type only digits.", "请只输入数字。"),
  );
}

/** This is a long poll, which gateways cut short, so a failure counts as "still waiting". */
function statusOf(baseURL: string, qrcode: string, digits: string, client: Client): Promise<Status> {
  const query = new URLSearchParams({ qrcode, ...(digits && { verify_code: digits }) });
  return request(baseURL, `get_qrcode_status?${query}`, { signal: AbortSignal.timeout(35_000) }, client)
    .then((answer) => statusSchema.parse(answer))
    .catch(() => ({ status: "wait" }));
}
