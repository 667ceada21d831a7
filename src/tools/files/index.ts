import type { BuiltinTool } from "../builtin.js";
import { editFileTool } from "./edit.js";
import { listDirectoryTool } from "./list.js";
import { readFileTool } from "./read.js";
import type { FileToolOptions } from "./review.js";
import { searchFilesTool } from "./search.js";
import { writeFileTool } from "./write.js";

export function fileTools(options: FileToolOptions): BuiltinTool[] {
  return [readFileTool, listDirectoryTool, searchFilesTool, writeFileTool, editFileTool].map((tool) => tool(options));
}
