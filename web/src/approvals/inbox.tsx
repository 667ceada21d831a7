import type { ReactNode } from "react";
import type { Approval } from "../api.js";
import { titleOf } from "../format.js";
import { Owner } from "../parts/owner.js";
import { Empty, Screen } from "../parts/screen.js";
import { linkTo } from "../place.js";
import { say } from "../say.js";
import { ApprovalCard } from "./approval-card.js";
import { NotifySwitch } from "./notifications.js";
import { useCards } from "./use-cards.js";

export function Inbox({ approvals }: { approvals?: Approval[] }): ReactNode {
  const { cards, forget } = useCards(approvals ?? []);
  const about = say(
    "Requests from every thread, wherever it was started. They wait for as long as you like.",
    "所有会话的请求都在这里，无论从哪里发起。不着急，它们会一直等着。",
  );
  return (
    <Screen title={say("Inbox", "待批准")} about={about}>
      <div className="inbox-tools">
        <NotifySwitch />
        <button
          type="button"
          className="quiet"
          disabled={!cards.some(({ gone }) => gone)}
          onClick={() => forget(() => true)}
        >
          {say("Clear the answered", "清除已处理的")}
        </button>
      </div>
      {cards.map((card) => (
        <div key={card.key} className="request">
          <div className="row">
            <Owner name={card.approval.owner} />
            <a className="cut" href={linkTo({ thread: card.approval.thread })}>
              {titleOf(card.approval)}
            </a>
          </div>
          <ApprovalCard card={card} />
        </div>
      ))}
      {approvals?.length === 0 && (
        <Empty icon="inbox">{say("Nothing is waiting for you.", "没有等待批准的请求。")}</Empty>
      )}
    </Screen>
  );
}
