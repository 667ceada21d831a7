import type { ReactNode } from "react";
import { type ReportSection, reportOf, shortPath } from "../../../src/service/rewind-report.js";
import type { RewindResult } from "../api.js";
import { inline } from "../format.js";
import { say } from "../say.js";

const SHOWN = 200;

interface Props {
  result: RewindResult;
  workspace: string;
  /** The rewind has not happened yet. */
  preview?: boolean;
}

/** What a rewind did to the files, or would do. */
export function Report({ result, workspace, preview }: Props): ReactNode {
  const { headline, sections } = reportOf(result, {
    say,
    name: (path) => shortPath(path, workspace),
    preview,
    limit: () => SHOWN,
  });
  return (
    <>
      <p>{headline}</p>
      {sections.map((section) => (
        <Section key={section.title} {...section} />
      ))}
    </>
  );
}

export function Outdated(): ReactNode {
  return (
    <p role="alert" className="warning">
      {say(
        "Something changed after the preview, so nothing was done. Here is the new one.",
        "预览之后情况有变，因此未作改动。以下是新的预览。",
      )}
    </p>
  );
}

function Section({ title, lines, warns }: ReportSection): ReactNode {
  return (
    <div>
      <h3 className={warns ? "warning" : "faint"}>{title}</h3>
      <ul>
        {lines.map((line, index) => (
          <li key={index}>
            <code>{inline(line)}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}
