import { hostNameOf, parseHostPattern, portOf } from "../config/hosts.js";
import { namesTool, patternKindOf, type Rule, ruleText } from "../config/rules.js";
import type { GuardOptions } from "../tools/web/guard.js";
import type { Rulebook, Rules } from "./rulebook.js";

type Refusal = { type: "deny" | "ask"; rules: string[]; offers?: string[] };

/**
 * The rule that denies a call of `tool` to an address, or asks about it. An allow rule by host is an exception to a
 * rule that asks about every host: that is how a person says "ask, except for these".
 */
export function findForAddress(address: string, { deny, ask }: Rules, tool?: string): Refusal | undefined {
  const url = parseAddress(address);
  // Any rule by host might apply to an address that cannot be read.
  const applies = (rule: Rule): boolean =>
    rule.kind === "address" ? !url || matches(rule, url, true) : tool !== undefined && namesTool(rule, tool);
  const denying = deny.find(applies);
  if (denying) return { type: "deny", rules: [denying.text] };

  const takesExceptions = ({ pattern }: Rule): boolean =>
    pattern === undefined ? patternKindOf(tool ?? "") === "address" : pattern === "*";
  const isExcepted = (rule: Rule): boolean =>
    takesExceptions(rule) && Boolean(url && rule.exceptions?.some((exception) => matches(exception, url, false)));
  const asking = ask.filter((rule) => applies(rule) && !isExcepted(rule));
  if (asking.length === 0) return undefined;
  const host = url ? hostNameOf(url) + (url.port && `:${url.port}`) : "";
  // A URL's host may hold a `*`, which in a rule would allow others.
  const offerable = /^[\w[][\w.:[\]-]*$/.test(host) && asking.every((rule) => takesExceptions(rule) && !rule.imposed);
  return { type: "ask", rules: asking.map(({ text }) => text), offers: offerable ? [ruleText("address", host)] : [] };
}

/** Lets a tool apply the rules to where a redirect or a link leads. */
export function hostCheckOf(rulebook: Rulebook): GuardOptions["hostCheck"] {
  return async ({ owner, thread }, tool) => {
    const rules = await rulebook.of(owner).rules(thread);
    return ({ href }) => {
      const found = findForAddress(href, rules, tool);
      return found && { type: found.type, rule: found.rules.join(", ") };
    };
  };
}

function parseAddress(address: string): URL | undefined {
  const text = /^[a-z][a-z\d+.-]*:(?!\d)/i.test(address) ? address : `https://${address}`;
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** A refusal of a host covers its subdomains, as that of a folder covers what is in it. */
function matches({ pattern = "" }: Rule, url: URL, refuses: boolean): boolean {
  const wanted = parseHostPattern(pattern);
  const name = hostNameOf(url);
  if (!wanted || !name || (wanted.port !== undefined && wanted.port !== portOf(url))) return false;
  return !wanted.name || name === wanted.name || ((refuses || wanted.subdomains) && name.endsWith(`.${wanted.name}`));
}
