import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type BrowserContext, chromium } from "playwright";
import { messageOf } from "../../base/errors.js";
import { ownerFolder } from "../../base/files.js";
import { browserInstallHint, canSandbox, findBrowser } from "../../platform/browser.js";
import { childEnvironment } from "../../platform/environment.js";
import { type BrowserOptions, isHeadless } from "./review.js";

export interface Launched {
  context: BrowserContext;
  /** Our own profile could not be had, so logins are neither there nor kept. */
  temporary: boolean;
  close(): Promise<void>;
}

/** Starts the browser on the owner's profile or, if another process has that, on a temporary one. */
export async function launch({ home, say, secrets, settings }: BrowserOptions, owner: string): Promise<Launched> {
  const executablePath = await findBrowser(settings);
  if (!executablePath) throw new Error(`No browser was found. Tell the user: ${browserInstallHint(say, settings)}`);
  const headless = isHeadless(settings);
  const start = (profile: string): Promise<BrowserContext> =>
    chromium.launchPersistentContext(profile, {
      executablePath,
      headless,
      viewport: headless ? { width: 1280, height: 720 } : null,
      chromiumSandbox: settings.sandbox && canSandbox(),
      env: childEnvironment(secrets),
      args: ["--disable-quic", "--disable-sync"],
      timeout: 30_000,
      // Signals are the front end's to handle: Ctrl-C cancels a run, and the chat goes on.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });

  const profile = join(ownerFolder(home, owner), "browser");
  await mkdir(profile, { recursive: true, mode: 0o700 });
  const own = await start(profile).catch(() => undefined);
  if (own) return { context: own, temporary: false, close: await keepSessionCookies(own, profile) };
  const context = await start("").catch((error) => {
    const reason = /sandboxing failed|No usable sandbox/i.test(messageOf(error))
      ? "Its sandbox does not work here. The user can set browser.sandbox to false in config.yaml."
      : `${messageOf(error).split("\n")[0]}\nThe user can set browser.path or browser.headless in config.yaml.`;
    throw new Error(`${executablePath} did not start. ${reason}`);
  });
  return { context, temporary: true, close: () => context.close() };
}

/** Many logins are session cookies, which a browser drops when it closes. Returns the way to close that keeps them. */
async function keepSessionCookies(context: BrowserContext, profile: string): Promise<() => Promise<void>> {
  const file = join(profile, "session-cookies.json");
  await readFile(file, "utf8")
    .then((text) => context.addCookies(JSON.parse(text)))
    .catch(() => {});
  // Left in place, it would bring back after a crash a login that has ended since.
  await rm(file, { force: true });
  return async () => {
    try {
      const cookies = (await context.cookies()).filter(({ expires }) => expires === -1);
      await writeFile(file, JSON.stringify(cookies), { mode: 0o600 });
    } finally {
      await context.close();
    }
  };
}
