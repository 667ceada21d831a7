import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { codeOf, UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import type { Say } from "../base/text.js";
import { childEnvironment } from "../platform/environment.js";

const CLONE_TIMEOUT_MS = 120_000;

const PATH = /^([.~/\\]|[a-z]:[\\/])/i;
const GIT_URL = /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/i;
const GITHUB_PAGE = /^https:\/\/github\.com\/([\w-]+\/[\w.-]+)\/(?:tree|blob)\/([^/]+)\/?(.*?)(?:\/?SKILL\.md)?$/i;
const GITHUB_SHORT = /^(\w[\w-]*\/[\w.-]+)(?:\/(.*))?$/;

/** Where a skill comes from. */
export interface Source {
  kind: "folder" | "git";
  /** An absolute path, or what Git clones. */
  location: string;
  ref?: string;
  /** A folder inside the repository. */
  subfolder?: string;
  /** Which of its skills. */
  skill?: string;
}

/** Parses a folder, a Git URL, a GitHub page or `owner/repo`, then an optional `#ref` (for Git) and `@skill`. */
export function parseSource(written: string, base: string, say: Say): Source {
  const whole = written.trim();
  const split = existsSync(absolutePath(whole, base)) ? null : /^(.+)@([^@/\\:]+)$/.exec(whole);
  const [, text = whole, skill] = split ?? [];
  const path = absolutePath(text, base);
  if (text && (PATH.test(text) || existsSync(path))) {
    return path.endsWith(".git")
      ? { kind: "git", location: pathToFileURL(path).href, skill }
      : { kind: "folder", location: path, skill };
  }

  const [address = "", ref] = text.split("#");
  const github = (repository = "", more: Partial<Source>): Source => {
    return { kind: "git", location: `https://github.com/${repository.replace(/\.git$/, "")}.git`, skill, ...more };
  };
  const page = GITHUB_PAGE.exec(address);
  if (page) return github(page[1], { ref: page[2], subfolder: decodeURIComponent(page[3] ?? "") });
  if (GIT_URL.test(address)) return { kind: "git", location: address, ref, skill };
  const short = GITHUB_SHORT.exec(address);
  if (short) return github(short[1], { ref, subfolder: short[2] });
  throw new UsageError(
    say(
      `"${written}" is not a folder, a Git URL or owner/repo@skill.`,
      `“${written}”不是文件夹、Git 地址，也不是 owner/repo@skill。`,
    ),
  );
}

/** For people to read, so without a password or token. */
export function describeSource({ location, ref }: Source): string {
  return withoutLogin(location) + (ref ? `#${ref}` : "");
}

/** Clones into an empty folder, and returns the commit. Nothing from the repository runs. */
export async function clone(
  source: Source,
  folder: string,
  { say, secrets, signal }: { say: Say; secrets: string[]; signal?: AbortSignal },
): Promise<string> {
  const { execa } = await import("execa");
  const env = { ...childEnvironment(secrets), GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file", GIT_LFS_SKIP_SMUDGE: "1" };
  const git = execa({
    cwd: folder,
    env,
    extendEnv: false,
    stdin: "ignore",
    timeout: CLONE_TIMEOUT_MS,
    cancelSignal: signal,
    reject: false,
  });
  const branch = source.ref ? [`--branch=${source.ref}`] : [];
  const cloned = await git`git clone --quiet --depth=1 --config=core.autocrlf=false ${branch} -- ${source.location} .`;
  if (!cloned.failed) return (await git`git rev-parse --short HEAD`).stdout;
  if (codeOf(cloned) === "ENOENT") {
    throw new Error(say("Git is not installed. Get it at git-scm.com.", "没有安装 Git，可从 git-scm.com 下载。"));
  }
  const why = cloned.timedOut ? say("It took over 2 minutes.", "超过了 2 分钟。") : withoutLogin(cloned.stderr.trim());
  throw new Error(
    say(`Could not fetch ${describeSource(source)}. ${why}`, `无法获取 ${describeSource(source)}。${why}`),
  );
}

function withoutLogin(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/gi, "$1");
}
