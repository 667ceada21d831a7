// What extends an agent. The package exports it, and a module in config.yaml is given it.
export { callLimit, retry, timeout } from "./hooks/limits.js";
export { redact } from "./hooks/redact.js";
export { ruleParser } from "./hooks/rule-parser.js";
export { defineSkill } from "./tools/skills/skill.js";
export { defineTool } from "./tools/tool.js";
