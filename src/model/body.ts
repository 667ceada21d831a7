// A request's body as bytes. Each request of a turn holds the whole history, so what was encoded before is kept.

/** The history is kept in blocks of this many entries. What follows the last whole block is encoded each time. */
const BLOCK = 32;
const [LIST, OBJECT, END] = [Symbol("list"), Symbol("object"), Symbol("end")];

interface Block {
  /** What it was made from. It is reused only for the very same, so a hook may change any message. */
  flat: unknown[];
  bytes: Buffer;
}

const kept = new WeakMap<object, Block[]>();

/**
 * The JSON of `body`, in pieces. Its last long list is taken for the history. `conversation` is any object that the
 * next request will have too, and the blocks are kept for as long as it lives.
 */
export function encodeBody(body: object, conversation: object | undefined): Buffer[] {
  const [name, history] = Object.entries(body).findLast(([, each]) => Array.isArray(each) && each.length > BLOCK) ?? [];
  if (!name || !conversation) return [Buffer.from(JSON.stringify(body))];
  const before = kept.get(conversation) ?? [];
  const blocks = Array.from({ length: Math.floor((history.length - 1) / BLOCK) }, (_, index): Block => {
    const entries = history.slice(index * BLOCK, (index + 1) * BLOCK);
    const [flat, old] = [flatten(entries), before[index]];
    const isSame = old?.flat.length === flat.length && old.flat.every((each, at) => each === flat[at]);
    return isSame ? old : { flat, bytes: Buffer.from(`${JSON.stringify(entries).slice(1, -1)},`) };
  });
  kept.set(conversation, blocks);
  const { [name]: _history, ...rest } = body as Record<string, unknown>;
  const opening = JSON.stringify({ ...rest, [name]: [] }).slice(0, -"]}".length);
  const ending = `${JSON.stringify(history.slice(blocks.length * BLOCK)).slice(1)}}`;
  return [Buffer.from(opening), ...blocks.map(({ bytes }) => bytes), Buffer.from(ending)];
}

/** A value's structure, keys and leaves as one list. It shares their strings, so it is quick to make and to compare. */
function flatten(value: unknown, flat: unknown[] = []): unknown[] {
  if (typeof value !== "object" || value === null) flat.push(value);
  else if (Array.isArray(value)) {
    flat.push(LIST);
    for (const each of value) flatten(each, flat);
    flat.push(END);
  } else {
    flat.push(OBJECT);
    for (const key in value) {
      flat.push(key);
      flatten((value as Record<string, unknown>)[key], flat);
    }
    flat.push(END);
  }
  return flat;
}
