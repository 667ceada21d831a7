import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";

const root = resolve(import.meta.dirname, "..");

function filesIn(folder: string, pattern: RegExp, recursive = true) {
  const names = readdirSync(join(root, folder), { recursive, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).map((name) => join(root, folder, name));
}

function parse(page: string) {
  const links: string[] = [];
  const anchors: string[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if ((token.type === "link" || token.type === "image") && !URL.canParse(token.href)) links.push(token.href);
    if (token.type === "heading") anchors.push(anchorOf(token.text));
  });
  return { links, anchors };
}

/** As GitHub makes it. */
function anchorOf(heading: string) {
  const kept = heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "");
  return kept.replaceAll(" ", "-");
}

const paths = [...filesIn(".", /\.md$/, false), ...filesIn("docs", /\.md$/), ...filesIn("examples", /\.md$/, false)];
const pages = new Map(paths.map((path) => [path, parse(path)]));

function resolves(link: string, page: string) {
  const [path, anchor] = link.split("#");
  const target = path ? resolve(dirname(page), path) : page;
  return anchor ? pages.get(target)?.anchors.includes(anchor) : existsSync(target);
}

test("every relative link in the manual leads to a file, and to a heading where it names one", () => {
  const all = [...pages].flatMap(([page, { links }]) => links.map((link) => ({ page, link })));
  expect(all.length).toBeGreaterThan(pages.size);
  const broken = all.filter(({ page, link }) => !resolves(link, page));
  expect(broken.map(({ page, link }) => `${relative(root, page)}: ${link}`)).toEqual([]);
});

test.each(["README.md", "README.zh-CN.md"])("%s links to every page of the manual", (readme) => {
  const linked = pages.get(join(root, readme))?.links.map((link) => resolve(root, link));
  expect(linked).toEqual(expect.arrayContaining(filesIn("docs", /\.md$/)));
});

test("every page that a message, a comment or a skill names is in the manual", () => {
  const sources = ["src", "web/src", "skills"].flatMap((folder) => filesIn(folder, /\.(tsx?|md)$/));
  const named = sources.flatMap((file) => readFileSync(file, "utf8").match(/\bdocs\/\S+?\.md(#[\w-]+)?/g) ?? []);
  expect(named.filter((link) => !resolves(link, join(root, "README.md")))).toEqual([]);
});

test("no command in the manual has a bare -- before options, which PowerShell would drop", () => {
  const broken = /\b(npm|clawgraph) [^`\n]* -- ([^`\n]* )?-.*/g;
  expect(paths.flatMap((page) => readFileSync(page, "utf8").match(broken) ?? [])).toEqual([]);
});
