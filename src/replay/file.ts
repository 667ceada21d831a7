// A replay file: what a thread was told, what its model replied, and what came of it.
import { stat, writeFile } from "node:fs/promises";
import yaml from "yaml";
import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { readText } from "../base/files.js";

export const FORMAT = 1;
export const MOST_FILES = 20_000;
const MOST_BYTES = 100e6;

/** The tools that a replay really runs. They reach nothing but the thread's folders. */
export const LOCAL_TOOLS = [
  ...["read_file", "list_directory", "search_files", "write_file", "edit_file", "move_files", "delete_files"],
  ...["shell", "python", "plan", "read_skill"],
];

/** `workspace`, or `folder-2` and so on for those added to the thread, and then names that stay inside it on any system. */
const pathSchema = z
  .string()
  .regex(/^(workspace|folder-\d{1,3})(\/(?![. ]*(\/|$))[^/\\\0]+)*$/, "A path starts with workspace/, and stays in it");

/** A string is a text file. A `size` stands for a file whose content is not held. */
const contentSchema = z.union([
  z.string(),
  z.strictObject({ script: z.string() }),
  z.strictObject({ base64: z.base64() }),
  z.strictObject({ size: z.number().int().min(0).max(1e12) }),
  z.strictObject({ folder: z.literal(true) }),
]);

/** Office files and PDFs hold the time at which they were saved, so they are compared by their text. Null is "gone". */
const outcomeSchema = z.union([
  contentSchema,
  z.strictObject({ document: z.string() }),
  z.strictObject({ sha256: z.string() }),
  z.null(),
]);

function byPath<Value extends z.ZodType>(value: Value): z.ZodType<Record<string, z.output<Value>>> {
  return z
    .record(pathSchema, value)
    .refine((files) => Object.keys(files).length <= MOST_FILES, "There are too many files");
}

const callSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,128}$/),
  args: z.record(z.string(), z.unknown()),
  decision: z.enum(["approve", "edit", "reject"]).optional(),
  /** It did not run, or it reached outside the folders. It is not run again, and has this result and these `files`. */
  recorded: z.boolean().optional(),
  failed: z.boolean().optional(),
  /** Left out, any result will do. */
  result: z.string().optional(),
  files: byPath(contentSchema.nullable()).optional(),
});

const replySchema = z.strictObject({ reply: z.string(), calls: z.array(callSchema).default([]) });

/** The user took back the changes to some files, which were then like this. */
const undoneSchema = z.strictObject({ undone: byPath(contentSchema.nullable()) });

const replaySchema = z.strictObject({
  format: z.literal(FORMAT),
  holds: z.array(z.string()).default([]),
  steps: z.array(z.union([z.strictObject({ user: z.string() }), replySchema, undoneSchema])),
  /** The files at the start. */
  before: byPath(contentSchema),
  /** Those that are different at the end. */
  after: byPath(outcomeSchema),
});

export type Replay = z.output<typeof replaySchema>;
export type Reply = z.output<typeof replySchema>;
export type RecordedCall = z.output<typeof callSchema>;
export type Content = z.output<typeof contentSchema>;
export type Outcome = z.output<typeof outcomeSchema>;

/** As YAML, or as JSON if the name says so. */
export async function writeReplay(path: string, replay: Replay): Promise<void> {
  const text = /\.json$/i.test(path)
    ? `${JSON.stringify(replay, null, 2)}\n`
    : yaml.stringify(replay, { lineWidth: 0, aliasDuplicateObjects: false });
  await writeFile(path, text);
}

export async function readReplay(path: string): Promise<Replay> {
  let data: { format?: unknown } | null;
  try {
    if ((await stat(path)).size > MOST_BYTES) throw new Error("It is over 100 MB.");
    data = yaml.parse(await readText(path), { uniqueKeys: false });
  } catch (error) {
    throw new UsageError(`${path} cannot be read as a replay. ${messageOf(error)}`);
  }
  if (typeof data?.format === "number" && data.format > FORMAT) {
    throw new UsageError(
      `${path} is in format ${data.format}, and this Clawgraph reads up to ${FORMAT}. Update Clawgraph.`,
    );
  }
  const checked = replaySchema.safeParse(data);
  if (checked.success) return checked.data;
  throw new UsageError(`${path} is not a replay that can be run:\n${z.prettifyError(checked.error)}`);
}
