import { type BuiltinReview, type BuiltinTool, defineBuiltin } from "../builtin.js";
import type { SkillTools } from "../skills/read.js";
import { type Arguments, commonSchema, fullSchema, SKILL, TAKES } from "./arguments.js";
import type { Browser } from "./browser.js";
import type { BrowserOptions } from "./review.js";

const DESCRIPTION =
  "Use web pages. First navigate to the url; the result shows the page, with a ref for each thing to click or fill. extract reads it as Markdown.";

/** The `browser` tool. Whatever drives the browser loads with the first call, and `close` ends the browser. */
export function browserTools(options: BrowserOptions): {
  tools: BuiltinTool[];
  skills: SkillTools[];
  releaseIdle(): Promise<void>;
  heldThreads(): Promise<string[]>;
  releaseThread(thread: string): Promise<void>;
  close(): Promise<void>;
} {
  // One for each owner, so that nobody is given another's logins.
  const browsers = new Map<string, Promise<Browser>>();
  // A call is reviewed just before it runs, with the same object as its arguments.
  const reviews = new WeakMap<Arguments, BuiltinReview>();

  function toolWith(schema: typeof fullSchema): BuiltinTool {
    return defineBuiltin({
      name: "browser",
      advanced: ["selector", "offset", "accept", "x", "y"],
      description: DESCRIPTION,
      schema,
      actions: TAKES,
      mayBeEmpty: ["text"],
      neverOfferedWhole: true,
      summary: async (args, { thread }) => (await import("./review.js")).summaryOf(options, args, thread),
      // Only the page can tell a password field, so typing counts as secret until the action has looked.
      secretArguments: ({ action, accept }) =>
        /^(fill|fill_form|press|type)$/.test(action) || accept ? ["text", "fields"] : [],
      touches: async (args, { workspace }) => (await import("./review.js")).touchesOf(args, workspace),
      async review(args, context) {
        const { reviewAction } = await import("./review.js");
        const browser = await browsers.get(context.owner);
        const review = await reviewAction(options, args, context, {
          foresee: async () => browser?.foresee(args, context),
          present: async () => browser?.present(context.thread) ?? false,
        });
        reviews.set(args, review);
        return review;
      },
      async run(args, context) {
        const { owner } = context;
        const browser =
          browsers.get(owner) ?? import("./browser.js").then(({ Browser }) => new Browser(options, owner));
        browsers.set(owner, browser);
        return (await browser).call({ args, context, review: reviews.get(args), hasMore: schema !== fullSchema });
      },
    });
  }
  async function forEach(work: (browser: Browser) => Promise<void>): Promise<void> {
    for (const browser of browsers.values()) await work(await browser);
  }
  return {
    tools: [toolWith(commonSchema)],
    skills: [{ name: SKILL, tools: [toolWith(fullSchema)], extendsTools: true }],
    releaseIdle: () => forEach((browser) => browser.releaseIdle()),
    heldThreads: async () => (await Promise.all(browsers.values())).flatMap((browser) => browser.threads()),
    releaseThread: (thread) => forEach((browser) => browser.closeTabs(thread)),
    close: () => forEach((browser) => browser.close()),
  };
}
