// What extends an agent. The package exports it, and a module in config.yaml is given it.
export { callLimit } from "./hooks/call-limit.js";
export { redact } from "./hooks/redact.js";
export { retry } from "./hooks/retry.js";
export { ruleParser } from "./hooks/rule-parser.js";
export { timeout } from "./hooks/timeout.js";
export { defineSkill } from "./tools/skills/skill.js";
export { defineTool } from "./tools/tool.js";
