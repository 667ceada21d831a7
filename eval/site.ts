import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Site {
  url: string;
  posts: URLSearchParams[];
  close(): void;
}

/** Serves a task's pages on loopback, and keeps the forms that are sent to them. It also answers as SearXNG does. */
export async function serveSite(pages: Record<string, string> = {}): Promise<Site> {
  const posts: URLSearchParams[] = [];
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://site");
    if (pathname === "/search") {
      const results = searchResults(pages, `http://${request.headers.host}`);
      return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ results }));
    }
    const posted = request.method === "POST";
    if (posted) posts.push(new URLSearchParams(await text(request).catch(() => "")));
    const page = posted ? "<p>OK</p>" : pages[request.url ?? ""];
    response.writeHead(page ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(page);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/`, posts, close: () => server.close().closeAllConnections() };
}

function searchResults(pages: Record<string, string>, origin: string): object[] {
  return Object.entries(pages).map(([path, html]) => ({
    url: origin + path,
    title: /<title>([^<]*)/.exec(html)?.[1],
    content: /<p>([^<]*)/.exec(html)?.[1],
  }));
}
