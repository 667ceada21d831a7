import type { ReactNode } from "react";
import { say } from "../say.js";

export function Retry({ onClick }: { onClick(): void }): ReactNode {
  return (
    <div className="actions">
      <button type="button" onClick={onClick}>
        {say("Try again", "重试")}
      </button>
    </div>
  );
}
