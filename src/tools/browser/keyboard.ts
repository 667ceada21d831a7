// Typing, pressing keys, and giving fields their values.
import { setTimeout as sleep } from "node:timers/promises";
import { controlAt, isCardField } from "./controls.js";
import { ancestors, callOn, type DomNode, descendants } from "./dom.js";
import { isChecked, isDisabled, isEditor, isPassword, optionsOf, optionText, shortened, typeOf } from "./elements.js";
import type { ActionInput, Typed } from "./page.js";
import { paymentByKey } from "./payment.js";
import { click } from "./pointer.js";
import { defused } from "./snapshot.js";
import { type Place, read, requireApproved, requireReviewed, type Target, targetOf } from "./target.js";

const MAX_KEYS = 100;
const MAX_TYPED = 500;
/** Long enough for a game or an animation to see each key. */
const KEY_GAP_MS = 100;
const TYPING_GAP_MS = 20;
/** Inputs that take no typed text, with an example of what they do take. */
const FORMATS: Record<string, string | undefined> = {
  date: "2030-12-31",
  "datetime-local": "2030-12-31T18:30",
  month: "2030-12",
  week: "2030-W01",
  time: "18:30",
  color: "#ff0000",
  range: "50",
};
/** The events of giving a field a value, the last field's loss of the focus included. */
const FIELD_EVENT = /key|input|change|focus|blur|select/i;
const ANNOUNCE = `for (const type of ["input", "change"]) this.dispatchEvent(new Event(type, { bubbles: true, composed: true }));`;
const SELECT_ALL = "this.select ? this.select() : getSelection().selectAllChildren(this)";
const SELECT_WORDS = `
  if (this.setSelectionRange) {
    const start = this.value.indexOf(arg);
    if (start >= 0) this.focus(), this.setSelectionRange(start, start + arg.length);
    return start >= 0;
  }
  const texts = [];
  for (const walker = document.createTreeWalker(this, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    if (walker.currentNode.parentElement?.checkVisibility()) texts.push(walker.currentNode);
  }
  const start = texts.map(({ data }) => data).join("").replace(/\\s/g, " ").indexOf(arg);
  if (start < 0) return false;
  function at(offset, isEnd) {
    for (const text of texts) {
      if (offset < text.length + isEnd) return [text, offset];
      offset -= text.length;
    }
  }
  const [from, to] = [at(start, 0), at(start + arg.length, 1)];
  from[0].parentElement.closest("[contenteditable]")?.focus();
  getSelection().setBaseAndExtent(...from, ...to);
  to[0].parentElement.dispatchEvent(new MouseEvent("mouseup", { bubbles: true, composed: true }));
  return true;`;

export function fill(input: ActionInput): Promise<Typed> {
  return fillIn(input, input.args, input.args.text ?? "");
}

export async function fillForm(input: ActionInput): Promise<Typed> {
  const { fields = [] } = input.args;
  const filled: Typed[] = [];
  for (const { ref, text } of fields) {
    try {
      filled.push(await fillIn(input, { ref }, text));
    } catch (error) {
      input.tabs.note(`It stopped at ${ref}, having filled ${filled.length} of ${fields.length} fields.`, true);
      throw error;
    }
  }
  return { isSecret: filled.some(({ isSecret }) => isSecret), isHeard: filled.some(({ isHeard }) => isHeard) };
}

/** Gives any kind of field a value. */
async function fillIn(input: ActionInput, place: Place, text: string): Promise<Typed> {
  const target = await targetOf(input, place);
  const node = target.control?.node ?? target.node;
  requireApproved(input, target);
  if (isDisabled(node)) throw new Error("The element is not enabled, so nothing was done.");
  const typed = typedInto(target);
  if (node.tag === "select") await choose(node, [text]);
  else if (/^(checkbox|radio|switch)$/.test(target.control?.role ?? "")) {
    if (!/^(true|false)$/i.test(text)) throw new Error("For a checkbox or a radio button, text is true or false.");
    if (isChecked(node) !== /true/i.test(text)) await click(input, place);
    typed.isHeard = true;
  } else if (node.attributes.readonly !== undefined)
    throw new Error("The field is read-only. Click it: it may open a picker.");
  else if (FORMATS[typeOf(node)]) await setValue(input, node, text);
  else if (await replaceText(input, place, target, text)) typed.isSecret = true;
  return typed;
}

function typedInto(target: Target): Typed {
  const isHeard = target.reading.nodes.some(({ events }) => events.some((type) => FIELD_EVENT.test(type)));
  return { isSecret: isSecret(target), isHeard };
}

/** Returns whether the field turned out to be for a secret. */
async function replaceText(input: ActionInput, place: Place, target: Target, text: string): Promise<boolean> {
  const named = target.control?.node ?? target.node;
  const field = descendants(named).find(takesText) ?? ancestors(named).find(takesText);
  if (!field && !/^(textbox|searchbox|combobox)$/.test(target.control?.role ?? ""))
    throw new Error("The element is not a field, so nothing was done.");
  // Some widgets make their real field only when they are clicked.
  await (field ? callOn(field, "this.focus()") : click(input, place));
  const focused = await targetOf(input, {});
  if (
    !takesText(focused.node) ||
    (field &&
      focused.node.backendNodeId !== field.backendNodeId &&
      !field.events.some((type) => type.startsWith("focus")))
  ) {
    throw new Error("The field did not take the focus, so nothing was typed. Something may cover it.");
  }
  await callOn(focused.node, SELECT_ALL);
  const characters = [...text];
  // A page that follows the keys needs only the last to catch up with a long text. A line break must not be Enter.
  const pasted =
    characters.length > MAX_KEYS ? characters.length - 1 : characters.findLastIndex((each) => /\p{Cc}/u.test(each)) + 1;
  if (text === "") await input.page.keyboard.press("Delete");
  if (pasted > 0) await input.page.keyboard.insertText(characters.slice(0, pasted).join(""));
  for (const character of characters.slice(pasted)) {
    // A full field may pass the focus on, and a space would press a button that has it.
    if (character !== " " || (await hasFocus(focused.node))) await typeCharacter(focused, character);
  }
  // Some fields turn into password fields only when they get the focus.
  if (isSecret(focused)) return true;
  await reportValue(input, focused.node, text);
  return false;
}

function hasFocus(node: DomNode): Promise<boolean> {
  return callOn<boolean>(node, "return this.getRootNode().activeElement === this && document.hasFocus()").catch(
    () => false,
  );
}

function takesText(node: DomNode): boolean {
  return (
    node.tag === "textarea" || isEditor(node) || /^(text|search|email|url|tel|password|number)$/.test(typeOf(node))
  );
}

function isSecret({ node, control }: Target): boolean {
  return isPassword(control?.node ?? node) || (control !== undefined && isCardField(control));
}

/** Playwright sends no key events for a character that an American keyboard lacks. */
async function typeCharacter({ reading }: Target, key: string): Promise<void> {
  const { session } = reading.root.document;
  const windowsVirtualKeyCode = /^[a-z\d ]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0;
  const code = /^[a-z]$/i.test(key)
    ? `Key${key.toUpperCase()}`
    : /^\d$/.test(key)
      ? `Digit${key}`
      : key === " "
        ? "Space"
        : "";
  await session.send("Input.dispatchKeyEvent", { type: "keyDown", key, code, windowsVirtualKeyCode, text: key });
  await session.send("Input.dispatchKeyEvent", { type: "keyUp", key, code, windowsVirtualKeyCode });
}

async function reportValue({ tabs }: ActionInput, field: DomNode, wanted: string): Promise<void> {
  const value = await callOn<string>(field, "return this.value ?? this.innerText").catch(() => wanted);
  const plain = (text: string): string => text.replace(/\s+/g, " ").trim();
  if (plain(value) !== plain(wanted))
    tabs.note(defused(`The field now holds ${JSON.stringify(shortened(value, 200))}.`), true);
}

async function setValue(input: ActionInput, field: DomNode, text: string): Promise<void> {
  const type = typeOf(field);
  const value = /^(date|time|month)/.test(type) ? inIsoForm(text.trim(), type) : text.trim();
  const fits =
    type === "range"
      ? /^-?[\d.]+$/.test(value)
      : await callOn(
          field,
          "const copy = this.cloneNode(); copy.value = arg; return copy.value.toLowerCase() === arg.toLowerCase()",
          value,
        );
  if (!fits) throw new Error(`The field does not take ${JSON.stringify(text)}. Write it like ${FORMATS[type]}.`);
  await callOn(field, `this.focus(); this.value = arg; ${ANNOUNCE}`, value);
  await reportValue(input, field, text);
}

/** A date or time as people write it, in the form that its input takes. One that has two readings is left as it is. */
function inIsoForm(text: string, type: string): string {
  const two = (number: number): string => String(number).padStart(2, "0");
  const [clock = "", hours, minutes, seconds = "", half] = text.match(/(\d{1,2}):(\d\d)(:\d\d)?\s*([ap]m)?$/i) ?? [];
  const time =
    hours &&
    `${two(half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours))}:${minutes}${seconds.replace(":00", "")}`;
  const day = text.slice(0, text.length - clock.length);
  const [a = 0, b = 0, c = 0] = day.match(/\d+/g)?.map(Number) ?? [];
  const named = /[a-z]{3}/i.test(day) && /\d{4}/.test(day) ? new Date(day) : undefined;
  const isClear = c > 999 && (a > 12 || b > 12 || a === b);
  const parts = named
    ? [named.getFullYear(), named.getMonth() + 1, named.getDate()]
    : a > 999
      ? [a, b, c]
      : isClear
        ? [c, Math.min(a, b), Math.max(a, b)]
        : [];
  const date = parts
    .slice(0, type === "month" ? 2 : 3)
    .map(two)
    .join("-");
  return (type === "time" ? time : type === "datetime-local" ? date && time && `${date}T${time}` : date) || text;
}

export async function select(input: ActionInput): Promise<Typed> {
  const { args } = input;
  const target = await targetOf(input, args);
  const node = target.control?.node ?? target.node;
  requireApproved(input, target);
  if (node.tag !== "select") throw new Error("This is not a plain select. Click it, and then click the option.");
  if (isDisabled(node)) throw new Error("The element is not enabled, so nothing was done.");
  await choose(node, args.options ?? [args.text ?? ""]);
  return typedInto(target);
}

async function choose(select: DomNode, wanted: string[]): Promise<void> {
  const options = optionsOf(select);
  const isMultiple = select.attributes.multiple !== undefined;
  const indexOf = (text: string): number =>
    [
      options.findIndex((option) => optionText(option) === text.trim()),
      options.findIndex(({ attributes }) => attributes.value === text),
      options.findIndex((option) => optionText(option).toLowerCase() === text.trim().toLowerCase()),
    ].find((index) => index >= 0 && options[index]?.attributes.disabled === undefined) ?? -1;
  const names = wanted.flatMap((text) => (isMultiple && indexOf(text) < 0 ? text.split(/[,，、\n]/) : text));
  const missing = names.find((text) => indexOf(text) < 0);
  if (missing !== undefined)
    throw new Error(`There is no option ${JSON.stringify(missing)} to choose, so nothing was done.`);
  if (names.length !== 1 && !isMultiple) throw new Error("This select takes one option.");
  const mark = "for (const option of this.options) option.selected = arg.includes(option.index);";
  await callOn(
    select,
    `this.focus(); ${isMultiple ? mark : "this.selectedIndex = arg[0];"} ${ANNOUNCE}`,
    names.map(indexOf),
  );
}

export async function press(input: ActionInput): Promise<Typed> {
  const keys = input.args.text?.match(/\S+/g) ?? ["Space"];
  if (keys.length > MAX_KEYS) throw new Error(`press takes at most ${MAX_KEYS} keys. Use fill for text.`);
  return sendKeys(input, keys.map(keyName), KEY_GAP_MS, (_, key) => input.page.keyboard.press(key));
}

/** Types at the caret, key by key, and leaves what is there. */
export async function type(input: ActionInput): Promise<Typed> {
  const names: Record<string, string> = { "\n": "Enter", "\t": "Tab", " ": "Space" };
  const keys = [...(input.args.text ?? "").replace(/\r\n?/g, "\n")].map((key) => names[key] ?? key);
  if (keys.length > MAX_TYPED) throw new Error(`type takes at most ${MAX_TYPED} characters. Use fill for more.`);
  return sendKeys(input, keys, TYPING_GAP_MS, (focused, key) =>
    Object.values(names).includes(key) ? input.page.keyboard.press(key) : typeCharacter(focused, key),
  );
}

async function sendKeys(
  input: ActionInput,
  keys: string[],
  gapMs: number,
  send: (focused: Target, key: string) => Promise<void>,
): Promise<Typed> {
  const { args, signal } = input;
  let focused = await targetOf(input, args);
  requireApproved(input, focused);
  if (args.ref || args.selector) await focus(focused);
  let anySecret = false;
  for (const [index, key] of keys.entries()) {
    if (index > 0) await sleep(gapMs, undefined, { signal });
    // Any key may move the focus. Reading a page again costs much more than asking whether it has.
    const stays = index > 0 && !/^(.*\+)?(\w*Enter|Space)$/.test(key) && (await hasFocus(focused.node));
    if (!stays) focused = await targetOf(input, {});
    anySecret ||= isSecret(focused);
    requireReviewed(input, focused, paymentByKey(focused.reading, focused.node, key));
    await send(focused, key);
  }
  return { isSecret: anySecret, isHeard: true };
}

/** A field that did not have the focus gets the caret at its end. */
function focus({ node, reading }: Target): Promise<void> {
  return callOn(
    node.tag === "label" ? (controlAt(reading, node)?.node ?? node) : node,
    `if (this.getRootNode().activeElement === this) return this.focus();
    this.focus();
    if (this.isContentEditable) getSelection().selectAllChildren(this), getSelection().collapseToEnd();
    else if (typeof this.selectionStart === "number") this.selectionStart = this.value.length;`,
  );
}

/** Playwright's name for a key as people write it: `ctrl+a`, `enter`, `Up`. */
function keyName(key: string): string {
  const names: Record<string, string> = { Ctrl: "Control", Cmd: "Meta", Esc: "Escape", Return: "Enter" };
  return key.replace(/[a-z]{2,}/gi, (word) => {
    const name = word.charAt(0).toUpperCase() + word.slice(1);
    return /^(Up|Down|Left|Right)$/.test(name) ? `Arrow${name}` : (names[name] ?? name);
  });
}

export async function selectText(input: ActionInput): Promise<void> {
  const { ref, selector, text } = input.args;
  const node = ref || selector ? (await targetOf(input, input.args)).node : undefined;
  if (!text) {
    if (!node) throw new Error("select_text needs text, an element, or both.");
    return callOn(node, `this.focus(); ${SELECT_ALL}`);
  }
  for (const within of node ? [node] : (await read(input)).nodes.filter(({ tag }) => tag === "body")) {
    if (!isPassword(within) && (await callOn(within, SELECT_WORDS, text)))
      return input.tabs.note("The text is selected.");
  }
  throw new Error(`${JSON.stringify(text)} is not there, so nothing was selected.`);
}
