import { findFor } from "../../src/approval/rules.js";
import { parseRule } from "../../src/config/rules.js";
import { createBoundary } from "../../src/tools/boundary.js";

/** What the rules say of a shell command, without running it. */
export function commandJudge({ allow = [], ask = [], deny = [] }, home: string, workspace: string, posix = true) {
  const rules = { allow: allow.map(parseRule), ask: ask.map(parseRule), deny: deny.map(parseRule) };
  const boundary = createBoundary({ home, skillFolders: () => [] });
  const place = { home, boundary, workspace, folders: [workspace], posix, say: (english) => english };
  return (command: string) => findFor({ name: "shell", touches: { command } }, rules, place);
}
