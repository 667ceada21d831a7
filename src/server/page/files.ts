import { Readable } from "node:stream";
import { z } from "zod";
import { codeOf } from "../../base/errors.js";
import { refusal, route } from "../route.js";

const query = z.object({ thread: z.string().optional(), path: z.string().default(".") });

const entry = z.strictObject({ thread: z.string().optional(), path: z.string().min(1) });
const named = entry.extend({ name: z.string() });

export const fileRoutes = [
  route({
    at: "GET /api/files",
    summary: "List a folder of the workspace",
    query,
    handle: ({ query }, { files }) => files.list(query),
  }),
  route({
    at: "GET /api/file",
    summary: "Download a file of the workspace",
    query,
    async handle({ query }, { files }): Promise<Response> {
      return new Response(Readable.toWeb(await files.read(query)) as ReadableStream, {
        headers: { "content-type": "application/octet-stream", "content-disposition": "attachment" },
      });
    },
  }),
  route({
    at: "PUT /api/file",
    summary: "Upload the body as a new file in the workspace",
    query,
    async handle({ query, c }, { files, say }) {
      await files.upload(query, c.req.raw.body ?? [], c.req.raw.signal).catch((error) => {
        throw codeOf(error) === "EEXIST"
          ? refusal(409, say("There is a file of that name already.", "已经有同名文件了。"))
          : error;
      });
      return { path: query.path };
    },
  }),
  route({
    at: "GET /api/file/preview",
    summary: "Get the text and tables of a PDF, Word, Excel or PowerPoint file",
    query,
    handle: ({ query, c }, { files }) => files.preview(query, c.req.raw.signal),
  }),
  route({
    at: "GET /api/file/page",
    summary: "Get a PDF's page as a JPEG",
    query: query.extend({ page: z.string().regex(/^[1-9]\d{0,5}$/, "it is not a page's number") }),
    async handle({ query, c }, { files }): Promise<Response> {
      const bytes = await files.page(query, Number(query.page), c.req.raw.signal);
      return new Response(new Uint8Array(bytes), { headers: { "content-type": "image/jpeg" } });
    },
  }),
  route({
    at: "POST /api/files/folder",
    summary: "Make a folder of that name in the one at the path",
    body: named,
    handle: ({ body, c }, { files }) => files.makeFolder(body, body.name, c.req.raw.signal),
  }),
  route({
    at: "POST /api/files/rename",
    summary: "Give a file or folder a name that is free",
    body: named,
    handle: ({ body, c }, { files }) => files.rename(body, body.name, c.req.raw.signal),
  }),
  route({
    at: "POST /api/files/delete",
    summary: "Move a file or folder to the trash, or a named user's to the kept folder",
    body: entry,
    handle: ({ body, c }, { files }) => files.remove(body, c.req.raw.signal),
  }),
  route({
    at: "GET /api/threads/:thread/image",
    summary: "Get an image that a result or a message names",
    query,
    async handle({ params, query }, { files }): Promise<Response> {
      const { bytes, type } = await files.image({ ...query, ...params });
      return new Response(new Uint8Array(bytes), { headers: { "content-type": type } });
    },
  }),
];
