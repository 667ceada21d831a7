// The language of the request or run in progress. One server speaks to people who read different ones.
import { AsyncLocalStorage } from "node:async_hooks";
import { type Say, sayFor } from "./text.js";

export type Language = "en" | "zh";

const requested = new AsyncLocalStorage<Language | undefined>();

/** Runs `work`, and all that it starts, in a language. With none, that is the system's. */
export function inLanguage<T>(language: Language | undefined, work: () => T): T {
  return requested.run(language, work);
}

export function requestedLanguage(): Language | undefined {
  return requested.getStore();
}

/** The first language of an `Accept-Language` header that we speak. */
export function languageIn(header = ""): Language | undefined {
  return /(?:^|,)\s*(en|zh)\b/.exec(header.toLowerCase())?.[1] as Language | undefined;
}

/** Speaks the requested language, or else the system's. */
export const say: Say = (english, chinese) => {
  const language = requestedLanguage();
  return sayFor(language ? { LANG: language } : process.env)(english, chinese);
};
