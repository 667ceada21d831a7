import type { Say } from "../../config/language.js";
import { absolutePath } from "../../config/paths.js";
import type { Boundary } from "../boundary.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
import { otherNames } from "./hard-links.js";
import { locate, oneLine } from "./locate.js";
import type { Readable } from "./missing.js";

export interface Reviewer {
  boundary: Boundary;
  say: Say;
}

export function readableIn({ boundary }: Pick<Reviewer, "boundary">, context: BuiltinContext): Readable {
  return { workspace: context.workspace, has: (path) => boundary.mayRead(path, context) && !context.hides?.(path) };
}

/** Words a call for a person, given its real path. */
type Describe = (path: string) => string | Promise<string>;

export async function reviewRead(
  { boundary }: Reviewer,
  written: string,
  context: BuiltinContext,
  describe: (shown: string) => string,
): Promise<BuiltinReview> {
  const { path, ...review } = await reviewPath(written, context, (real) => describe(oneLine(real)));
  return { ...review, ask: !boundary.mayRead(path, context) };
}

export async function reviewWrite(
  { boundary, say }: Reviewer,
  written: string,
  context: BuiltinContext,
  describe: Describe,
): Promise<BuiltinReview> {
  const { path, ...review } = await reviewPath(written, context, describe);
  // A write changes the file under each of its names, so each is judged, and recorded for undo.
  const { found, elsewhere } = await otherNames(path, context.folders);
  const paths = [path, ...found];
  const notes = found
    .map(oneLine)
    .map((name) => say(`Also changes its hard link ${name}`, `其硬链接 ${name} 会一同改变`));
  if (elsewhere > 0) {
    notes.push(
      say(
        `Also changes ${elsewhere} hard link(s) not found in the workspace. Undo will not take that back.`,
        `另有 ${elsewhere} 个硬链接未在工作区内找到，它们会一同改变，且无法撤销。`,
      ),
    );
  }
  return {
    ...review,
    description: [...notes, review.description].join("\n"),
    ask: elsewhere > 0 || !paths.every((each) => boundary.mayWrite(each, context)),
    paths,
    onlyPaths: true,
    ...(elsewhere > 0 && { lasting: true }),
  };
}

async function reviewPath(
  written: string,
  { workspace }: BuiltinContext,
  describe: Describe,
): Promise<{ path: string; description: string; facts?: string[] }> {
  const path = await locate(written, workspace);
  const description = await describe(path);
  // As a fact, a link that is pointed elsewhere after approval asks again.
  return { path, description, ...(path !== absolutePath(written, workspace) && { facts: [`real path ${path}`] }) };
}
