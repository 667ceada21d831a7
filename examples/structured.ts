// Reads a receipt, and gets the answer as typed data.
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "clawgraph";
import { z } from "zod";

const workspace = await mkdtemp(join(tmpdir(), "receipt-"));
await writeFile(join(workspace, "receipt.txt"), "Corner Tea\nLongjing 58.00\nTeapot 120.50\n");

const { threads, close } = await createAgent({
  workspace,
  builtinTools: ["read_file"],
  responseFormat: z.object({ shop: z.string(), items: z.array(z.object({ name: z.string(), price: z.number() })) }),
});
const { structured, error } = await threads.run("What was bought, according to receipt.txt?");
if (structured) {
  console.log(structured.shop);
  for (const { name, price } of structured.items) console.log(`${name}: ${price.toFixed(2)}`);
} else console.log(`No answer: ${error?.code}`);
await close();
