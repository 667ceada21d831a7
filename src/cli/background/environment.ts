// A service starts with almost no variables. This says which of the terminal's it is given, and which it will miss.
import { homedir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readText } from "../../base/files.js";
import { VARIABLE } from "../../config/mcp.js";
import { type Settings, secretsOf } from "../../config/settings.js";
import { childEnvironment } from "../../platform/environment.js";

const PROXIES = /^(https?|no)_proxy$/i;
/** They describe the computer, and hold no key. */
const GIVEN = /^(PATH|SHELL|LANG|LC_\w+|TZ|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|NODE_EXTRA_CA_CERTS)$/;
/** They belong in the home's `.env`: some are keys, and the others would overrule a later change there. */
const SETTINGS =
  /_API_KEY$|^CLAWGRAPH_(?!HOME$|COMMAND$)|^(OPENAI|ANTHROPIC)_\w*URL$|^(MODEL_NAME|SEARXNG_URL|HF_ENDPOINT|SKILLS_API_URL)$/;

export async function serviceEnvironment(
  settings: Settings,
): Promise<{ env: Record<string, string>; missing: string[] }> {
  const { home } = settings;
  const env: Record<string, string> = { HOME: homedir(), CLAWGRAPH_HOME: home };
  for (const [name, value] of Object.entries(childEnvironment(secretsOf(settings)))) {
    // A proxy's address may hold a password.
    if (value && (GIVEN.test(name) || (PROXIES.test(name) && !value.includes("@")))) env[name] = value;
  }
  const saved = parseEnv(await readText(join(home, ".env")));
  const named = [...(await readText(join(home, "config.yaml"))).matchAll(VARIABLE)].map(([, name]) => name);
  const missing = Object.entries(process.env)
    .filter(([name]) => SETTINGS.test(name) || PROXIES.test(name) || named.includes(name))
    .flatMap(([name, value]) => (value && !env[name] && saved[name] !== value ? name : []));
  return { env, missing };
}
