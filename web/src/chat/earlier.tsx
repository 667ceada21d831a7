import type { ReactNode } from "react";
import { count } from "../format.js";
import { say } from "../say.js";
import type { LiveView } from "./entries.js";

export function Earlier({ view: { earlier }, onClick }: { view: LiveView; onClick(): void }): ReactNode {
  return (
    earlier > 0 && (
      <button type="button" className="quiet earlier" onClick={onClick}>
        {say(`Show earlier (${count(earlier)} more)`, `显示更早的（还有 ${count(earlier)} 条）`)}
      </button>
    )
  );
}
