import { flatSchema } from "../model/schema.js";
import type { ToolSpec } from "../model/types.js";
import type { BuiltinTool } from "../tools/builtin.js";

/** Describes tools to the model, converting each schema only once. */
export function toolSpecs(): (tool: BuiltinTool) => ToolSpec {
  const converted = new WeakMap<object, ToolSpec["parameters"]>();
  return ({ name, description, schema, advanced }) => {
    const parameters = converted.get(schema) ?? flatSchema(schema);
    converted.set(schema, parameters);
    return { name, description, parameters, ...(advanced && { advanced }) };
  };
}
