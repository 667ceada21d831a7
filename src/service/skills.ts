import { findForAddress } from "../approval/addresses.js";
import type { Say } from "../base/text.js";
import { parseRules } from "../config/rules.js";
import { type Settings, secretsOf } from "../config/settings.js";
import { type Candidate, inspectSkill } from "../skills/inspect.js";
import type { Source } from "../skills/source.js";
import { siteGetter } from "../tools/skills/download.js";
import type { HostCheck } from "../tools/web/guard.js";

/** Fetches a skill that a person asked for, under the rules by host in their settings. */
export function inspectForPerson(source: Source, settings: Settings, say: Say): Promise<Candidate> {
  const rules = parseRules(settings.config.rules);
  const checkHost: HostCheck = ({ href }) => {
    const found = findForAddress(href, rules);
    return found && { type: found.type, rule: found.rules.join(", ") };
  };
  const get = siteGetter(source.location, { ...settings, checkHost });
  return inspectSkill(source, { say, secrets: secretsOf(settings), get });
}
