import { deadline } from "../../base/deadline.js";
import type { Get } from "../../skills/site.js";
import type { HostCheck } from "../web/guard.js";

const TOTAL_MS = 120_000;

/** Downloads from a site as `web_fetch` would. `site` has been agreed to, and any other host that it names has not. */
export function siteGetter(
  site: string,
  { home, env, checkHost }: { home: string; env: NodeJS.ProcessEnv; checkHost: HostCheck },
  signal?: AbortSignal,
): Get {
  let limit: AbortSignal | undefined;
  return async (url) => {
    const [{ download }, { AddressGuard }] = await Promise.all([
      import("../web/download.js"),
      import("../web/guard.js"),
    ]);
    const rule = url.host === new URL(site).host ? undefined : checkHost(url);
    if (rule?.type === "ask") {
      throw new Error(`The skill is at ${url.host}, which the rule ${rule.rule} asks about. Allow that host first.`);
    }
    limit ??= deadline(TOTAL_MS, signal);
    return download(url, { env, guard: new AddressGuard(home), checkHost }, limit);
  };
}
