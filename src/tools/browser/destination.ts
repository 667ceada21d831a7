import { fileURLToPath, pathToFileURL } from "node:url";
import { absolutePath } from "../../base/files.js";
import { realPath } from "../boundary.js";
import { locate, respell, statIfThere } from "../files/locate.js";

const FILE_NAME = /^[^/]+\.(x?html?|svg|pdf|png|jpe?g|gif|txt|md|json|csv)$/i;
const LOCAL_HOST = /^(localhost|[\d.]+|\[.+\]|[^/]+:\d+)([/?#]|$)/i;

/** The URL of what the model wrote: a URL, a bare host name, or the path of a file. */
export async function destinationOf(written: string, workspace: string): Promise<URL> {
  const text = written.trim();
  const isHost = LOCAL_HOST.test(text);
  const hasScheme = !isHost && /^[a-z][a-z\d+.-]+:/i.test(text);
  if (!hasScheme) {
    const [, path = "", rest = ""] = text.match(/^([^?#]*)(.*)$/s) ?? [];
    if (await statIfThere(await locate(text, workspace)))
      return pathToFileURL(await respell(absolutePath(text, workspace)));
    const isPath = /^([.~/\\]|[a-z]:[\\/])/i.test(path) || FILE_NAME.test(path) || !(isHost || /^[^/]+\./.test(path));
    if (isPath) return new URL(rest, pathToFileURL(absolutePath(path, workspace)));
  }
  const address = hasScheme ? text : `${isHost ? "http" : "https"}://${text}`;
  if (!URL.canParse(address)) throw new Error(`${text} is not a URL.`);
  const url = new URL(address);
  if (/^(https?|file):$/.test(url.protocol) || url.href === "about:blank") return url;
  throw new Error(`The browser opens http, https and file URLs, not ${url.protocol} ones.`);
}

/** The real path behind a file: URL. */
export async function fileOf(url: URL | string): Promise<string> {
  // On Windows, merely looking at another machine's share would send it the user's credentials.
  if (new URL(url).host) throw new Error("A file: URL cannot name a host. Write file:///path, or just the path.");
  return realPath(fileURLToPath(url));
}
