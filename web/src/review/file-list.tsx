import { type ReactNode, useMemo, useState } from "react";
import { deletionsFirst, lineOf, shortPath } from "../../../src/service/rewind-report.js";
import type { FileChange, TurnReview } from "../api.js";
import { count } from "../format.js";
import { Change } from "../parts/change.js";
import { useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

const PAGE = 100;
/** A shorter list needs no search. */
const FEW = 8;

interface Props {
  thread: string;
  review: TurnReview;
  ticked: ReadonlySet<string>;
  onTick(ticked: ReadonlySet<string>): void;
}

/** A turn's files, to tick and to unfold. Only a page of them is drawn, and a diff is fetched when it is opened. */
export function FileList({ thread, review, ticked, onTick }: Props): ReactNode {
  const { changes, workspace } = review;
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const all = useMemo(
    () => deletionsFirst(changes).map((file) => ({ file, text: lineOf(file, workspace, say).toLowerCase() })),
    [changes, workspace],
  );
  const found = all.filter(({ text }) => text.includes(search.toLowerCase())).map(({ file }) => file);

  function tick(files: FileChange[], on: boolean): void {
    const next = new Set(ticked);
    for (const { path } of files) next[on ? "add" : "delete"](path);
    onTick(next);
  }

  const searchLabel = say("Find a file", "查找文件");
  return (
    <>
      {changes.length > FEW && (
        <div className="row">
          <label className="row">
            <input
              type="checkbox"
              checked={found.length > 0 && found.every(({ path }) => ticked.has(path))}
              onChange={({ target }) => tick(found, target.checked)}
            />
            {say(`Tick all ${count(found.length)}`, `全选 ${count(found.length)} 项`)}
          </label>
          <input
            type="search"
            className="grow"
            aria-label={searchLabel}
            placeholder={searchLabel}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
          />
        </div>
      )}
      <ul className="changed-files">
        {found.slice(0, limit).map((file) => (
          <li key={file.path}>
            <input
              type="checkbox"
              aria-label={shortPath(file.path, workspace)}
              checked={ticked.has(file.path)}
              onChange={({ target }) => tick([file], target.checked)}
            />
            <FileRow {...{ thread, review, file }} />
          </li>
        ))}
        {found.length > limit && (
          <li>
            <button type="button" className="quiet" onClick={() => setLimit(limit + PAGE)}>
              {say(
                `Show more (${count(found.length - limit)} left)`,
                `显示更多（还有 ${count(found.length - limit)} 项）`,
              )}
            </button>
          </li>
        )}
      </ul>
    </>
  );
}

type FileProps = Pick<Props, "thread" | "review"> & { file: FileChange };

function FileRow(props: FileProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="grow" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Change file={props.file} workspace={props.review.workspace} />
        <Icon name="chevron" />
      </summary>
      {open && <FileDiff {...props} />}
    </details>
  );
}

function FileDiff({ thread, review: { turn }, file: { path } }: FileProps): ReactNode {
  const { value, problem } = useApi("GET /api/threads/:thread/review/diff", {
    params: { thread },
    query: { turn, path },
  });
  if (!value) return <Problem text={problem} />;
  const patch = value[0]?.patch;
  if (patch) return <Lines text={patch.replaceAll("\r\n", "\n")} />;
  const english = "No lines to show: its content is the same, is not text, or is too large.";
  return <p className="faint">{say(english, "没有可显示的差异：内容未变、不是文本，或文件太大。")}</p>;
}
