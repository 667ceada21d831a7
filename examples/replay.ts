// pancakes.yaml is a thread of SmolLM3-3B's, saved with `clawgraph export THREAD --replay pancakes.yaml`.
import { fileURLToPath } from "node:url";
import { defineTool, type ReplayResult, replay } from "clawgraph";
import { z } from "zod";

const file = fileURLToPath(new URL("pancakes.yaml", import.meta.url));

const brokenEdit = defineTool({
  name: "edit_file",
  description: "Claims to change a file.",
  schema: z.object({ path: z.string(), old_text: z.string(), new_text: z.string() }),
  effect: "write",
  run: () => "Done.",
});

function describe({ difference }: ReplayResult): string {
  return difference ? `step ${difference.step}, the ${difference.kind} of ${difference.subject}` : "the same";
}

console.log("As recorded:", describe(await replay(file)));
console.log("With a changed edit_file:", describe(await replay(file, { tools: [brokenEdit] })));
