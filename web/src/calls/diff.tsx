import type { ReactNode } from "react";
import { Change } from "../parts/change.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { useApi } from "../parts/use-load.js";
import { say } from "../say.js";

const SHOWN = 100;

/** What one call did to files. */
export function CallDiff({ thread, callId, workspace }: Record<"thread" | "callId" | "workspace", string>): ReactNode {
  const { value: files = [], problem } = useApi("GET /api/threads/:thread/calls/:call/diff", {
    params: { thread, call: callId },
  });
  const more = files.length - SHOWN;
  if (files.length === 0) return <Problem text={problem} />;
  return (
    <div className="diff">
      {files.slice(0, SHOWN).map((file) => (
        <div key={file.path}>
          <Change file={file} workspace={workspace} />
          {file.patch && <Lines text={file.patch.replace(/^--- .*\n\+\+\+ .*\n/m, "").replaceAll("\r\n", "\n")} />}
        </div>
      ))}
      {more > 0 && <p className="faint">{say(`… and ${more} more`, `……还有 ${more} 项`)}</p>}
    </div>
  );
}
