// The process that reads one page. A failure ends it, which is how its parent learns of that.
import { readHtml } from "./html.js";

process.on("message", ({ html, address }: { html: string; address: string }) =>
  process.send?.(readHtml(html, address)),
);
