import { z } from "zod";
import type { Say } from "../../config/language.js";
import { Refused } from "../contract.js";

const WRONG_CREDENTIALS = [853000, 93019, 40001];
/** A wrong or oversized parameter, a refused card, a chat that is gone. */
const NEVER_ACCEPTED = /^(4[0-4]\d{3}|4500[12]|930\d{2})$/;

const answerSchema = z.object({ errcode: z.number(), errmsg: z.string().default("") });

/** The SDK gives the code of a failed login only in its error's message. A rate limit fails a login too. */
export function connectionError(error: Error, say: Say): Error {
  const code = Number(/^Authentication failed.*\(code: (\d+)\)$/s.exec(error.message)?.[1]);
  if (!WRONG_CREDENTIALS.includes(code)) return error;
  return new Refused(
    say(
      `WeCom refused the Bot ID or the Secret (${code}). To enter them again: clawgraph setup wecom`,
      `企业微信拒绝了 Bot ID 或 Secret（${code}）。重新填写：clawgraph setup wecom`,
    ),
  );
}

/** The SDK rejects a send with WeCom's answer itself, which is no Error. */
export function sendError(thrown: unknown): unknown {
  const answer = answerSchema.safeParse(thrown).data;
  if (!answer) return thrown;
  const message = `WeCom: ${answer.errmsg.replace(/, hint:.*/s, "")} (${answer.errcode})`;
  return NEVER_ACCEPTED.test(String(answer.errcode)) ? new Refused(message) : new Error(message);
}
