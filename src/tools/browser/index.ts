import { type BuiltinTool, defineBuiltin } from "../builtin.js";
import { argumentsSchema, TAKES } from "./arguments.js";
import type { Browser } from "./browser.js";
import { type BrowserOptions, reviewAction, touchesOf } from "./review.js";

/** The `browser` tool. Whatever drives the browser loads with the first call, and `close` ends the browser. */
export function browserTools(options: BrowserOptions): {
  tools: BuiltinTool[];
  releaseIdle(): Promise<void>;
  heldThreads(): Promise<string[]>;
  releaseThread(thread: string): Promise<void>;
  close(): Promise<void>;
} {
  // One for each owner, so that nobody is given another's logins.
  const browsers = new Map<string, Promise<Browser>>();
  const tool = defineBuiltin({
    name: "browser",
    advanced: ["selector", "offset", "accept"],
    description:
      "Use web pages. First navigate to the url; the result shows the page, with a ref for each thing to click or fill. extract reads it as Markdown.",
    schema: argumentsSchema,
    actions: TAKES,
    mayBeEmpty: ["text"],
    neverOfferedWhole: true,
    summary: ({ action, url, ref, selector, path, text }) => [action, url, ref || selector, path, text].join(" "),
    // Only the page can tell a password field, so typing counts as secret until the action has looked.
    secretArguments: ({ action, accept }) => (action === "fill" || action === "press" || accept ? ["text"] : []),
    touches: (args, { workspace }) => touchesOf(args, workspace),
    review: (args, context) => reviewAction(options, args, context),
    async run(args, context) {
      const { owner } = context;
      const browser = browsers.get(owner) ?? import("./browser.js").then(({ Browser }) => new Browser(options, owner));
      browsers.set(owner, browser);
      return (await browser).call(args, context);
    },
  });
  async function forEach(work: (browser: Browser) => Promise<void>): Promise<void> {
    for (const browser of browsers.values()) await work(await browser);
  }
  return {
    tools: [tool],
    releaseIdle: () => forEach((browser) => browser.releaseIdle()),
    heldThreads: async () => (await Promise.all(browsers.values())).flatMap((browser) => browser.threads()),
    releaseThread: (thread) => forEach((browser) => browser.closeTabs(thread)),
    close: () => forEach((browser) => browser.close()),
  };
}
