import { copyFile, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { outputFolder } from "../base/files.js";
import type { Store } from "../store/store.js";
import { type BuiltinTool, defineBuiltin } from "./builtin.js";
import { locate, requireFile, statExisting } from "./files/locate.js";
import { type FileToolOptions, reviewRead } from "./files/review.js";

const MOST_BYTES = 30e6;

/** Lets a thread that belongs to a chat app send files there. Other threads never see the tool. */
export function sendFileTool({ store, ...options }: FileToolOptions & { store: Store }): BuiltinTool {
  return defineBuiltin({
    name: "send_file",
    description: "Send a file to the user's chat app, where they cannot open paths.",
    schema: z.object({ path: z.string() }),
    offeredIn: ({ chat }) => Boolean(chat),
    summary: ({ path }) => path,
    touches: ({ path }) => ({ reads: [path], incomplete: true }),
    async review({ path }, context) {
      const describe = (shown: string): string => options.say(`Send ${shown} to the chat`, `把 ${shown} 发送到聊天`);
      return { ...(await reviewRead(options, path, context, describe)), paths: [], onlyPaths: true, lasting: true };
    },
    async run({ path: written }, { thread, workspace, callId }) {
      const { home, threads, outbox } = store;
      const source = await locate(written, workspace);
      const stats = await statExisting(source);
      requireFile(source, stats);
      if (stats.size > MOST_BYTES) throw new Error(`Chat apps take files of ${MOST_BYTES / 1e6} MB at most.`);
      // A copy, because the file may have changed by the time the platform takes it.
      const folder = join(outputFolder(home, thread), callId);
      const path = join(folder, basename(source));
      await mkdir(folder, { recursive: true });
      await copyFile(source, path);
      const row = await threads.get(thread);
      if (row) await outbox.post(row, { type: "file", path });
      return "It is on its way.";
    },
  });
}
