import { z } from "zod";

const ACTIONS = [
  "navigate",
  "snapshot",
  "click",
  "fill",
  "select",
  "press",
  "hover",
  "scroll",
  "upload",
  "back",
  "tabs",
  "wait",
  "extract",
  "get_html",
  "screenshot",
] as const;

export type Action = (typeof ACTIONS)[number];

const ELEMENT = ["ref", "selector"];
/** Whatever acts on a page may make it open a dialog. `text` is then the answer to a prompt. */
const DIALOG = ["accept", "text"];

export const TAKES: Record<Action, string[]> = {
  navigate: ["url", ...DIALOG],
  snapshot: ["offset"],
  click: [...ELEMENT, ...DIALOG],
  fill: [...ELEMENT, ...DIALOG],
  select: [...ELEMENT, ...DIALOG],
  press: [...ELEMENT, ...DIALOG],
  hover: [...ELEMENT, ...DIALOG],
  scroll: [...ELEMENT, ...DIALOG],
  upload: [...ELEMENT, "path", ...DIALOG],
  back: DIALOG,
  tabs: DIALOG,
  wait: ["selector", ...DIALOG],
  extract: [...ELEMENT, "offset"],
  get_html: [...ELEMENT, "offset"],
  screenshot: [...ELEMENT, "path", "text"],
};

const TEXT_ONLY_FOR_DIALOG: Action[] = ["navigate", "click", "hover", "upload", "back"];

const NEEDS: Partial<Record<Action, ("url" | "ref or selector" | "text" | "path")[]>> = {
  navigate: ["url"],
  click: ["ref or selector"],
  fill: ["ref or selector", "text"],
  select: ["ref or selector", "text"],
  press: ["text"],
  hover: ["ref or selector"],
  upload: ["ref or selector", "path"],
};

export const argumentsSchema = z
  .object({
    action: z.enum(ACTIONS),
    url: z.string().optional().describe("or file path"),
    ref: z.string().optional().describe("e.g. e5"),
    selector: z.string().optional(),
    text: z
      .union([z.string(), z.number().transform(String)])
      .optional()
      .describe("to fill, select or wait for; press: keys; scroll: up|down; tabs: number|new|close"),
    path: z.string().optional(),
    offset: z.number().int().min(0).optional(),
    accept: z.boolean().optional().describe("a confirm dialog"),
  })
  .superRefine((args, context) => {
    const { url, ref, selector, text, path } = args;
    const given = { url, path, "ref or selector": ref || selector, text: text !== undefined };
    const missing = NEEDS[args.action]?.filter((name) => !given[name]) ?? [];
    if (missing.length > 0)
      context.addIssue({ code: "custom", message: `${args.action} needs ${missing.join(" and ")}` });
    if (text && !args.accept && TEXT_ONLY_FOR_DIALOG.includes(args.action)) {
      context.addIssue({ code: "custom", message: `${args.action} takes "text" only with accept, to answer a prompt` });
    }
  });

export type Arguments = z.output<typeof argumentsSchema>;
