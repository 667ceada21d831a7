import { type ReactNode, useLayoutEffect, useRef } from "react";
import { folderOf, isLocal, resolvePath } from "./paths.js";
import { dataUrl, imageType, readFile } from "./transfer.js";

/** Plays HTML that the agent wrote, in a frame with an origin of its own and no network. */
export function Player({ html, title }: { html: string; title: string }): ReactNode {
  const frame = useRef<HTMLIFrameElement>(null);
  useLayoutEffect(() => {
    let focused = false;
    // The frame asks each time it loads, so a game that restarts by reloading gets its page again.
    function hand({ source, data }: MessageEvent): void {
      const inside = frame.current?.contentWindow;
      if (!inside || source !== inside || data !== "ready") return;
      inside.postMessage(html, "*");
      // Focus that is given before the frame has loaded does not reach the game. Once is enough: a page that
      // keeps asking must not pull the keyboard away from what the person is typing.
      if (!focused) inside.focus();
      focused = true;
    }
    addEventListener("message", hand);
    return () => removeEventListener("message", hand);
  }, [html]);
  return <iframe key={html} ref={frame} title={title} src="/frame.html" sandbox="allow-scripts allow-forms" />;
}

const MOST_PARTS = 50;
const TYPES: Record<string, string> = { SCRIPT: "text/javascript;charset=utf-8", LINK: "text/css;charset=utf-8" };

/** A page with the scripts, styles and images beside it built in, because its frame can fetch nothing. */
export async function bundle(html: string, thread: string | undefined, path: string): Promise<string> {
  // A parsed document runs no script and loads nothing.
  const page = new DOMParser().parseFromString(html, "text/html");
  const parts = [...page.querySelectorAll("script[src], img[src], link[rel=stylesheet]")].slice(0, MOST_PARTS);
  await Promise.allSettled(
    parts.map(async (element) => {
      const attribute = element.tagName === "LINK" ? "href" : "src";
      const href = element.getAttribute(attribute) ?? "";
      if (!isLocal(href)) return;
      const part = resolvePath(folderOf(path), href);
      element.setAttribute(
        attribute,
        await dataUrl(await readFile(thread, part), TYPES[element.tagName] ?? imageType(part)),
      );
    }),
  );
  return (page.doctype ? "<!doctype html>" : "") + page.documentElement.outerHTML;
}
