import { join } from "node:path";
import { absolutePath, isInside } from "../base/files.js";
import { type Rule, ruleText } from "../config/rules.js";
import { realPath } from "../tools/boundary.js";
import { allOf, type Finding, type RuleContext } from "./finding.js";
import { cmdletOf, spelledIn } from "./options.js";
import { findForPath } from "./paths.js";
import { isInert, isWrapper, offeredPrefix, programOf, riskyArgument } from "./programs.js";
import type { Rules } from "./rulebook.js";
import { type Redirect, readScript, type Word } from "./script.js";

/** What the rules say of a line of shell. Every command and redirect in it must be allowed. */
export async function findForCommand(
  source: string,
  cwd: string,
  rules: Rules,
  context: RuleContext,
): Promise<Finding> {
  const { say } = context;
  const allowing = rules.allow.filter(({ kind }) => kind === "command");
  const script = readScript(source);
  const findings = [findRefusal(source, rules, context)];
  if (!context.posix) return allOf([...findings, findExactly(source, allowing)]);

  if (script.unparsed || script.obstacle || script.commands.length === 0) {
    const what = script.obstacle ?? "?";
    findings.push(mustAsk(say(`Rules cannot vouch for this syntax (${what}).`, `规则无法判断这种写法（${what}）。`)));
  }
  // A `cd` may or may not have worked, so a path is judged from every folder that the shell could be in.
  const folders = [cwd];
  const patterns = allowing.map(patternOf);
  for (const words of script.commands) {
    findings.push(findForWords(words, patterns, context), await findInHome(words, folders, context));
    const target = words[0]?.value === "cd" && folders.length < 64 ? words[1] : undefined;
    if (target) folders.push(...folders.map((folder) => absolutePath(target.value, folder)));
  }
  if (folders.length >= 64) findings.push(mustAsk(say("It changes folder too often.", "切换目录的次数太多。")));
  for (const redirect of script.redirects) {
    for (const folder of folders) findings.push(await findForRedirect(redirect, folder, rules, context));
  }
  return allOf(findings);
}

/** No rule allows the call, and none can be offered. */
function mustAsk(why: string): Finding {
  return { type: "open", offers: [], why };
}

/** PowerShell is not parsed, so a rule allows only its exact text. */
function findExactly(source: string, allowing: Rule[]): Finding {
  const command = source.trim();
  if (command.split(/[\s;|&()]+/).some(isWrapper) || /[\p{Cc}$`]/u.test(command)) return { type: "open", offers: [] };
  const rule = allowing.find(({ pattern }) => pattern === command);
  return rule ? { type: "allow", rules: [rule.text] } : { type: "open", offers: [ruleText("command", command)] };
}

function findForWords(words: Word[], patterns: Pattern[], { say }: RuleContext): Finding {
  const values = words.map(({ value }) => value);
  const [program = "", ...args] = values;
  if (words[0]?.dynamic || (words.some(({ dynamic }) => dynamic) && !isInert(program))) {
    return mustAsk(say(`Part of "${program}" is known only when it runs.`, `“${program}”有一部分要到运行时才能确定。`));
  }
  if (isWrapper(program) || (program === "cd" && (args.length !== 1 || args[0]?.startsWith("-")))) {
    return mustAsk(
      say(`${program} can run anything, or change what follows.`, `${program} 可以执行任意内容，或影响后续命令。`),
    );
  }
  const fits = ({ words: wanted, prefix }: Pattern): boolean =>
    (prefix || wanted.length === words.length) &&
    wanted.every((word, index) => word === values[index] && !words[index]?.dynamic) &&
    // A risky option is allowed only where the rule spells it out, and then nothing may be added to it.
    (!prefix || riskyArgument(program, args) === undefined);
  const rule = patterns.find(fits);
  if (rule) return { type: "allow", rules: [rule.text] };

  const risky = riskyArgument(program, args);
  if (risky)
    return mustAsk(
      say(`With ${risky}, ${program} can write or execute.`, `带上 ${risky} 后，${program} 可以写文件或执行命令。`),
    );
  // The agent may rewrite a script in the workspace unasked.
  if (program.includes("/"))
    return mustAsk(say(`${program} is a file that could change.`, `${program} 的内容可能被改动。`));
  const prefix = offeredPrefix(values);
  return {
    type: "open",
    offers: [ruleText("command", prefix ? `${prefix.join(" ")} *` : values.map(quoted).join(" "))],
  };
}

/** Our home holds the rules and the keys, so no rule lets a command at it. */
async function findInHome(words: Word[], folders: string[], { home, say }: RuleContext): Promise<Finding> {
  const own = await realPath(home);
  const harmless = offeredPrefix(words.map(({ value }) => value)) !== undefined || words[0]?.value === "cd";
  const named = words.slice(1).flatMap(({ value }) => [value, value.replace(/^(-\w|[^=]*=)/, "")]);
  let finding: Finding = { type: "allow", rules: [] };
  for (const folder of folders) {
    for (const name of new Set(["", ...named])) {
      const path = await realPath(absolutePath(name, folder)).catch(() => own);
      const why = say(`It touches ${home}, which holds the rules.`, `它涉及存放规则的 ${home}。`);
      if (path === join(own, "config.yaml")) return { type: "doubt", why };
      if (isInside(own, path) || (name && !harmless && isInside(path, own))) finding = mustAsk(why);
    }
  }
  return finding;
}

async function findForRedirect(
  redirect: Redirect,
  folder: string,
  rules: Rules,
  context: RuleContext,
): Promise<Finding> {
  const { value, dynamic, writes } = redirect;
  if (value === "/dev/null" && !dynamic) return { type: "allow", rules: [] };
  const refusal = mustAsk(context.say(`The redirect to ${value} needs asking.`, `重定向到 ${value} 需要先询问。`));
  const finding = await findForPath(absolutePath(value, folder), writes, rules, context).catch(() => refusal);
  // After a link, `..` means something else to the system than it does on paper.
  const unsure = dynamic || value.split("/").includes("..");
  return finding.type === "open" || (unsure && finding.type === "allow") ? refusal : finding;
}

function quoted(word: string): string {
  return /^[\p{L}\p{N}_~/.,:=@%+-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A shell rule as words. One that ends in ` *` is a prefix. */
interface Pattern {
  text: string;
  words: string[];
  prefix: boolean;
}

function patternOf({ text, pattern = "" }: Rule): Pattern {
  const start = pattern.replace(/(^|\s+|:)\*$/, "");
  const { commands } = readScript(start);
  // A pattern of several commands fits no single one.
  const words = commands.length > 1 ? [start] : (commands[0] ?? []).map(({ value }) => value);
  return { text, words: words.length === 0 && start ? [start] : words, prefix: start !== pattern };
}

/**
 * What deny and ask rules say of a line of shell. Where allow rules match narrowly these match widely: by any path to
 * the program, with options in any spelling and other arguments in between, and behind wrappers.
 */
function findRefusal(source: string, rules: Rules, { posix, say }: RuleContext): Finding {
  const { commands, unsure } = posix
    ? possibleCommands(source)
    : { commands: suffixes(tokens(source)), unsure: /[$`]/.test(source) };
  for (const type of ["deny", "ask"] as const) {
    const patterns = rules[type].filter(({ kind }) => kind === "command").map(patternOf);
    const found = patterns.find((pattern) => commands.some((words) => resembles(words, pattern, posix)));
    if (found) return { type, rules: [found.text] };
    const mayBecome = (words: Word[]): boolean =>
      words.some(({ dynamic }) => dynamic) && patterns.some((pattern) => sameProgram(words, pattern, posix));
    if (type === "deny" && patterns.length > 0 && (unsure || commands.some(mayBecome))) {
      return { type: "doubt", why: say("A deny rule might apply once it runs.", "运行时可能触及某条禁止规则。") };
    }
  }
  return { type: "allow", rules: [] };
}

/** The commands of a script, and whatever its wrappers, and `find -exec`, might make of their arguments. */
function possibleCommands(source: string): { commands: Word[][]; unsure: boolean } {
  const script = readScript(source);
  const wrapped = script.commands.filter(([program]) => isWrapper(program?.value ?? "") || program?.value === "find");
  const hidden = [...script.commands.flatMap(([program]) => program ?? []), ...wrapped.flat()];
  // The whole line, as a shell that is fed through a pipe or a here-document gets its commands from elsewhere in it.
  const behind = wrapped.length > 0 ? suffixes(tokens(source)) : [];
  return {
    commands: [...script.commands, ...behind],
    unsure: script.unparsed || hidden.some(({ dynamic }) => dynamic),
  };
}

function tokens(source: string): Word[] {
  const values = source.replace(/['"\\]/g, "").split(/[\s;|&(){}`]+/);
  return values.slice(0, 2000).map((value) => ({ value, dynamic: false }));
}

function suffixes(words: Word[]): Word[][] {
  return words.map((_, index) => words.slice(index));
}

function sameProgram([first]: Word[], { words: [wanted] }: Pattern, posix: boolean): boolean {
  if (wanted === undefined) return true;
  const [program, named] = [programOf(first?.value ?? ""), programOf(wanted)];
  return fits(program, named) || (!posix && cmdletOf(program) === cmdletOf(named));
}

function resembles(words: Word[], pattern: Pattern, posix: boolean): boolean {
  if (!sameProgram(words, pattern, posix)) return false;
  const [first = "", ...args] = words.map(({ value }) => value);
  const ruleArgs = pattern.words.slice(1);
  const isSpelled = spelledIn(args, posix ? programOf(first) : cmdletOf(programOf(first)), ruleArgs);
  return ruleArgs.every((wanted) => args.some((arg) => fits(arg, wanted)) || isSpelled(wanted.replace(/\*$/, "")));
}

/** A `*` at either end of a rule's word stands for any text, as in `rm*` or `*.env`. */
function fits(word: string, wanted: string): boolean {
  const [text, core] = [word.toLowerCase(), wanted.toLowerCase().replace(/^\*|\*$/g, "")];
  if (wanted.startsWith("*")) return wanted.endsWith("*") ? text.includes(core) : text.endsWith(core);
  return wanted.endsWith("*") ? text.startsWith(core) : text === core;
}
