import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeBody } from "../../src/model/body.js";

const textOf = (pieces) => Buffer.concat(pieces).toString();
const historyOf = (length) => Array.from({ length }, (_, at) => ({ role: "tool", content: `第 ${at} 条` }));

test("a body is the same JSON however its history changed since the last request", () => {
  const edit = fc.record({ at: fc.nat(140), remove: fc.nat(40), add: fc.array(fc.jsonValue({ maxDepth: 2 })) });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 6 }), (edits) => {
      const [conversation, messages] = [{}, historyOf(100)];
      for (const { at, remove, add } of edits) {
        messages.splice(at, remove, ...add);
        const body = { model: "m", messages, stream: true };
        expect(JSON.parse(textOf(encodeBody(body, conversation)))).toEqual(JSON.parse(JSON.stringify(body)));
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("what has not changed is not encoded again, and what was changed in place is", () => {
  const [conversation, messages] = [{}, historyOf(100)];
  const first = encodeBody({ messages }, conversation);
  messages[40].content = "[redacted]";
  const second = encodeBody({ messages: [...messages, { role: "user", content: "More" }] }, conversation);
  expect(second.map((piece) => first.includes(piece))).toEqual([false, true, false, true, false]);
  expect(JSON.parse(textOf(second)).messages[40].content).toBe("[redacted]");
});
