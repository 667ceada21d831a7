import { DocumentError } from "../kind.js";
import { Archive, targetsOf } from "./archive.js";
import { table } from "./table.js";

/** An Office file as Markdown, and any other zip as the list of its entries. */
export async function* zipLines(path: string): AsyncGenerator<string> {
  const archive = await Archive.open(path);
  try {
    const [part = ""] = targetsOf(await archive.relations(""), "officeDocument");
    const root = part.endsWith(".xml") ? await archive.xml(part) : undefined;
    if (root?.name === "document") yield* (await import("./word.js")).wordLines(archive, part, root);
    else if (root?.name === "workbook") yield* (await import("./excel.js")).excelLines(archive, part, root);
    else if (root?.name === "presentation") yield* (await import("./slides.js")).slideLines(archive, part, root);
    else if (part.endsWith(".bin") || (archive.has("mimetype") && archive.has("content.xml"))) {
      throw new DocumentError(
        "The file is in OpenDocument or .xlsb format. Call shell to convert a copy with " +
          "`soffice --headless --convert-to docx` (or xlsx, pptx), or ask the user to save it in that format.",
      );
    } else yield* listing(archive);
  } finally {
    archive.close();
  }
}

function listing({ entries }: Archive): string[] {
  const rows = entries.map(({ name, entry }) => [
    entry.isEncrypted() ? `${name} (encrypted)` : name,
    String(entry.uncompressedSize),
  ]);
  const total = entries.reduce((sum, { entry }) => sum + entry.uncompressedSize, 0);
  return [
    `[A zip of ${entries.length} entries, ${total} bytes when unpacked. To read one, unpack it with shell or python.]`,
    ...table([["Name", "Bytes"], ...rows]),
  ];
}
