// Runs before every test file: no test sees the developer's own home folder, skills, keys, language or tracing.
// Files share a process, so each also puts the environment and the clock back as it found them.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, vi } from "vitest";

/** What npm, pip, Playwright and version managers need from the real home folder. */
const SHARED_FOLDERS = [
  ...[".npm", ".pip", "pip", ".config/pip", "Library/Application Support/pip", ".cache", "Library/Caches"],
  ...[".pyenv", ".asdf", ".volta", ".config/mise", ".local/share/mise"],
];
const PRIVATE =
  /^(CLAWGRAPH_|OPENAI_|ANTHROPIC_|LANGSMITH_|LANGCHAIN_|LC_|(MODEL_NAME|SKILLS_API_URL|XDG_STATE_HOME|VIRTUAL_ENV|CONDA_PREFIX)$)|_API_KEY$/;

const original = { ...process.env };
for (const name of Object.keys(process.env)) if (PRIVATE.test(name)) delete process.env[name];
const root = realpathSync(mkdtempSync(join(tmpdir(), "clawgraph-test-")));
process.env.CLAWGRAPH_HOME = join(root, "home");
process.env.LANG = "C.UTF-8";

const [realHome, userHome] = [homedir(), join(root, "user")];
mkdirSync(userHome);
for (const folder of SHARED_FOLDERS.filter((each) => existsSync(join(realHome, each)))) {
  mkdirSync(dirname(join(userHome, folder)), { recursive: true });
  symlinkSync(join(realHome, folder), join(userHome, folder), "junction");
}
if (!process.env.NPM_CONFIG_USERCONFIG) process.env.npm_config_userconfig ??= join(realHome, ".npmrc");
process.env.HOME = process.env.USERPROFILE = userHome;

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, original);
  rmSync(root, { recursive: true, force: true });
});
