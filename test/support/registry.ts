import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import { tempFolder } from "./folders.js";

export interface Published {
  version: string;
  /** Further fields of its package.json. */
  manifest?: object;
  files?: Record<string, string>;
}

/** A stand-in for npm's registry, on loopback. While `hang` is set, downloads never finish. */
export async function startRegistry(packages: Record<string, Published>) {
  const published = Object.entries(packages).map(([name, { version, manifest, files = {} }]) => {
    const json = { name, version, ...manifest };
    const contents = Object.entries({ ...files, "package.json": JSON.stringify(json) });
    const cwd = tempFolder(Object.fromEntries(contents.map(([path, text]) => [`package/${path}`, text])));
    execaSync("tar", ["-czf", "package.tgz", "package"], { cwd });
    return { json, tarball: readFileSync(join(cwd, "package.tgz")) };
  });
  const server = createServer((request, response) => {
    const [name, file] = decodeURIComponent(request.url.slice(1)).split("/-/");
    const found = published.find(({ json }) => json.name === name);
    if (!found) return response.writeHead(404).end("{}");
    if (file) {
      registry.downloads.push(name);
      return registry.hang ? undefined : response.end(found.tarball);
    }
    const integrity = `sha512-${createHash("sha512").update(found.tarball).digest("base64")}`;
    const version = { ...found.json, dist: { tarball: `${registry.url}/${name}/-/package.tgz`, integrity } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name, versions: { [version.version]: version } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const registry = { url: `http://127.0.0.1:${server.address().port}`, downloads: [] as string[], hang: false, close };
  return registry;
}
