import { z } from "zod";

/** The skill that brings the rest of the actions and arguments. */
export const SKILL = "browser-actions";

const COMMON = [
  "navigate",
  "snapshot",
  "click",
  "fill",
  "select",
  "press",
  "hover",
  "drag",
  "scroll",
  "upload",
  "back",
  "tabs",
  "wait",
  "extract",
  "get_html",
  "screenshot",
] as const;
const FURTHER = [
  "find",
  "fill_form",
  "type",
  "select_text",
  "forward",
  "reload",
  "resize",
  "console",
  "pdf",
  "hand_over",
] as const;

export type Action = (typeof COMMON | typeof FURTHER)[number];

const ELEMENT = ["ref", "selector"];
const POINT = ["x", "y"];
/** Whatever acts on a page may make it open a dialog. `text` is then the answer to a prompt. */
const DIALOG = ["accept", "text"];

export const TAKES: Record<Action, string[]> = {
  navigate: ["url", ...DIALOG],
  snapshot: ["offset"],
  click: [...ELEMENT, ...POINT, "button", "clicks", "hold", ...DIALOG],
  fill: [...ELEMENT, ...DIALOG],
  select: [...ELEMENT, "options", ...DIALOG],
  press: [...ELEMENT, ...DIALOG],
  hover: [...ELEMENT, ...POINT, ...DIALOG],
  drag: [...ELEMENT, ...POINT, "to", "hold", ...DIALOG],
  scroll: [...ELEMENT, ...DIALOG],
  upload: [...ELEMENT, "path", ...DIALOG],
  back: DIALOG,
  tabs: DIALOG,
  wait: ["selector", ...DIALOG],
  extract: [...ELEMENT, "url", "offset"],
  get_html: [...ELEMENT, "offset"],
  screenshot: [...ELEMENT, "path", "text"],
  find: ["text"],
  fill_form: ["fields"],
  type: [...ELEMENT, "text"],
  select_text: [...ELEMENT, "text"],
  forward: DIALOG,
  reload: DIALOG,
  resize: ["text"],
  console: [],
  pdf: ["path"],
  hand_over: ["text"],
};

/** The actions that give a page input, and so may change something on its site. */
export const INPUT: Action[] = ["click", "fill", "select", "press", "drag", "upload", "fill_form", "type"];

const TEXT_ONLY_FOR_DIALOG: Action[] = ["navigate", "click", "hover", "drag", "upload", "back", "forward", "reload"];
const PLACE = "ref or selector, or x and y";

const NEEDS: Partial<Record<Action, ("url" | "ref or selector" | typeof PLACE | "text" | "path" | "to" | "fields")[]>> =
  {
    navigate: ["url"],
    click: [PLACE],
    fill: ["ref or selector", "text"],
    select: ["ref or selector", "text"],
    press: ["text"],
    hover: [PLACE],
    drag: [PLACE, "to"],
    upload: ["ref or selector", "path"],
    find: ["text"],
    fill_form: ["fields"],
    type: ["text"],
    resize: ["text"],
    pdf: ["path"],
    hand_over: ["text"],
  };

const words = z.union([z.string(), z.number().transform(String)]);

const common = z.object({
  action: z.enum(COMMON),
  url: z.string().optional().describe("or file path"),
  ref: z.string().optional().describe("e.g. e5"),
  selector: z.string().optional(),
  x: z.number().optional(),
  y: z.number().optional(),
  to: z.string().optional().describe("ref"),
  text: words.optional().describe("to fill, select or wait for; press: keys; scroll: up|down; tabs: number|new|close"),
  path: z.string().optional(),
  offset: z.number().int().min(0).optional(),
  accept: z.boolean().optional().describe("a confirm dialog"),
});

const full = common.extend({
  action: z.enum([...COMMON, ...FURTHER]),
  to: z.string().optional().describe('ref, selector, or points: "10,20 30,40"'),
  button: z.enum(["left", "right", "middle"]).optional(),
  clicks: z.number().int().min(1).max(3).optional(),
  hold: z.array(z.enum(["Shift", "Control", "Alt", "Meta"])).optional(),
  options: z.array(words).optional().describe("to select several"),
  fields: z
    .array(z.object({ ref: z.string(), text: words }))
    .min(1)
    .max(50)
    .optional(),
});

export type Arguments = z.output<typeof full>;

export const commonSchema: z.ZodType<Arguments> = common.superRefine(checkNeeds);
export const fullSchema: z.ZodType<Arguments> = full.superRefine(checkNeeds);

function checkNeeds(args: Arguments, context: z.RefinementCtx): void {
  const { action, ref, selector, x, y, text } = args;
  const refuse = (message: string): void => context.addIssue({ code: "custom", message: `${action} ${message}` });
  const element = ref || selector;
  const given = {
    ...args,
    "ref or selector": element,
    [PLACE]: element || (x !== undefined && y !== undefined),
    text: text !== undefined || args.options,
  };
  const missing = NEEDS[action]?.filter((name) => !given[name]) ?? [];
  if (missing.length > 0) refuse(`needs ${missing.join(" and ")}`);
  // Some models fill in every number with 0.
  if (element && (x || y)) refuse("takes an element or x and y, not both");
  if (text && !args.accept && TEXT_ONLY_FOR_DIALOG.includes(action))
    refuse('takes "text" only with accept, to answer a prompt');
}
