import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import { rename } from "../../base/disk.js";
import { flatSchema } from "../../model/schema.js";
import { clip } from "../clip.js";
import { fingerprint, serverSlug, toolName } from "./names.js";
import type { ServerOptions } from "./transports.js";

/** OpenAI refuses a request with over 128 tools, and ours and the user's own need room too. */
export const MAX_TOOLS = 100;
const LONGEST_DESCRIPTION = 2000;
const LARGEST_SCHEMA = 30_000;

const listingSchema = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      /** What the server calls it. */
      original: z.string(),
      description: z.string(),
      schema: z.record(z.string(), z.unknown()),
      /** With the unions and nulls that the model is not shown. */
      fullSchema: z.record(z.string(), z.unknown()).optional(),
    }),
  ),
  /** Each with its reason. */
  leftOut: z.array(z.string()),
});

export type Listing = z.infer<typeof listingSchema>;
export type ListedTool = Listing["tools"][number];

/** The tools that can be offered. One that a provider would refuse must not get into every later request. */
export function listingOf(all: Tool[], { name: server, entry, mask }: ServerOptions): Listing {
  const listing: Listing = { tools: [], leftOut: [] };
  const originals = all.map(({ name }) => name);
  for (const { name: original, title, description, inputSchema, execution } of all) {
    if (entry.disabledTools.includes(original)) continue;
    const name = toolName(server, original, originals);
    if (listing.tools.some((tool) => tool.name.toLowerCase() === name.toLowerCase())) continue;
    const schema = usableSchema(() => flatSchema(inputSchema), mask);
    const leaveOut = (why: string): number => listing.leftOut.push(`${original} (${why})`);
    if (!schema) leaveOut("its schema is broken or too large");
    else if (execution?.taskSupport === "required") leaveOut("it runs only as an MCP task");
    else if (listing.tools.length >= MAX_TOOLS) leaveOut(`beyond the first ${MAX_TOOLS}`);
    else {
      const fullSchema = usableSchema(() => inputSchema, mask);
      const about = clip(mask(description || title || original), LONGEST_DESCRIPTION);
      listing.tools.push({ name, original, description: about, schema, fullSchema });
    }
  }
  return listing;
}

function usableSchema(make: () => object, mask: ServerOptions["mask"]): ListedTool["schema"] | undefined {
  try {
    const text = JSON.stringify(make(), (_key, each) => (typeof each === "string" ? mask(each) : each));
    return text.length <= LARGEST_SCHEMA ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** The last listing of this very entry, so that a new process offers the tools without starting the server. */
export function savedListing(options: ServerOptions): Promise<Listing | undefined> {
  return readFile(fileOf(options), "utf8")
    .then((text) => z.object({ entry: z.literal(stampOf(options)), listing: listingSchema }).parse(JSON.parse(text)))
    .then(({ listing }) => listing)
    .catch(() => undefined);
}

export async function saveListing(options: ServerOptions, listing: Listing): Promise<void> {
  const file = fileOf(options);
  const temporary = `${file}.${randomUUID()}`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(temporary, JSON.stringify({ entry: stampOf(options), listing }));
  await rename(temporary, file);
}

function fileOf({ home, name }: ServerOptions): string {
  return join(home, "mcp", `${serverSlug(name)}.json`);
}

function stampOf({ entry }: ServerOptions): string {
  return fingerprint(JSON.stringify(entry));
}
