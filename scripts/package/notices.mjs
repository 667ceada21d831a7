import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Writes the licence of each package that one of the bundled files, `inputs`, belongs to. */
export function writeNotices(file, inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...new Set([...folders].map(noticeOf))].sort();
  const heading = "The files in this folder include code from these packages, under these licences.";
  writeFileSync(file, `${[heading, ...notices].join(`\n\n${"=".repeat(80)}\n`)}\n`);
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  const credit = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version}${credit}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
}
