// Skills that a web site publishes in its well-known index.
import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { UsageError } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { named } from "./catalog.js";
import type { Content } from "./contents.js";
import { chooseOne, type Source } from "./source.js";
import { Collector, unpack } from "./unpack.js";

/** Downloads an address, if the guard and the user's rules let it. `url` is where the redirects ended. */
export type Get = (url: URL) => Promise<{ url: URL; status: number; bytes: Buffer }>;

const INDEXES = ["agent-skills", "skills"].map((name) => `.well-known/${name}/index.json`);

const indexSchema = z.object({ skills: z.array(z.looseObject({ name: z.string() })) });
const entrySchema = z.union([
  z.object({
    type: z.enum(["skill-md", "archive"]),
    url: z.string(),
    digest: z.string().regex(/^sha256:[\da-f]{64}$/i),
  }),
  // The older form of the index, which has no digests.
  z.object({ files: z.array(z.string()), digest: z.never().optional() }),
]);

export interface SiteIndex extends z.infer<typeof indexSchema> {
  url: URL;
}

export async function findIndex({ location }: Source, get: Get): Promise<SiteIndex | undefined> {
  const site = new URL(location);
  const [base = "", folder] = site.pathname.split(/\/\.well-known\/([^/]*).*/);
  for (const path of INDEXES.filter((index) => !folder || index.includes(`/${folder}/`))) {
    const { url, status, bytes } = await get(new URL(`${site.origin}${base.replace(/\/$/, "")}/${path}`));
    // Many sites answer every address with their front page.
    const index = status === 200 && indexSchema.safeParse(await json(Readable.from([bytes])).catch(() => {})).data;
    if (index) return { ...index, url };
  }
  return undefined;
}

/** The files of the skill that is `wanted`, or of the only one. `label` says where they came from. */
export async function fetchListed(
  index: SiteIndex,
  wanted: string | undefined,
  { get, say }: { get: Get; say: Say },
): Promise<{ name: string; label: string; contents: Content[] }> {
  const { skills } = index;
  const listed = wanted ? named(skills, wanted) : skills.length === 1 ? skills[0] : undefined;
  if (!listed) throw chooseOne([...new Set(skills.map(({ name }) => name))], index.url.href, say);
  const { name } = listed;
  const entry = entrySchema.safeParse(listed).data;
  if (!entry) {
    throw new UsageError(
      say(
        `The index gives ${name} no known type, url and sha256 digest.`,
        `索引中 ${name} 的 type、url 或 sha256 摘要无效。`,
      ),
    );
  }

  async function bytesAt(address: string): Promise<Buffer> {
    const { url, status, bytes } = await get(new URL(address, index.url));
    if (status === 200) return bytes;
    throw new Error(say(`Could not fetch ${url.href} (HTTP ${status}).`, `无法获取 ${url.href}（HTTP ${status}）。`));
  }

  const files = new Collector(say);
  if ("files" in entry) {
    for (const path of entry.files) files.checkPath(path);
    for (const path of entry.files) {
      files.add(path, await bytesAt([name, ...path.split("/")].map(encodeURIComponent).join("/")));
    }
    return { name, label: `${index.url.href} (${say("no digest", "无摘要")})`, contents: files.contents() };
  }

  const bytes = await bytesAt(entry.url);
  const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  if (digest !== entry.digest.toLowerCase()) {
    throw new UsageError(
      say(`Refused: ${name} does not match the digest in the index.`, `已拒绝：${name} 与索引中的摘要不符。`),
    );
  }
  if (entry.type === "archive") await unpack(bytes, files, say);
  else files.add("SKILL.md", bytes);
  return { name, label: `${index.url.href} (${digest.slice(0, 19)})`, contents: files.contents() };
}
