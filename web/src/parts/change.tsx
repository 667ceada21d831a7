import type { ReactNode } from "react";
import { shortPath, verbOf } from "../../../src/service/rewind-report.js";
import type { FileChange } from "../api.js";
import { say } from "../say.js";

export function Change({ file, workspace }: { file: FileChange; workspace: string }): ReactNode {
  return (
    <div className="change">
      <span className={`tag ${file.change}`}>{verbOf(file.change, say)}</span>{" "}
      <code>
        {file.from && `${shortPath(file.from, workspace)} → `}
        {shortPath(file.path, workspace)}
        {file.folder && "/"}
      </code>
    </div>
  );
}
