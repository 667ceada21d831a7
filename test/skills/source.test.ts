import { expect, test } from "vitest";
import { describeSource, parseSource } from "../../src/skills/source.js";
import { tempFolder } from "../support/folders.js";

const parse = (written: string) => parseSource(written, tempFolder(), (english) => english);
const location = "https://github.com/o/r.git";

test.for([
  ["o/r@pdf", { location, skill: "pdf" }],
  ["github:o/r@gitlab:ci", { location, skill: "gitlab:ci" }],
  ["gitlab:o/r#v2", { location: "https://gitlab.com/o/r.git", ref: "v2" }],
  ["o/r/skills/pdf#v2", { location, subfolder: "skills/pdf", ref: "v2" }],
  ["https://github.com/o/r/blob/main/skills/pdf/SKILL.md", { location, subfolder: "skills/pdf", ref: "main" }],
  ["https://example.com/r.git#v2@pdf", { location: "https://example.com/r.git", ref: "v2", skill: "pdf" }],
  ["git@example.com:r.git", { location: "git@example.com:r.git", skill: undefined }],
] as const)("%s names a repository", ([written, source]) => {
  expect(parse(written)).toMatchObject({ kind: "git", ...source });
});

test.for(["", "pdf", "--upload-pack=x", "ext::sh -c x"])("%j is no source", (written) => {
  expect(() => parse(written)).toThrow("is not a folder, a Git URL");
});

test("a source is shown without its login", () => {
  expect(describeSource(parse("https://me:token@example.com/r.git"))).toBe("https://example.com/r.git");
});
