import type { ReactNode } from "react";
import type { Status } from "../api.js";
import { Icon, IconButton, type IconName } from "../parts/icon.js";
import { linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { useModelName } from "../settings/model-name.js";
import { Preferences } from "./preferences.js";
import { ThreadList } from "./thread-list.js";

interface Props {
  status: Status;
  place: Place;
  /** How many requests wait. */
  waiting: number;
  /** Called when a link is followed. */
  onLeave(): void;
}

export function Sidebar({ status, place, waiting, onLeave }: Props): ReactNode {
  const screens: [view: string | undefined, IconName, string][] = [
    [undefined, "plus", say("New thread", "新会话")],
    ["inbox", "inbox", say("Inbox", "待批准")],
    ["files", "folder", say("Files", "文件")],
    ["skills", "skills", say("Skills", "技能")],
    ["schedules", "clock", say("Schedules", "定时任务")],
    ["settings", "settings", say("Settings", "设置")],
  ];
  return (
    <aside className="sidebar">
      <div className="brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        Clawgraph
      </div>
      <nav aria-label={say("Screens", "功能")}>
        {screens.map(([view, icon, label]) => (
          <a key={label} href={linkTo({ view })} aria-current={!place.thread && place.view === view} onClick={onLeave}>
            <Icon name={icon} />
            <span className="grow">{label}</span>
            {view === "inbox" && waiting > 0 && <span className="badge">{waiting}</span>}
          </a>
        ))}
      </nav>
      <ThreadList current={place.thread} onLeave={onLeave} />
      <footer className="row">
        <div className="grow">
          {status.user && <strong className="cut">{status.user}</strong>}
          <span className="cut faint" title={say("Model", "模型")}>
            {useModelName(status)}
          </span>
        </div>
        <Preferences />
        <IconButton icon="leave" label={say("Log out", "退出登录")} onClick={logOut} />
      </footer>
    </aside>
  );
}

function logOut(): void {
  localStorage.removeItem("token");
  sessionStorage.clear();
  location.assign("/");
}
