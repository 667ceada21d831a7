import { type ReactNode, useEffect, useState } from "react";
import type { Approval, Status } from "../api.js";
import { Inbox } from "../approvals/inbox.js";
import { useRequestAlerts } from "../approvals/notifications.js";
import { Drafts, DraftsContext } from "../chat/drafts.js";
import { Welcome } from "../chat/welcome.js";
import { Files } from "../files/files.js";
import { useChanges } from "../parts/changes.js";
import { useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { type Place, usePlace } from "../place.js";
import { say } from "../say.js";
import { Schedules } from "../schedules/schedules.js";
import { Settings } from "../settings/settings.js";
import { Skills } from "../skills/skills.js";
import { Sidebar } from "./sidebar.js";
import { Thread } from "./thread.js";
import { useChangeStream } from "./use-change-stream.js";

export function Layout({ status }: { status: Status }): ReactNode {
  const place = usePlace();
  const lost = useChangeStream();
  const approvals = useRequests();
  const [drafts] = useState(() => new Drafts(status.user));
  const [drawer, setDrawer] = useState(false);
  const waiting = approvals.value?.length ?? 0;
  const reconnecting = say("The server does not answer. Trying again…", "连不上服务器，正在重试……");

  useRequestAlerts(approvals.value);
  useEffect(() => {
    const close = ({ key }: KeyboardEvent): unknown => key === "Escape" && setDrawer(false);
    // The drawer exists only in a narrow window, and must not leave a wide one inert.
    const narrow = matchMedia("(width < 800px)");
    narrow.onchange = () => setDrawer(false);
    addEventListener("keydown", close);
    return () => {
      narrow.onchange = null;
      removeEventListener("keydown", close);
    };
  }, []);

  return (
    <div className={drawer ? "layout drawer-open" : "layout"}>
      <button type="button" className="skip" onClick={() => document.querySelector("main")?.focus()}>
        {say("Skip to the content", "跳到正文")}
      </button>
      <button
        type="button"
        className="menu quiet square"
        aria-label={say("Menu", "菜单")}
        aria-expanded={drawer}
        onClick={() => setDrawer(!drawer)}
      >
        <Icon name="menu" />
        {waiting > 0 && <span className="dot waiting" />}
      </button>
      <Sidebar status={status} place={place} waiting={waiting} onLeave={() => setDrawer(false)} />
      <div className="shade" aria-hidden="true" onClick={() => setDrawer(false)} />
      <main tabIndex={-1} inert={drawer}>
        <DraftsContext value={drafts}>{screenAt(place, status, approvals.value)}</DraftsContext>
        <Problem text={lost ? reconnecting : approvals.problem} />
      </main>
    </div>
  );
}

/** The requests that wait. While they cannot be loaded the last known ones stay, as none of them has been answered. */
function useRequests(): { value?: Approval[]; problem?: string } {
  const { value, problem } = useApi("GET /api/overview/requests", {}, useChanges("requests"));
  const [known, setKnown] = useState(value);
  if (value && value !== known) setKnown(value);
  return { value: known, problem };
}

function screenAt(place: Place, status: Status, approvals?: Approval[]): ReactNode {
  const { thread, view } = place;
  if (thread) return <Thread key={thread} thread={thread} place={place} approvals={approvals} demo={status.demo} />;
  if (view === "inbox") return <Inbox approvals={approvals} />;
  if (view === "skills") return <Skills mayChange={!status.user} />;
  if (view === "schedules") return <Schedules />;
  if (view === "settings") return <Settings status={status} />;
  if (view !== "files") return <Welcome status={status} />;
  return (
    <>
      <header className="bar">
        <h1>{say("Files", "文件")}</h1>
      </header>
      <Files place={place} workspace={status.workspace} />
    </>
  );
}
