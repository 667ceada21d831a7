import { type ReactNode, useEffect, useState } from "react";
import type { Status } from "../api.js";
import { Inbox } from "../approvals/inbox.js";
import { Welcome } from "../chat/welcome.js";
import { Files } from "../files/files.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { type Place, usePlace } from "../place.js";
import { say } from "../say.js";
import { Schedules } from "../schedules/schedules.js";
import { Settings } from "../settings/settings.js";
import { Skills } from "../skills/skills.js";
import { Sidebar } from "./sidebar.js";
import { Thread } from "./thread.js";
import { type Overview, useOverview } from "./use-overview.js";

export function Layout({ status }: { status: Status }): ReactNode {
  const place = usePlace();
  const overview = useOverview();
  const [drawer, setDrawer] = useState(false);
  const waiting = overview.approvals?.length ?? 0;

  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) Clawgraph` : "Clawgraph";
  }, [waiting]);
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
      <Sidebar status={status} place={place} overview={overview} onLeave={() => setDrawer(false)} />
      <div className="shade" aria-hidden="true" onClick={() => setDrawer(false)} />
      <main tabIndex={-1} inert={drawer}>
        {screenAt(place, status, overview)}
        <Problem text={overview.problem} />
      </main>
    </div>
  );
}

function screenAt(place: Place, status: Status, overview: Overview): ReactNode {
  const { thread, view } = place;
  if (thread) return <Thread key={thread} thread={thread} place={place} overview={overview} demo={status.demo} />;
  if (view === "inbox") return <Inbox approvals={overview.approvals} onAnswered={overview.refresh} />;
  if (view === "skills") return <Skills mayChange={!status.user} />;
  if (view === "schedules") return <Schedules />;
  if (view === "settings") return <Settings status={status} />;
  if (view !== "files") return <Welcome status={status} onStarted={overview.refresh} />;
  return (
    <>
      <header className="bar">
        <h1>{say("Files", "文件")}</h1>
      </header>
      <Files place={place} workspace={status.workspace} />
    </>
  );
}
