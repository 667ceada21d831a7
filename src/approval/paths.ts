import { readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, parse, sep } from "node:path";
import picomatch from "picomatch";
import { absolutePath, isInside } from "../base/files.js";
import { type Rule, ruleText } from "../config/rules.js";
import { type Boundary, realPath } from "../tools/boundary.js";
import { respell } from "../tools/files/locate.js";
import { asTyped } from "../tools/nearest.js";
import type { Finding, RuleContext } from "./finding.js";
import type { Rules } from "./rulebook.js";

interface PathRule {
  text: string;
  /** The real folder or file that its wildcards start from. */
  base: string;
  matches(path: string): boolean;
}

/** What the rules say of reading or writing one path. */
export async function findForPath(path: string, writes: boolean, rules: Rules, context: RuleContext): Promise<Finding> {
  const real = await realPath(path);
  for (const type of ["deny", "ask"] as const) {
    const found = (await pathRules(rules[type], writes, context.workspace, true)).find(
      ({ matches }) => matches(real) || matches(path),
    );
    if (found) return { type, rules: [found.text] };
  }
  const { boundary, home, say } = context;
  if (writes && real.toLowerCase() === (await realPath(join(home, "config.yaml"))).toLowerCase()) {
    return { type: "doubt", why: say("That file holds the rules.", "规则就保存在这个文件里。") };
  }
  const may: Boundary["mayRead"] = writes ? boundary.mayWrite : boundary.mayRead;
  if (may(real, context)) return { type: "allow", rules: [] };
  // A rule makes its folder count as the workspace, so our home and files that run by themselves still ask.
  const allowing = await pathRules(rules.allow, writes, context.workspace, false);
  const rule = allowing.find(({ base, matches }) => matches(real) && may(real, { folders: [base] }));
  if (rule) return { type: "allow", rules: [rule.text] };

  const isFolder = (await stat(real).catch(() => undefined))?.isDirectory();
  const folder = isFolder ? real : dirname(real);
  const offerable = !isInside(folder, homedir()) && !/[*?]/.test(folder) && may(real, { folders: [parse(real).root] });
  const offer = ruleText(writes ? "write" : "read", `${folder.split(sep).join("/")}/**`);
  return { type: "open", offers: offerable ? [offer] : [] };
}

/** The files that a search must pass over, because reading them is denied or asks. */
export async function hiddenBy(rules: Rules, workspace: string): Promise<(path: string) => boolean> {
  const hiding = await pathRules([...rules.deny, ...rules.ask], false, workspace, true);
  return (path) => hiding.some(({ matches }) => matches(path));
}

/** The topmost files and folders in `folders` that these refusing rules match. It looks only where one could. */
export async function findMatches(
  rules: Rule[],
  writes: boolean,
  workspace: string,
  folders: string[],
): Promise<string[]> {
  const refusing = await pathRules(rules, writes, workspace, true);
  const bases = refusing.map(({ base }) => asTyped(base).toLowerCase());

  async function search(path: string, isFolder: boolean): Promise<string[]> {
    if (refusing.some(({ matches }) => matches(path))) return [path];
    if (!isFolder) return [];
    const folder = asTyped(path).toLowerCase();
    if (!bases.some((base) => isInside(base, folder) || isInside(folder, base))) return [];
    const found: string[][] = [];
    for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
      if (!entry.isSymbolicLink()) found.push(await search(join(path, entry.name), entry.isDirectory()));
    }
    return found.flat();
  }

  return (await Promise.all(folders.map((folder) => search(folder, true)))).flat();
}

async function pathRules(rules: Rule[], writes: boolean, workspace: string, anyCase: boolean): Promise<PathRule[]> {
  const ofKind = rules.filter(({ kind }) => kind === (writes ? "write" : "read"));
  // A refusal also covers names that only look the same.
  const spelled = anyCase ? asTyped : (path: string): string => path.normalize();
  return Promise.all(
    ofKind.map(async ({ text, pattern = "" }) => {
      // Only `*` and `?` are wildcards: "Report (1) [draft]" is an ordinary name.
      const parts = pattern.split(sep).join("/").replace(/\/$/, "/**").split("/");
      const wild = parts.findIndex((part) => /[*?]/.test(part));
      // With its slash, because `D:` alone is not that drive's root.
      const fixed = wild < 0 ? pattern : [...parts.slice(0, wild), ""].join("/");
      const base = await realPath(await respell(absolutePath(fixed, workspace)));
      const glob = [base.split(sep).join("/").replace(/\/$/, ""), ...(wild < 0 ? [] : parts.slice(wild))].join("/");
      const escaped = spelled(glob).replace(/[()[\]{}!+@|"\\]/g, "\\$&");
      // A refusal of a folder covers what is in it.
      const isMatch = picomatch(anyCase ? [escaped, `${escaped}/**`] : escaped, { dot: true, nocase: anyCase });
      return { text, base, matches: (path) => isMatch(spelled(path).split(sep).join("/")) };
    }),
  );
}
