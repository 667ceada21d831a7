import "./calls.css";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { resultLine } from "../../../src/base/result-line.js";
import type { Call } from "../chat/entries.js";
import { ThreadImage } from "../files/thread-image.js";
import { duration, inline } from "../format.js";
import { Change } from "../parts/change.js";
import { Fallback } from "../parts/fallback.js";
import { useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

const Terminal = lazy(() => import("./terminal.js"));

/** The lines that tell the model where text from the web begins and ends. */
const OUTSIDE_TEXT_LINE = /^<\/?outside-text-[\da-f]{16}\b.*>$\n?/gm;
/** How much of a stopped call's output stays in view. */
const STOPPED_LINES = 12;

interface Props {
  call: Call;
  thread: string;
  workspace: string;
  className?: string;
}

export function CallView({ call, thread, workspace, className = "" }: Props): ReactNode {
  const { callId, name, args, summary = "", showsDiff, result, output } = call;
  const [open, setOpen] = useState(false);
  const text = result ? textForPeople(result) : "";
  const wasStopped = result?.details?.cancelled;
  return (
    <div className={`call ${className}`}>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <Mark call={call} />
          <strong>{inline(name)}</strong>
          <code className="grow cut faint">{inline(summary)}</code>
          {result?.ms !== undefined && <small className="faint">{duration(result.ms)}</small>}
          <Icon name="chevron" />
        </summary>
        {open && (
          <dl>
            {Object.entries(args).map(([key, value]) => (
              <Field key={key} name={key} text={typeof value === "string" ? value : JSON.stringify(value, null, 2)} />
            ))}
            {result && <Field name={say("Result", "结果")} text={text} />}
          </dl>
        )}
      </details>
      {!result && output && (
        <Fallback text={output.slice(-2000)}>
          <Suspense>
            <Terminal output={output} />
          </Suspense>
        </Fallback>
      )}
      {wasStopped && !open && <pre className="why raw faint">{text.split("\n").slice(-STOPPED_LINES).join("\n")}</pre>}
      {result?.ok === false && !wasStopped && !open && (
        <p className="why cut faint">{resultLine(reasonIn(text), say)}</p>
      )}
      {result && (open || (showsDiff && result.ok)) && <CallDiff {...{ thread, callId, workspace }} />}
      {result?.images?.map((path) => (
        <ThreadImage key={path} thread={thread} path={path} />
      ))}
    </div>
  );
}

/** A result is written for the model. A stopped process's last line cannot tell a person's Stop from the server's end. */
function textForPeople({ text, details }: NonNullable<Call["result"]>): string {
  const bare = text.replace(OUTSIDE_TEXT_LINE, "");
  return details?.cancelled
    ? bare.replace(/^\[Cancelled .*\]$/m, say("[Stopped before it ended]", "[未运行完就停止了]"))
    : bare;
}

/** A tool's own error comes first, with advice after it. A process's comes last. */
function reasonIn(text: string): string {
  const lines = text.trim().split("\n");
  return lines.at(text.startsWith("Error: ") ? 0 : -1) ?? "";
}

function Field({ name, text }: { name: string; text: string }): ReactNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>
        <pre>{text}</pre>
      </dd>
    </>
  );
}

function Mark({ call: { result, output } }: { call: Call }): ReactNode {
  const [state, label, shape] = result
    ? result.ok
      ? (["ok", say("Done", "已完成"), "check"] as const)
      : (["failed", say("Failed", "未完成"), "close"] as const)
    : output === undefined
      ? (["faint", say("No result yet", "尚无结果"), "clock"] as const)
      : (["spinning", say("Running", "运行中"), undefined] as const);
  return (
    <span className={`mark ${state}`} role="img" aria-label={label} title={label}>
      {shape && <Icon name={shape} />}
    </span>
  );
}

const SHOWN = 100;

/** What one call did to files. */
function CallDiff({ thread, callId, workspace }: Record<"thread" | "callId" | "workspace", string>): ReactNode {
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
