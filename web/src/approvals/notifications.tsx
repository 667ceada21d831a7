import { type ReactNode, useEffect, useRef, useState } from "react";
import type { Approval } from "../api.js";
import { titleOf } from "../format.js";
import { Problem } from "../parts/problem.js";
import { go } from "../place.js";
import { say } from "../say.js";

/** Browsers offer notifications only over HTTPS or on this computer, and some phones not at all. */
function isOffered(): boolean {
  return isSecureContext && "Notification" in window;
}

function isOn(): boolean {
  return isOffered() && Notification.permission === "granted" && localStorage.getItem("notify") === "on";
}

/** Counts the requests in the tab's title, and notifies of each new one while the person is elsewhere. */
export function useRequestAlerts(approvals: Approval[] | undefined): void {
  const known = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!approvals) return;
    document.title = approvals.length > 0 ? `(${approvals.length}) Clawgraph` : "Clawgraph";
    const fresh = approvals.filter(({ id }) => known.current?.has(id) === false);
    known.current = new Set(approvals.map(({ id }) => id));
    if (isOn() && !document.hasFocus()) fresh.forEach(notify);
    return () => {
      document.title = "Clawgraph";
    };
  }, [approvals]);
}

function notify({ thread, title, name }: Approval): void {
  try {
    // The tag makes one notification of those that several tabs send. A lock screen may show it, so it has no command.
    const shown = new Notification(say("Approval needed: ", "需要批准：") + name, {
      body: titleOf({ title }),
      tag: thread,
    });
    shown.onclick = () => {
      focus();
      go({ thread });
    };
  } catch {
    // Chrome on Android grants the permission, and then lets only a service worker use it.
  }
}

export function NotifySwitch(): ReactNode {
  const [on, setOn] = useState(isOn);
  const [refused, setRefused] = useState(false);
  if (!isOffered()) return null;

  async function turn(wanted: boolean): Promise<void> {
    setOn(wanted);
    localStorage.setItem("notify", wanted ? "on" : "");
    setRefused(wanted && (await Notification.requestPermission()) !== "granted");
    setOn(isOn());
  }

  const blocked = say(
    "The browser blocks this site's notifications. Allow them in its site settings.",
    "浏览器禁止了本站的通知，请在网站设置中允许。",
  );
  return (
    <>
      <label className="notify">
        <input type="checkbox" checked={on} onChange={({ target }) => turn(target.checked)} />
        {say("Notify me when a request waits", "有请求等待时通知我")}
      </label>
      <Problem text={refused ? blocked : undefined} />
    </>
  );
}
