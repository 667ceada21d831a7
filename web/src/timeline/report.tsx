import type { ReactNode } from "react";
import type { RewindResult } from "../api.js";
import { inline, shortPath } from "../format.js";
import { Change } from "../parts/change.js";
import { say } from "../say.js";

const SHOWN = 200;

interface Props {
  result: RewindResult;
  workspace: string;
  /** The rewind has not happened yet. */
  preview?: boolean;
}

/** What a rewind did to the files, or would do. */
export function Report({ result: { restored, skipped, kept, reachedOut }, workspace, preview }: Props): ReactNode {
  const reasons = {
    conflict: say("Left alone, because you changed them too", "你也改过，保持原样"),
    locked: say("Could not be written", "无法写入"),
    "too-large": say("Too large to bring back", "太大，无法恢复"),
    "left-out": say("Not recorded, so not restored", "不在记录范围内，无法恢复"),
  };
  const short = (path: string): string => shortPath(path, workspace);
  return (
    <>
      {restored.length + skipped.length === 0 && <p>{say("No files to restore.", "没有需要恢复的文件。")}</p>}
      <Section
        title={preview ? say("Files that would be restored", "将要恢复的文件") : say("Files restored", "已恢复的文件")}
        lines={restored.map((file) => <Change key={file.path} file={file} workspace={workspace} />)}
      />
      {Object.entries(reasons).map(([reason, title]) => (
        <Section
          key={reason}
          title={title}
          warns
          lines={skipped
            .filter((file) => file.reason === reason)
            .map(({ path, detail }) => short(path) + (detail ? ` (${inline(detail)})` : ""))}
        />
      ))}
      <Section
        title={preview ? say("Copies would be kept of", "将另存副本") : say("Copies kept", "已另存副本")}
        lines={kept.map(({ path, copy }) => short(path) + (preview ? "" : ` → ${inline(copy)}`))}
      />
      <Section
        title={say("Whatever these did beyond the files stays done", "以下操作在文件之外的影响无法撤销")}
        lines={reachedOut.map(inline)}
      />
    </>
  );
}

function Section({ title, lines, warns }: { title: string; lines: ReactNode[]; warns?: boolean }): ReactNode {
  const more = lines.length - SHOWN;
  if (lines.length === 0) return null;
  return (
    <div>
      <h3 className={warns ? "warning" : "faint"}>{title}</h3>
      <ul>
        {lines.slice(0, SHOWN).map((line, index) => (
          <li key={index}>{typeof line === "string" ? <code>{line}</code> : line}</li>
        ))}
        {more > 0 && <li className="faint">{say(`… and ${more} more`, `……还有 ${more} 项`)}</li>}
      </ul>
    </div>
  );
}
