// Changing `mcpServers` in config.yaml. Other settings and comments stay.
import { type Document, isMap } from "yaml";
import { editConfig, setFields } from "./save.js";

/** Sets servers by name, and removes those that are undefined. */
export function saveServers(home: string, servers: Record<string, object | undefined>): Promise<void> {
  return editConfig(home, (document) => setFields(document, sectionIn(document), servers));
}

export function saveServerFields(home: string, name: string, fields: object): Promise<void> {
  return editConfig(home, (document) => setFields(document, [...sectionIn(document), name], fields));
}

/** Another client's whole file, pasted under our key, has the servers one level down. */
function sectionIn(document: Document): string[] {
  const wrapper = ["mcpServers", "servers"].find((key) => {
    const inner = document.getIn(["mcpServers", key]);
    return isMap(inner) && inner.items.every(({ value }) => isMap(value));
  });
  return wrapper ? ["mcpServers", wrapper] : ["mcpServers"];
}
