// Tells whether working a control pays, from what the page says. Asking too often would teach people not to read.
import { type Control, controlAt, isCardField, type Reading } from "./controls.js";
import { ancestors, type DomNode, descendants } from "./dom.js";
import { fieldValue, isField, shortened, textOf, typeOf } from "./elements.js";

const NUMBER = String.raw`\d(?:[\d,.]{0,15}\d)?`;
const AMOUNT = `(?:[A-Z]{0,2}[$€£¥￥₹₩]|USD|EUR|GBP|CNY|RMB) ?${NUMBER}|${NUMBER} ?(?:[€元]|USD|EUR|GBP|CNY|RMB)`;
const TOTAL = new RegExp(
  String.raw`(?<!sub.|saving. |discount |tax |优惠|折扣|运费)(?:\btotal|amount|to pay|合计|总计|总价|总额|应付|实付|需付|金额|合計|總計|應付)(?! ?(?:sav|discount|tax|items|优惠))(?: ?\(.{0,20}?\))?\D{0,15}?(${AMOUNT}|${NUMBER}(?![\d,.]* ?(?:\d|件|item)))`,
  "gi",
);
/** All that a button or a link that pays says, apart from the amount. */
const PAYS = [
  /^((confirm|review|agree|book|order|sign up) (and|&) )?(pay|buy|purchase|donate)( (it )?now| securely| in full| (with|by|via|using) .+)?$/i,
  /^(place|submit|confirm|complete|finish|make|send|authori[sz]e) (my |your |the |a |this )?(order|payment|purchase|checkout|donation|transfer)( now| (and|&) pay| with .+)?$/i,
  /^(order now|send money)$/i,
  /^(立即|立刻|马上|馬上|确认|確認|确定|去|一键|同意|提交订单)?(协议)?[并並]?(微信|支付宝|余额|银行卡)?(支付|付款|购买|購買|下单|下單|充值|转账|轉帳|买单|打赏|捐款|续费)(订单)?$/,
  /^(提交|确认|確認|送出)(订单|訂單)$/,
];
/** How a button that pays may begin. A link that begins so is as often an article. */
const BUTTON_PAYS = /^(pay (?!later|attention)|place (your )?order)/i;
/** These pay only with an amount, or beside a card number. */
const COMMITS =
  /\b(pay|buy|purchase|donate|subscribe|upgrade|book|order|confirm|submit|send|renew|top up)\b|支付|付款|购买|订阅|开通|预订|确认|确定|提交/i;
const GOES_ON = /^(continue|next|save|ok|done|finish|complete|add card)\b|^(继续|下一步|保存|完成|绑定)/i;

/** What a person is shown before paying. */
export interface Payment {
  button: string;
  /** As the page writes it. */
  amount?: string;
}

/** The payment that a click on a node would make. A click also reaches the controls around the one that it hits. */
export function paymentByClick(reading: Reading, node: DomNode | undefined): Payment | undefined {
  const around = ancestors(node).flatMap((each) => reading.controls.get(each) ?? reading.labelled.get(each) ?? []);
  const control = around.find((each) => pays(reading, each));
  if (control) return { button: shortened(control.name, 80), amount: amountFor(control.node, control) };
  // With one listener for the whole page, a button may be no more than its words.
  const words = node && around.length === 0 ? textOf(node) : "";
  return node && saysPay(words) ? { button: words, amount: amountFor(node) } : undefined;
}

/** The payment that a key would make while a node has the focus. */
export function paymentByKey(reading: Reading, node: DomNode | undefined, key: string): Payment | undefined {
  if (!node || !mayActivate(key)) return undefined;
  const control = controlAt(reading, node);
  if (!control || !/^(input|select)$/.test(node.tag) || control.role === "button") return paymentByClick(reading, node);
  if (!/enter|return/i.test(key)) return undefined;
  const form = formOf(reading, node);
  const buttons = controlsIn(reading, form ?? reading.root);
  // Enter presses the form's first submit button. Without one, the page's script decides.
  const submit = form && buttons.find((each) => submits(each.node));
  if (submit && pays(reading, submit)) return paymentByClick(reading, submit.node);
  if (!(form ? buttons.some(isCardField) : isCardField(control))) return undefined;
  const paying = [...buttons, ...reading.controls.values()].find((each) => pays(reading, each));
  return paying ? paymentByClick(reading, paying.node) : { button: "Enter", amount: amountFor(node) };
}

/** The payment that a yes to a dialog would make. */
export function paymentByDialog(message: string): Payment | undefined {
  const amount = message.match(new RegExp(AMOUNT))?.[0];
  const asks = /\b(pay|payment|buy|purchase|charged?|order)\b|支付|付款|购买|扣款|下单/i.test(message);
  return amount && asks ? { button: "OK", amount } : undefined;
}

export function mayActivate(keys: string): boolean {
  return /enter|return|space\b/i.test(keys.replace(/backspace/gi, ""));
}

function saysPay(name: string): boolean {
  const words = name
    .replace(new RegExp(AMOUNT, "g"), " ")
    .replace(/[^\p{L}&]+/gu, " ")
    .trim();
  return PAYS.some((pattern) => pattern.test(words) || pattern.test(words.replaceAll(" ", "")));
}

function pays(reading: Reading, { node, role, name }: Control): boolean {
  if (!/^(button|link|clickable|menuitem)$/.test(role)) return false;
  // An aria-label may say something else than the button's face does.
  const names = [name, textOf(node)].filter((each) => each.length <= 60);
  const hasAmount = (each: string): boolean => role !== "link" && new RegExp(AMOUNT).test(each) && COMMITS.test(each);
  if (names.some((each) => saysPay(each) || hasAmount(each) || (role === "button" && BUTTON_PAYS.test(each))))
    return true;
  const form = formOf(reading, node);
  const leadsAway = role === "link" && !/^(#|javascript:|$)/.test(node.attributes.href ?? "");
  const commits =
    (form && submits(node)) || (!leadsAway && names.some((each) => COMMITS.test(each) || GOES_ON.test(each)));
  if (!commits) return false;
  return reading.cardFields.some((field) => !form || formOf(reading, field) === form);
}

function submits(node: DomNode): boolean {
  return node.tag === "button"
    ? !/^(button|reset)$/i.test(node.attributes.type ?? "")
    : /^(submit|image)$/.test(typeOf(node));
}

/** The outermost, as a payment provider's frame has a form of its own inside the shop's. */
function formOf({ nodes }: Reading, node: DomNode): DomNode | undefined {
  const { form } = node.attributes;
  const isForm = ({ tag }: DomNode): boolean => tag === "form";
  return form ? nodes.find((each) => isForm(each) && each.attributes.id === form) : ancestors(node).findLast(isForm);
}

function controlsIn({ controls }: Reading, outer: DomNode): Control[] {
  return descendants(outer).flatMap((node) => controls.get(node) ?? []);
}

/** The amount on the button, or else the nearest total, or else the nearest price. */
function amountFor(node: DomNode, control?: Control): string | undefined {
  const priceIn = (text: string): string | undefined => text.match(new RegExp(AMOUNT, "g"))?.at(-1);
  const own = priceIn(control?.name ?? "") ?? priceIn(textOf(node));
  if (own) return own;
  let nearest: string | undefined;
  for (const outer of ancestors(node.parent)) {
    const total = [...textOf(outer).matchAll(TOTAL)].at(-1)?.[1];
    if (total) return total;
    const isAmountField = (each: DomNode): boolean =>
      isField(each) &&
      /amount|金额/i.test(
        `${each.attributes.name} ${each.attributes.id} ${each.attributes["aria-label"]} ${each.attributes.placeholder}`,
      );
    const field = outer.tag === "form" ? descendants(outer).find(isAmountField) : undefined;
    if (field && fieldValue(field)) return shortened(fieldValue(field), 20);
    nearest ??= priceIn(textOf(outer));
    // One product among many has its own price, whatever the cart's total.
    if (nearest && outer === control?.rowNode) break;
  }
  return nearest;
}
