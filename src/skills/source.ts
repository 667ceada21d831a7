import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { codeOf, UsageError } from "../base/errors.js";
import { absolutePath } from "../base/files.js";
import { type Say, visible } from "../base/text.js";
import { childEnvironment } from "../platform/environment.js";

const CLONE_TIMEOUT_MS = 120_000;
const SHOWN = 100;

const PATH = /^([.~/\\]|[a-z]:[\\/])/i;
const GIT_URL = /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)/i;
const GITHUB_PAGE = /^https:\/\/github\.com\/([\w-]+\/[\w.-]+)\/(?:tree|blob)\/([^/]+)\/?(.*?)(?:\/?SKILL\.md)?$/i;
const SITE = /^https?:\/\/[^/]+(\/?$|\/(.*\/)?\.well-known\/)/i;
const SHORT = /^(?:(github|gitlab):)?(\w[\w-]*\/[\w.-]+)(?:\/(.*))?$/;

/** Where a skill comes from. */
export interface Source {
  kind: "folder" | "git" | "site";
  /** An absolute path, what Git clones, or the address of a site. */
  location: string;
  ref?: string;
  /** A folder inside the repository. */
  subfolder?: string;
  /** Which of its skills. */
  skill?: string;
}

/** Parses a folder, a Git URL, a GitHub page, `owner/repo` or a site, then an optional `#ref` (for Git) and `@skill`. */
export function parseSource(written: string, base: string, say: Say): Source {
  const [text, skill] = splitSkill(written.trim(), base);
  const path = absolutePath(text, base);
  // With enough `..` in it, an address would name a folder too.
  if (text && !text.includes("://") && (PATH.test(text) || existsSync(path))) {
    return path.endsWith(".git")
      ? { kind: "git", location: pathToFileURL(path).href, skill }
      : { kind: "folder", location: path, skill };
  }

  const [address = "", ref] = text.split("#");
  const hosted = (host: string, repository = "", more: Partial<Source>): Source => {
    return { kind: "git", location: `https://${host}.com/${repository.replace(/\.git$/, "")}.git`, skill, ...more };
  };
  const page = GITHUB_PAGE.exec(address);
  if (page) return hosted("github", page[1], { ref: page[2], subfolder: decodeURIComponent(page[3] ?? "") });
  if (SITE.test(address) && !ref && URL.canParse(address)) return { kind: "site", location: address, skill };
  if (GIT_URL.test(address)) return { kind: "git", location: address, ref, skill };
  const short = SHORT.exec(address);
  if (short) return hosted(short[1] ?? "github", short[2], { ref, subfolder: short[3] });
  throw new UsageError(
    say(
      `"${written}" is not a folder, a Git URL, a site or owner/repo@skill.`,
      `“${written}”不是文件夹、Git 地址、网站，也不是 owner/repo@skill。`,
    ),
  );
}

/** A name may have a colon, as in `owner/repo@gitlab:ci`. But `git@host:repo` and `me@host:8080` name no skill. */
function splitSkill(whole: string, base: string): [string, string?] {
  const exists = (path: string): boolean => existsSync(absolutePath(path, base));
  const [, text, skill] = /^(.+)@([^@/\\]+)$/.exec(whole) ?? [];
  if (!text || !skill || exists(whole)) return [whole];
  const isHost = skill.includes(":") && (/:\d+$/.test(skill) || !(text.includes("/") || exists(text)));
  return isHost ? [whole] : [text, skill];
}

/** The error for a source that has no skill, or several, or not the one that was named. */
export function chooseOne(names: string[], label: string, say: Say): Error {
  if (names.length === 0) return new UsageError(say(`${label} holds no SKILL.md.`, `${label} 中没有 SKILL.md。`));
  const choices = visible(shortened(names).join(", "));
  return new UsageError(
    say(
      `Add @NAME to the source, to choose one of its skills: ${choices}`,
      `请在来源后面加上 @名称，从这些技能中选一个：${choices}`,
    ),
  );
}

export function shortened(items: string[]): string[] {
  return items.length > SHOWN ? [...items.slice(0, SHOWN), `… +${items.length - SHOWN}`] : items;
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
  if (!cloned.failed) {
    // Git takes a site that answers every address for an empty repository.
    const head = await git`git rev-parse --short HEAD`;
    if (head.failed) throw chooseOne([], describeSource(source), say);
    return head.stdout;
  }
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
