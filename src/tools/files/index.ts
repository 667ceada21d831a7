import type { BuiltinTool } from "../builtin.js";
import { DocumentCache } from "../documents/cache.js";
import { editFileTool } from "./edit.js";
import { listDirectoryTool } from "./list.js";
import { readFileTool } from "./read.js";
import type { FileToolOptions } from "./review.js";
import { searchFilesTool } from "./search.js";
import { writeFileTool } from "./write.js";

export function fileTools(options: FileToolOptions): BuiltinTool[] {
  const documents = new DocumentCache();
  return [
    readFileTool(options, documents),
    listDirectoryTool(options),
    searchFilesTool(options, documents),
    writeFileTool(options),
    editFileTool(options),
  ];
}
