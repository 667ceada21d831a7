import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { rewrite } from "../../base/files.js";
import { formatBytes } from "../../base/text.js";
import { digest } from "../../store/digest.js";
import type { BuiltinContext, BuiltinResult } from "../builtin.js";
import { oneLine } from "../clip.js";
import { documentToMarkdown } from "../documents/index.js";
import { type Download, download } from "./download.js";
import { AddressGuard, type GuardOptions } from "./guard.js";
import type { Obstacle, PageText } from "./html.js";
import { readHtmlInProcess } from "./html-process.js";
import { outsideText, PART_LENGTH, partOf } from "./text.js";

const MAX_HTML_BYTES = 10_000_000;
const OBSTACLES: Record<Obstacle, string> = {
  scripts: "This page seems to be built by its scripts, so it needs the browser.",
  login: "This page seems to ask for a log-in, so it needs the browser, where the user can log in.",
  "bot check": "This seems to be a check for bots, so the page needs the browser, where the user can pass it.",
};

interface Page extends PageText {
  url: string;
  status: number;
}

/** One call of `web_fetch`. A long page is kept with the thread's output, so that its parts are of one version. */
export async function fetchForModel(
  url: URL,
  offset: number,
  { home, env, hostCheck }: GuardOptions & { env: NodeJS.ProcessEnv },
  context: BuiltinContext,
): Promise<BuiltinResult> {
  const fileFor = (address: string): string =>
    join(context.outputFolder, `page-${digest(address.replace(/#.*/s, ""))}.json`);
  const kept = offset > 0 ? await readFile(fileFor(url.href), "utf8").catch(() => "") : "";
  if (kept) return resultOf(JSON.parse(kept), offset);

  const route = { env, guard: new AddressGuard(home), checkHost: await hostCheck(context, "web_fetch") };
  const found = await download(url, route, context.signal);
  const page: Page = { url: found.url.href, status: found.status, ...(await textOf(found, context)) };
  // After a redirect, the model may ask for more by either address.
  for (const file of new Set([url.href, page.url].map(fileFor))) {
    if (page.text.length <= PART_LENGTH || page.status >= 400) await rm(file, { force: true });
    else {
      await mkdir(context.outputFolder, { recursive: true });
      await rewrite(file, () => JSON.stringify(page));
    }
  }
  return resultOf(page, offset);
}

function resultOf({ url, status, text, obstacle, refresh }: Page, offset: number): BuiltinResult {
  const source = `Address: ${oneLine(url, 1000)}`;
  const advice = obstacle && OBSTACLES[obstacle];
  if (status >= 400) {
    const next = advice ?? (status === 401 || status === 403 ? "The page may need the browser." : "");
    const lead = `Error: The server answered ${status}. ${next}`.trim();
    return { text: `${lead}\n${outsideText(`${source}\n${oneLine(text, 500)}`)}`, failed: true };
  }
  const { part, note } = partOf(text, offset, "web_fetch");
  const onward = refresh && `Continues at: ${oneLine(refresh, 1000)}`;
  const marked = outsideText([source, onward, part || (text ? "" : "(No text.)")].filter(Boolean).join("\n"));
  return {
    text: [advice && `[${advice}]`, marked, note].filter(Boolean).join("\n"),
    details: { url: oneLine(url, 1000) },
  };
}

async function textOf({ url, status, headers, bytes }: Download, context: BuiltinContext): Promise<PageText> {
  const contentType = headers.get("content-type") ?? "";
  const type = /^[\w.+-]+\/[\w.+-]+/.exec(contentType)?.[0].toLowerCase() ?? "";
  const head = bytes.toString("latin1", 0, 8192);
  const isHtml = type ? /\/(x?html)/.test(type) : /<(!doctype html|html|head|body)\b/i.test(head);
  const encoding = encodingOf(bytes, contentType, isHtml || type.endsWith("xml") ? head : "");
  if (head.startsWith("%PDF-") || (head.includes("\0") && !encoding.startsWith("utf-16"))) {
    const text = status >= 400 ? "" : await documentText(bytes, context);
    if (text !== undefined) return { text };
    const what = `${oneLine(type, 80) || "no type"}, ${formatBytes(bytes.length)}`;
    throw new Error(`This is a file (${what}), not text or a document. Download it with the browser.`);
  }
  if (!isHtml) return { text: legacyHookDecode(bytes, encoding) };
  if (bytes.length > MAX_HTML_BYTES)
    throw new Error(`The page is over the limit of ${formatBytes(MAX_HTML_BYTES)} of HTML. Try the browser.`);
  const page = await readHtmlInProcess(legacyHookDecode(bytes, encoding), url.href, context.signal);
  return headers.get("cf-mitigated") === "challenge" ? { ...page, obstacle: "bot check" } : page;
}

async function documentText(bytes: Buffer, { outputFolder, signal }: BuiltinContext): Promise<string | undefined> {
  const file = join(outputFolder, `download-${randomUUID()}`);
  await mkdir(outputFolder, { recursive: true });
  try {
    await writeFile(file, bytes, { mode: 0o600 });
    return await documentToMarkdown(file, signal);
  } finally {
    await rm(file, { force: true });
  }
}

/** A BOM, the header, and the markup's own declaration, in that order. Undeclared text that is not UTF-8 is often GBK. */
function encodingOf(bytes: Buffer, contentType: string, markup: string): string {
  const known = (label = ""): string | undefined => normalizeEncoding(label)?.replace("replacement", "") || undefined;
  const inHeader = known(/charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1]);
  const declared = /<(?:meta[^<>]*?charset|\?xml[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)/i.exec(
    markup.replace(/<!--.*?(-->|$)/gs, ""),
  );
  // Markup that could be read as ASCII is not UTF-16, whatever it says.
  const inMarkup = known(declared?.[1])?.replace(/^utf-16.*/, "utf-8");
  const stated = getBOMEncoding(bytes) ?? inHeader ?? inMarkup;
  if (stated) return stated;
  if (isUtf8(bytes)) return "utf-8";
  return legacyHookDecode(bytes, "gb18030").includes("\ufffd") ? "windows-1252" : "gb18030";
}
