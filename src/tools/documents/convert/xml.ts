import { SaxesParser } from "saxes";

/** Names have no prefix, because programs choose different ones. Attributes keep theirs. */
export interface Element {
  name: string;
  attributes: Record<string, string>;
  children: Element[];
  text: string;
}

/** By name: takes each such element as it ends. It is then left out of the tree, so a large sheet is never whole. */
export type Consumers = Record<string, (element: Element) => void>;

export async function parseXml(chunks: AsyncIterable<string>, consumers: Consumers = {}): Promise<Element | undefined> {
  const top: Element = { name: "", attributes: {}, children: [], text: "" };
  const parents: Element[] = [];
  let current = top;
  const addText = (text: string): void => {
    current.text += text;
  };
  const parser = new SaxesParser({ xmlns: false, position: false });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("opentag", ({ name, attributes }) => {
    parents.push(current);
    current = { name: name.slice(name.indexOf(":") + 1), attributes, children: [], text: "" };
  });
  parser.on("closetag", () => {
    const element = current;
    current = parents.pop() ?? top;
    if (Object.hasOwn(consumers, element.name)) consumers[element.name]?.(element);
    // A fallback repeats its sibling, for older programs.
    else if (element.name !== "Fallback") current.children.push(element);
  });
  for await (const chunk of chunks) parser.write(chunk);
  parser.close();
  return top.children[0];
}

/** The first element at a path of names. */
export function child(element: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((parent, name) => parent?.children.find((each) => each.name === name), element);
}

/** The elements of that name at any depth, but not those inside another one. */
export function all(element: Element | undefined, name: string): Element[] {
  return element?.children.flatMap((each) => (each.name === name ? [each] : all(each, name))) ?? [];
}

/** An attribute, whatever its prefix. One with a prefix goes before one without, as `r:id` before `id`. */
export function attribute(element: Element | undefined, name: string): string | undefined {
  const attributes = element?.attributes ?? {};
  return attributes[Object.keys(attributes).find((key) => key.endsWith(`:${name}`)) ?? name];
}

/** Word keeps each setting as the `val` of an element. */
export function setting(element: Element | undefined, ...path: string[]): string | undefined {
  return attribute(child(element, ...path), "val");
}

export function isOn(value: string | undefined): boolean {
  return value === "1" || value === "true";
}
