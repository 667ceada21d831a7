import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { findForAddress } from "../../src/approval/addresses.js";
import { Rulebook } from "../../src/approval/rulebook.js";
import { parseRules, rulesSchema } from "../../src/config/rules.js";
import { tempFolder } from "../support/folders.js";

const judge = (lists, address, tool = "web_fetch") =>
  findForAddress(address, parseRules(rulesSchema.parse(lists)), tool)?.type ?? "free";

test.each([
  ["*.example.com", ["https://example.com", "http://A.b.EXAMPLE.com.:8443/x", "https://ok.org@example。com"]],
  ["Example.com.", ["https://www.example.com", "https://ex%61mple.com", "https://example.com\\@ok.org"]],
  ["例子.中国", ["https://xn--fsqu00a.xn--fiqs8s/", "https://例子。中国"]],
  ["192.0.2.1", ["http://3221225985", "http://0xc0.0.2.1:81", "http://[::ffff:192.0.2.1]"]],
  ["https://example.com:443/", ["https://example.com", "http://example.com:443"]],
])("no spelling gets past a rule against %s, in any tool", (host, addresses) => {
  const rules = { deny: [`web_fetch(${host})`] };
  for (const address of addresses) expect(judge(rules, address, "browser"), address).toBe("deny");
  for (const address of ["https://notexample.com", "https://example.com.ok.org", "https://example.com@ok.org"])
    expect(judge(rules, address), address).toBe("free");
});

test.each([
  [{ ask: "web_fetch", allow: "web_fetch(a.org)" }, "free free free"],
  [{ ask: "web_fetch", allow: "web_fetch(org)" }, "ask free free"],
  [{ ask: "web_fetch(*)", allow: "web_fetch(*.org)" }, "free free free"],
  [{ ask: "web_fetch(a.org)", allow: "web_fetch(*)" }, "ask ask ask"],
  [{ deny: "web_fetch(*)", allow: "web_fetch(a.org)" }, "deny deny deny"],
  [{ deny: "browser", allow: "*" }, "deny deny deny"],
  [{ ask: "browser" }, "ask ask ask"],
  [{ ask: "browser", allow: "web_fetch(a.org)" }, "free ask ask"],
  [{ deny: "browser", ask: "web_fetch", allow: "web_search" }, "ask free deny"],
])("%j gives web_fetch, web_search and the browser: %s", (rules, expected) => {
  const tools = ["web_fetch", "web_search", "browser"];
  expect(tools.map((tool) => judge(rules, "https://a.org", tool)).join(" ")).toBe(expected);
});

test("a rule with a path is refused, as it would never match", () => {
  expect(() => rulesSchema.parse({ deny: "web_fetch(example.com/private/*)" })).toThrow("a host with no path");
});

test("a named user gets the operator's exceptions, and can add none", async () => {
  const home = tempFolder({ "config.yaml": "rules: { ask: web_fetch, allow: web_fetch(a.org), deny: browser }" });
  const own = new Rulebook({ home }).of("mei");
  mkdirSync(dirname(own.file), { recursive: true });
  writeFileSync(own.file, "rules: { allow: [web_fetch(b.org), web_search] }");
  const rules = await own.rules();
  expect(findForAddress("https://a.org", rules, "web_fetch")).toBeUndefined();
  expect(findForAddress("https://b.org", rules, "web_fetch")).toMatchObject({ type: "ask", offers: [] });
  expect(findForAddress("https://b.org", rules, "web_search")).toMatchObject({ type: "deny" });
});
