import type { ReactNode } from "react";
import type { Decision } from "../../../src/approval/decision.js";
import type { Approval } from "../api.js";
import { useApi } from "../parts/hooks.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

interface Props {
  approval: Approval;
  /** The answer that was given on this card, if the server took it. */
  own?: Decision;
  /** An answer was given here, and came too late. */
  late: boolean;
}

/** What became of a request that no longer waits. */
export function Outcome({ approval: { thread, id, name, description }, own, late }: Props): ReactNode {
  const { value, problem } = useApi("GET /api/threads/:thread/decisions/:request", { params: { thread, request: id } });
  const decision = own ?? value?.decision;
  const known = own || value || problem;
  return (
    <>
      <h2>{known ? headingOf(decision, !own) : say("No longer waiting", "已不在等待")}</h2>
      <Problem text={late && known ? lateMessage(decision) : undefined} />
      <Lines text={decision?.type === "edit" ? editedText(name, decision.editedAction.args) : description} />
    </>
  );
}

function headingOf(decision: Decision | undefined, elsewhere: boolean): string {
  if (!decision) return say("No longer waiting: the thread moved on", "已不在等待：会话已经继续");
  const what = {
    approve: say("Approved", "已批准"),
    edit: say("Approved as edited", "已按修改后的内容批准"),
    reject: say("Rejected", "已拒绝"),
    sandbox: say("Allowed in the sandbox", "已允许在沙箱中运行"),
  }[decision.type];
  return elsewhere ? say(`${what} elsewhere`, `${what}（在别处）`) : what;
}

function lateMessage(decision: Decision | undefined): string {
  const late = say("Your answer came too late, and did not count.", "你的答复晚了一步，没有生效。");
  if (!decision || decision.type === "reject") return late;
  const approved = say(
    " The call was approved elsewhere first, so it may have run. Stop the turn or undo it if you need to.",
    "这次调用已先在别处获得批准，可能已经执行。如有需要，请停止或撤销这一轮。",
  );
  return late + approved;
}

function editedText(name: string, args: Record<string, unknown>): string {
  const fields = Object.entries(args).map(
    ([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return [name, ...fields].join("\n");
}
