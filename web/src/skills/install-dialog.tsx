import type { ReactNode } from "react";
import { api, type SkillPreview } from "../api.js";
import { inline } from "../format.js";
import { Dialog } from "../parts/dialog.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { useAction } from "../parts/use-action.js";
import { say } from "../say.js";

interface Props {
  skill: SkillPreview;
  onInstalled(): void;
  onClose(): void;
}

export function InstallDialog({ skill: { name, preview, ticket }, onInstalled, onClose }: Props): ReactNode {
  const { busy, problem, run } = useAction();
  const install = (): Promise<void> =>
    api("POST /api/skills/install", { body: { ticket } }).then(onInstalled).then(onClose);
  return (
    <Dialog title={inline(name)} onClose={onClose}>
      <Lines text={preview} />
      <p className="faint">
        {say(
          "The model will follow this skill's instructions. Install it only if you trust its source.",
          "模型会照这个技能的说明行事，请只安装来源可信的技能。",
        )}
      </p>
      <Problem text={problem} />
      <div className="actions">
        <button type="button" className="primary" disabled={busy} onClick={() => run(install)}>
          {say("Install", "安装")}
        </button>
        <button type="button" onClick={onClose}>
          {say("Cancel", "取消")}
        </button>
      </div>
    </Dialog>
  );
}
