import type { Say } from "../../config/language.js";
import { absolutePath } from "../../config/paths.js";
import type { Boundary } from "../boundary.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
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
  { boundary }: Reviewer,
  written: string,
  context: BuiltinContext,
  describe: Describe,
): Promise<BuiltinReview> {
  const { path, ...review } = await reviewPath(written, context, describe);
  return { ...review, ask: !boundary.mayWrite(path, context), paths: [path], onlyPaths: true };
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
