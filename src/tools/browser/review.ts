// How a call is put to people: in one line, and as a request.
import type { BrowserSettings } from "../../config/settings.js";
import { hasDesktop } from "../../platform/browser.js";
import type { BuiltinContext, BuiltinReview } from "../builtin.js";
import { locate, requireFile, showPath, statExisting } from "../files/locate.js";
import { formatSize } from "../files/page.js";
import { type FileToolOptions, reviewRead, reviewWrite } from "../files/review.js";
import type { Touches } from "../tool.js";
import type { GuardOptions } from "../web/guard.js";
import { type Action, type Arguments, INPUT } from "./arguments.js";
import { destinationOf, fileOf } from "./destination.js";
import { mayActivate, type Payment } from "./payment.js";
import { PageRefs, type Subject } from "./refs.js";

export const ELEMENT_FACT = "element ";

/** The actions whose text is any words at all, which would run into the rest of a summary. */
const IS_PROSE: Action[] = ["fill", "select", "type", "find", "select_text", "hand_over"];

const IN_CHINESE: Record<Action, string> = {
  navigate: "打开",
  snapshot: "查看页面",
  click: "点击",
  fill: "填写",
  select: "选择",
  press: "按键",
  hover: "指向",
  drag: "拖动",
  scroll: "滚动",
  upload: "上传",
  back: "后退",
  tabs: "标签页",
  wait: "等待",
  extract: "读取",
  get_html: "读取 HTML",
  screenshot: "截图",
  find: "查找",
  fill_form: "填写表单",
  type: "输入",
  select_text: "选中文字",
  forward: "前进",
  reload: "刷新",
  resize: "调整窗口大小",
  console: "查看控制台",
  pdf: "保存为 PDF",
  hand_over: "交给你操作",
};

export interface BrowserOptions extends FileToolOptions, GuardOptions {
  secrets: string[];
  settings: BrowserSettings;
}

export function isHeadless({ headless }: BrowserSettings): boolean {
  return headless ?? !hasDesktop();
}

export function paymentFact({ button, amount }: Payment): string {
  return `payment ${JSON.stringify([button, amount])}`;
}

export function paysAmount(fact: string, amount: string | undefined): boolean {
  return fact.startsWith("payment ") && fact.endsWith(`,${JSON.stringify(amount)}]`);
}

/** What the open page shows of a call that has yet to run. */
export interface Foreseen {
  subject?: Subject;
  /** What its last dialog asked to pay. */
  confirms?: Payment;
}

/** What a review can have of the thread's open page. */
export interface OpenPage {
  foresee(): Promise<Foreseen | undefined>;
  /** Brings its tab to the front and keeps it open for the person. False if the thread has no tab. */
  present(): Promise<boolean>;
}

/** Such as: click 'Place order' on shop.example */
export async function summaryOf({ home, say }: BrowserOptions, args: Arguments, thread: string): Promise<string> {
  const { action, url, ref, selector, x, y, to, path, fields = [] } = args;
  const refs = await PageRefs.of(home, thread);
  const named = (written: string): string => (refs.find(written)?.name ? `'${refs.find(written)?.name}'` : written);
  const given = args.options?.join(", ") ?? args.text;
  const quoted = given && IS_PROSE.includes(action) ? `"${given}"` : given;
  const text = ref && refs.find(ref)?.isSecret ? "" : quoted;
  const element = ref ? named(ref) : (selector ?? (x === undefined ? "" : `(${x}, ${y})`));
  const what = [url, element, ...fields.map((field) => named(field.ref)), to && `→ ${named(to)}`, path, text]
    .filter(Boolean)
    .join(" ");
  const site = url ? "" : siteOf((ref && refs.find(ref)?.page) || refs.url);
  // The site comes last in English, so it must not be what a long text pushes out of the line.
  const short = what.length > 120 ? `${what.slice(0, 120).toWellFormed()}…` : what;
  return say(
    [action, url ?? short, site && `on ${site}`].filter(Boolean).join(" "),
    `${site && `在 ${site} `}${IN_CHINESE[action]} ${url ?? short}`,
  );
}

function siteOf(address = ""): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.protocol === "file:" ? (url.pathname.split("/").at(-1) ?? "") : (url?.host ?? "");
}

export async function touchesOf({ action, url, path = "" }: Arguments, workspace: string): Promise<Touches> {
  // A page may load or do anything, so no list is complete.
  const incomplete = true;
  if (action === "upload") return { reads: [path], incomplete };
  if (!url) return { incomplete };
  const destination = await destinationOf(url, workspace);
  if (destination.protocol === "file:") return { reads: [await fileOf(destination)], incomplete };
  return { address: destination.href, incomplete };
}

export async function reviewAction(
  options: BrowserOptions,
  args: Arguments,
  context: BuiltinContext,
  openPage: OpenPage,
): Promise<BuiltinReview> {
  const { say } = options;
  if (args.url) {
    const open = (what: string): string => say(`Open in the browser: ${what}`, `在浏览器中打开：${what}`);
    const url = await destinationOf(args.url, context.workspace);
    if (url.protocol !== "file:") return { ask: false, description: open(url.href) };
    const file = await fileOf(url);
    return { ...(await reviewRead(options, file, context, open)), facts: [`real path ${file}`] };
  }
  if (INPUT.includes(args.action)) return reviewInput(options, args, context, openPage);
  const summary = await summaryOf(options, args, context.thread);
  const free = { ask: false, description: say(`In the browser: ${summary}`, `浏览器操作：${summary}`) };
  switch (args.action) {
    case "back":
    case "forward":
    case "reload":
      return free;
    case "hand_over":
      return reviewHandOver(options, args, context, openPage);
    case "wait":
      // It saves the downloads that have arrived meanwhile.
      return { ...free, paths: [context.workspace], onlyPaths: true };
    case "screenshot":
      if (!args.path) return { ...free, onlyPaths: true };
      if (!/\.png$/i.test(args.path)) throw new Error("A screenshot is a PNG file: end its path in .png.");
      return reviewWrite(options, args.path, context, (path) =>
        say(`Save a screenshot as ${showPath(path)}`, `将截图保存为 ${showPath(path)}`),
      );
    case "pdf":
      if (!args.path || !/\.pdf$/i.test(args.path)) throw new Error("End the path in .pdf.");
      return reviewWrite(options, args.path, context, (path) =>
        say(`Save the page as ${showPath(path)}`, `将页面保存为 ${showPath(path)}`),
      );
    default:
      return { ...free, onlyPaths: true };
  }
}

async function reviewInput(
  { home, say, settings }: BrowserOptions,
  args: Arguments,
  { thread, workspace }: BuiltinContext,
  { foresee }: OpenPage,
): Promise<BuiltinReview> {
  const { action, ref, selector, x, y, to, path = "", accept, fields = [] } = args;
  const refs = await PageRefs.of(home, thread);
  const page = refs.url ?? "about:blank";
  const labelOf = (written: string): string => showPath(refs.find(written)?.label ?? written);
  const clicks = action === "click" || action === "drag";
  const activates = action === "type" || (action === "press" && mayActivate(args.text?.trim() || "Space"));
  // What a ref means is on record. Only the page knows what is at a point, or what Enter would do.
  const looks =
    accept || activates || (!ref && fields.length === 0 && (clicks || action === "upload" || settings.askToAct));
  const seen = looks ? await foresee() : undefined;
  const subject = seen?.subject ?? (ref ? refs.find(ref) : undefined);
  const payments = [
    clicks || activates ? subject?.payment : undefined,
    accept && action !== "upload" ? seen?.confirms : undefined,
  ].filter((each) => each !== undefined);
  const element = showPath(subject?.label ?? ref ?? selector ?? "");
  const text = args.options ?? args.text;
  const typed = text === undefined ? "" : JSON.stringify(text);
  const lines = [
    ...(payments.length > 0
      ? payments.flatMap((payment) => paymentLines(payment, siteOf(page), say))
      : [say(`In the browser: ${action}`, `浏览器操作：${IN_CHINESE[action]}`)]),
    say(`Page: ${page}`, `页面：${page}`),
    element && say(`Element: ${element}`, `元素：${element}`),
    !ref && !selector && x !== undefined && say(`Point: ${x},${y}`, `位置：${x},${y}`),
    to && say(`To: ${labelOf(to)}`, `拖到：${labelOf(to)}`),
    typed && say(`Text: ${typed}`, `内容：${typed}`),
    ...fields.map((field) => `${labelOf(field.ref)}: ${JSON.stringify(field.text)}`),
    accept && say("Answers yes if the page asks to confirm.", "如果页面弹出确认框，将选择“确定”。"),
  ];
  const facts = [`page ${page}`];
  if (subject) facts.push(ELEMENT_FACT + subject.label);
  facts.push(...payments.map(paymentFact));
  if (action === "upload") {
    const file = await locate(path, workspace);
    const stats = await statExisting(file);
    requireFile(file, stats);
    const size = formatSize(stats.size);
    lines.push(say(`Sends the file ${showPath(file)} (${size})`, `将上传文件 ${showPath(file)}（${size}）`));
    facts.push(`file ${file}, ${stats.size} bytes, changed at ${stats.mtimeMs}`);
  }
  const pays = payments.length > 0;
  lines.push(say("What is done on a website cannot be undone.", "在网站上做的操作无法撤销。"));
  return {
    ask: pays || action === "upload" || settings.askToAct,
    pays,
    description: lines.filter(Boolean).join("\n"),
    facts,
  };
}

function paymentLines({ button, amount }: Payment, site: string, say: BrowserOptions["say"]): string[] {
  const name = JSON.stringify(button);
  return [
    say(`Pay on ${site}, with the button ${name}`, `在 ${site} 付款，按钮为 ${name}`),
    amount
      ? say(`Amount, as the page gives it: ${amount}`, `页面显示的金额：${amount}`)
      : say("No amount was found on the page.", "页面上没有找到金额。"),
  ];
}

async function reviewHandOver(
  { home, say, settings }: BrowserOptions,
  { text }: Arguments,
  { owner, thread }: BuiltinContext,
  { present }: OpenPage,
): Promise<BuiltinReview> {
  // A named user is not at the computer whose window it is.
  if (isHeadless(settings) || owner) {
    throw new Error(
      "The browser has no window that this user can see, so they cannot take over. Tell them that this step needs Clawgraph on their own desktop, with browser.headless off. Do not ask for a password.",
    );
  }
  const { url } = await PageRefs.of(home, thread);
  if (!url || !(await present()))
    throw new Error("The browser has no page open. Use navigate, and hand over if the page still needs the user.");
  const [site, task] = [siteOf(url), JSON.stringify(text)];
  const description = say(
    `Your turn, in the browser's window on ${site}: ${task}\nPage: ${url}\nApprove when you have finished. The model is not shown what you type into password and card fields.`,
    `请在浏览器窗口中操作（${site}）：${task}\n页面：${url}\n完成后再批准。你在密码框和银行卡信息栏中输入的内容不会发给模型。`,
  );
  return { ask: true, needsPerson: true, description, onlyPaths: true };
}
