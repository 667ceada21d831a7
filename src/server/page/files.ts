import { Readable } from "node:stream";
import { z } from "zod";
import { codeOf } from "../../base/errors.js";
import { refusal, route } from "../route.js";

const query = z.object({ thread: z.string().optional(), path: z.string().default(".") });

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
    async handle({ query, c }, { files }) {
      await files.upload(query, c.req.raw.body ?? [], c.req.raw.signal).catch((error) => {
        throw codeOf(error) === "EEXIST" ? refusal(409, "There is a file of that name already.") : error;
      });
      return { path: query.path };
    },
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
