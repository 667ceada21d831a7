import { type ReactNode, useState } from "react";
import { api, type ListedThread } from "../api.js";
import { inline, moment, titleOf } from "../format.js";
import { useChanges } from "../parts/changes.js";
import { useLoad, useSearch } from "../parts/hooks.js";
import { Owner } from "../parts/owner.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";

const FIRST_PAGE = 50;

export function ThreadList({ current, onLeave }: { current?: string; onLeave(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const { words: search, limit, setLimit } = useSearch(typed, FIRST_PAGE);
  // A search may read every message, so its results do not follow each step of a running turn.
  const changes = useChanges(search ? "requests" : "threads");
  const { value: threads } = useLoad(
    "threads",
    // One more than is shown tells whether there are more.
    (signal) => api("GET /api/overview/threads", { query: { search, limit: String(limit + 1) }, signal }),
    JSON.stringify([changes, search, limit]),
  );

  const label = say("Search threads", "搜索会话");
  return (
    <>
      <input
        type="search"
        maxLength={200}
        aria-label={label}
        placeholder={label}
        onChange={({ target }) => setTyped(target.value)}
      />
      <nav className="threads" aria-label={say("Threads", "会话")}>
        {threads?.slice(0, limit).map((each) => (
          <a
            key={each.thread}
            href={linkTo({ thread: each.thread })}
            aria-current={each.thread === current}
            onClick={onLeave}
          >
            <Row thread={each} />
          </a>
        ))}
        {threads && threads.length > limit && (
          <button type="button" className="quiet" onClick={() => setLimit(limit * 2)}>
            {say("Show more", "显示更多")}
          </button>
        )}
        {search && threads?.length === 0 && <p className="faint">{say("No thread matches.", "没有匹配的会话。")}</p>}
      </nav>
    </>
  );
}

function Row({ thread: { title, status, updatedAt, owner, parent, excerpt } }: { thread: ListedThread }): ReactNode {
  const states = {
    running: say("Running", "运行中"),
    waiting: say("Waiting", "等待批准"),
    paused: say("Paused", "已暂停"),
  };
  return (
    <>
      <Owner name={owner} />
      {parent !== undefined && <small className="fork">{say("Fork", "分叉")}</small>}
      <span className="grow cut">
        {titleOf({ title })}
        {excerpt && <small className="cut faint">{inline(excerpt.replace(/\s+/g, " "))}</small>}
      </span>
      {status === "idle" ? (
        <small className="faint">{moment(updatedAt)}</small>
      ) : (
        <span className={`dot ${status}`} role="img" aria-label={states[status]} title={states[status]} />
      )}
    </>
  );
}
