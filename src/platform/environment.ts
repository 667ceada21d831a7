import { delimiter, dirname } from "node:path";
import { isInside } from "../base/files.js";

const KEYS = /_API_KEY$|^CLAWGRAPH_(TOKEN|DATABASE_URL)$/i;

/** What `npm start` says about the package that it started. The other npm_config_* are the user's own settings. */
const NPM_SCRIPT = new RegExp(
  "^(INIT_CWD|npm_(package_.*|lifecycle_.*|command|execpath|node_execpath|" +
    "config_(local_prefix|global_prefix|user_agent|npm_version|node_gyp|allow_scripts)))$",
  "i",
);

/** Tells programs that nobody is there to answer a prompt, close a pager or window, or see colours. */
const UNATTENDED = {
  TERM: "dumb",
  NO_COLOR: "1",
  FORCE_COLOR: undefined,
  PAGER: "cat",
  GIT_PAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
  MPLBACKEND: "Agg",
  PYTHONUNBUFFERED: "1",
  PYTHONUTF8: "1",
  PYTHONIOENCODING: "utf-8",
};

/** The variables for a child process: the user's own, without keys. `secrets` are the values of the keys we hold. */
export function childEnvironment(secrets: string[] = []): NodeJS.ProcessEnv {
  // A short placeholder key such as "ollama" may well be part of PATH, so it must match a whole value.
  const holdsSecret = (value: string): boolean =>
    secrets.some((secret) => (secret.length < 8 ? secret !== "" && value === secret : value.includes(secret)));
  const kept = Object.entries(usersVariables()).filter(
    ([name, value]) => value !== undefined && !KEYS.test(name) && !NPM_SCRIPT.test(name) && !holdsSecret(value),
  );
  return { ...Object.fromEntries(kept), ...UNATTENDED };
}

/** Our variables, without the changes that `npm start` made to those that the user may have set too. */
function usersVariables(): NodeJS.ProcessEnv {
  // Windows spells it Path, and a plain object would end up with both spellings.
  const env: NodeJS.ProcessEnv = { ...process.env, Path: undefined, PATH: process.env.PATH };
  const manifest = env.npm_package_json;
  if (!manifest) return env;
  // `npm start --silent` would hide every later npm error, and nvm refuses to work while a prefix is set.
  if (env.npm_config_loglevel === "silent") delete env.npm_config_loglevel;
  if (env.npm_config_prefix === dirname(dirname(process.execPath))) delete env.npm_config_prefix;
  // npm puts Clawgraph's own node_modules/.bin on PATH, whose programs would be run in place of those a project lacks.
  const fromNpm = (folder: string): boolean =>
    /node_modules[\\/]\.bin$/.test(folder) && isInside(dirname(dirname(folder)), manifest);
  const folders = env.PATH?.split(delimiter).filter((folder) => !fromNpm(folder));
  return { ...env, PATH: folders?.join(delimiter) };
}
