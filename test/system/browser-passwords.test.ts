import { expect, test } from "vitest";
import { storeOf } from "../support/store.js";
import { refOf, serveSite, testBrowser } from "../tools/browser.js";

test("what is typed into a password field stays out of the audit, and other typing is kept", async (context) => {
  const { browse, home } = await testBrowser(context);
  const { url } = await serveSite({
    "/": `<input aria-label="Name"> <label id="l">Word <input type="password"></label>
      <input id="late" onfocus="this.type = 'password'"> <input id="shown" autocomplete="current-password">
      <iframe srcdoc="<input id='framed' type='password'>"></iframe>`,
  });
  const page = await browse({ action: "navigate", url });
  const [name, word] = [refOf(page, 'textbox "Name"'), refOf(page, 'textbox "Word"')];
  const calls = [
    { action: "fill", ref: name, text: "li" },
    { action: "press", text: "End" },
    { action: "press", text: "Tab 7 7 7" },
    { action: "fill", ref: word, text: "hunter2" },
    ...["#l", "#late", "#shown", "#framed"].map((selector) => ({ action: "fill", selector, text: "hunter2" })),
    { action: "press", text: "7 7 7" },
  ];
  for (const call of calls) expect(await browse(call)).toMatchObject({ ok: true });
  expect(await browse({ action: "fill", ref: "e999", text: "hunter2" })).toMatchObject({ ok: false });

  const [, ...typed] = await (await storeOf(home)).audit.ofThreads();
  expect(typed.map(({ args }) => args.text)).toEqual(["li", "End", ...Array(8).fill("[redacted]")]);
  expect(typed[0].call).toBe(`browser fill 'Name' li on ${new URL(url).host}`);
  expect(JSON.stringify(typed)).not.toMatch(/hunter2|7 7 7/);
});
