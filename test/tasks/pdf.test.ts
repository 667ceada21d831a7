// test/system/pdf.test.ts goes on from here, with pdfplumber from the registry.
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { testAgent } from "../support/agent.js";
import { tempFolder } from "../support/folders.js";
import { pdf, text } from "../support/pdf.js";
import { needs } from "../support/programs.js";

test("a PDF is read unasked, and the script of its skill asks before it installs what it needs", async (context) => {
  needs(context, "python3");
  const file = fileURLToPath(new URL("../../skills/pdf-extractor/scripts/extract.py", import.meta.url));
  const calls = [
    ["read_file", { path: "报告.pdf" }],
    ["read_skill", { name: "pdf-extractor" }],
    ["python", { file, args: ["报告.pdf"] }],
  ];
  const { threads, model } = await testAgent(
    calls.map((call) => ({ calls: [call] })),
    { workspace: tempFolder({ "报告.pdf": pdf([text("sales")]) }) },
  );
  const { pending } = await threads.run("What is in the report?");
  const [, read, skill] = model.requests.map(({ messages }) => messages.at(-1).content);
  expect(read).toBe("## Page 1 of 1\nsales");
  expect(skill).toContain("extract.py");
  expect(pending[0].description).toMatch(/^Installs with pip: pdfplumber/m);
});
