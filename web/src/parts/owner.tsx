import type { ReactNode } from "react";
import { inline } from "../format.js";
import { say } from "../say.js";

/** Whose thread or request this is. The server names an owner only to the operator. */
export function Owner({ name }: { name?: string }): ReactNode {
  return (
    name && (
      <small className="owner cut" title={say(`Belongs to ${name}`, `属于 ${name}`)}>
        {inline(name)}
      </small>
    )
  );
}
