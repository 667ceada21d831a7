import type { ReactNode } from "react";
import { visible } from "../../../src/base/text.js";

const DIFF: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Text whole and exact. A line that wraps is indented, so that padding cannot fake a new one. */
export function Lines({ text }: { text: string }): ReactNode {
  const isDiff = /^@@ /m.test(text);
  const kindOf = (line: string): string | undefined =>
    line.startsWith("│") ? "source" : isDiff ? DIFF[line.charAt(0)] : undefined;
  return (
    <pre className="lines">
      {visible(text)
        .split(/(?<=\n)/)
        .map((line, index) => (
          <span key={index} className={kindOf(line)}>
            {line}
          </span>
        ))}
    </pre>
  );
}
