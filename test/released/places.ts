import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { tempFolder } from "../support/folders.js";
import { type Script, startModel } from "../support/model.js";

/** A new home and workspace with a scripted model. `files` are named from the folder that holds both. */
export async function newPlace(script: Script, files: Record<string, string | Uint8Array> = {}) {
  const root = tempFolder({ "work/notes.txt": "first\n", ...files });
  const model = await startModel(script);
  const env: Record<string, string> = { CLAWGRAPH_HOME: join(root, "home"), ...model.env };
  return { root, model, place: { cwd: join(root, "work"), env } };
}

/** Stands in for the skill directory and for a collector of traces. */
export async function startService() {
  const requests: { url: string; headers: object; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(200, { "content-type": "application/json", connection: "close" });
    response.end(JSON.stringify({ skills: [{ id: "a/b/tea", name: "tea", source: "a/b", installs: 3 }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

export const SKILL = "---\nname: tea\ndescription: Makes tea. Use it when asked for tea.\n---\nBoil the water.\n";

/** One pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
