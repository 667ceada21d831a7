import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import { packageRoot } from "../base/files.js";
import { refusal } from "./route.js";

/** Nothing remote loads, so an image in a model's answer cannot carry data away. */
const PAGE_POLICY =
  "default-src 'self'; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'; " +
  "object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/**
 * For HTML that the agent wrote: its scripts run, but in an origin of their own and with no network. They get a form's
 * `submit` event, and the form itself is sent nowhere.
 */
const FRAME_POLICY =
  "sandbox allow-scripts allow-forms; form-action 'none'; default-src 'none'; " +
  "script-src 'unsafe-inline' 'unsafe-eval' data:; " +
  "style-src 'unsafe-inline' data:; img-src data: blob:; media-src data: blob:; font-src data:; frame-ancestors 'self'";

export const ASSET_PATHS = ["/", "/:name{[\\w-]+\\.(?:html|svg|ico|png)}", "/assets/:name{[\\w-][\\w.-]*}"];

export async function sendAsset(c: Context): Promise<Response> {
  const path = c.req.path === "/" ? "/index.html" : c.req.path;
  const bytes = await readFile(join(packageRoot, "dist/web", path)).catch(() => {
    throw refusal(404, `There is no ${path}.`);
  });
  return c.body(new Uint8Array(bytes), 200, {
    "content-type": getMimeType(path) ?? "application/octet-stream",
    "content-security-policy": path === "/frame.html" ? FRAME_POLICY : PAGE_POLICY,
    // The names under /assets hold a hash of the content.
    "cache-control": path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-cache",
  });
}
