// What the settings' routes share about keys. A key comes in, and no route gives it out.
import type { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { say } from "../../base/language.js";
import { refusal } from "../route.js";

export const keySchema = z
  .string()
  .trim()
  .regex(/^[!#-[\]-~]*$/, {
    error: () => say("a key has no spaces, quotes or full-width characters", "密钥里不能有空格、引号或全角字符"),
  })
  .optional();

/** Whoever can type an address could otherwise have a stored key sent to it. */
export function typeKeyAgain(): HTTPException {
  const english = "A stored key is not sent to a new address. Type the key for it or, if it needs none, any word.";
  return refusal(
    400,
    say(english, "已保存的密钥不会发往新地址。请输入该地址的密钥；如果不需要密钥，随便填一个词即可。"),
  );
}

export function overriddenBy(name: string): HTTPException {
  const english = `Nothing was saved, as ${name} overrides this. Change it there, and start the server again.`;
  return refusal(409, say(english, `没有保存：这项设置由 ${name} 决定。请在那里修改，然后重启服务器。`));
}
