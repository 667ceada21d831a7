import { type ReactNode, useState } from "react";
import { api, type Skill } from "../api.js";
import { inline } from "../format.js";
import { Dialog } from "../parts/dialog.js";
import { useApi } from "../parts/hooks.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { say } from "../say.js";

/** Without `onRemoved` it cannot be removed. */
export function SkillCard({ skill, onRemoved }: { skill: Skill; onRemoved?(): void }): ReactNode {
  const { description, origin, status, problem, path, folder } = skill;
  const name = inline(skill.name);
  const [reading, setReading] = useState(false);
  const origins = {
    bundled: say("built in", "内置"),
    user: say("yours", "个人"),
    workspace: say("workspace", "工作文件夹"),
    option: say("from code", "代码指定"),
  };
  return (
    <article className="card" aria-label={name}>
      <header className="row">
        <h3 className="grow cut">{name}</h3>
        <span className="tag">{origins[origin]}</span>
      </header>
      <p className={problem ? "problem grow" : "faint grow"}>{problem ?? description}</p>
      {origin !== "bundled" && <small className="faint">{inline(folder)}</small>}
      <footer className="row">
        {status !== "broken" && (
          <button type="button" onClick={() => setReading(true)}>
            {say("Read", "查看")}
          </button>
        )}
        <small className="grow warning">
          {status === "shadowed" && say("Not used: a nearer skill has this name.", "未启用：已有同名技能优先。")}
        </small>
        {origin === "user" && onRemoved && (
          <RemoveButton
            label={say(`Remove ${name}`, `删除 ${name}`)}
            warning={say(
              `This removes ${inline(folder)}. A copy is kept in removed-skills, in Clawgraph's home.`,
              `将删除 ${inline(folder)}。副本会保留在 Clawgraph 主目录的 removed-skills 中。`,
            )}
            remove={() => api("POST /api/skills/remove", { body: { name: skill.name, path } }).then(onRemoved)}
          />
        )}
      </footer>
      {reading && (
        <Dialog title={name} onClose={() => setReading(false)}>
          <SkillText name={skill.name} path={path} />
        </Dialog>
      )}
    </article>
  );
}

/** As the model reads it: Markdown would hide some of it. */
function SkillText({ name, path }: Pick<Skill, "name" | "path">): ReactNode {
  const { value, problem } = useApi("GET /api/skills/text", { query: { name, path } });
  return value ? <Lines text={value.text.replaceAll("\r\n", "\n")} /> : <Problem text={problem} />;
}
