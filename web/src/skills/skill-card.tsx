import { type ReactNode, useState } from "react";
import { api, type Skill } from "../api.js";
import { inline } from "../format.js";
import { Dialog } from "../parts/dialog.js";
import { useApi } from "../parts/hooks.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { RemoveButton } from "../parts/remove-button.js";
import { say } from "../say.js";

/** The built-in skills' own descriptions are for the model, and cut to a few words because every request carries them. */
const BUNDLED: Record<string, string> = {
  "browser-actions": say("Fill in forms, log in and do more in the browser.", "在浏览器中填表、登录，以及做更多操作。"),
  charts: say("Draw charts from your data.", "把数据画成图表。"),
  "file-organizer": say("Tidy a folder, or move, rename or delete files.", "整理文件夹，移动、重命名或删除文件。"),
  "find-skills": say("Find and install more skills.", "查找并安装更多技能。"),
  memory: say("Remember or forget facts, and search earlier threads.", "记住或忘掉一些事，搜索以前的会话。"),
  pdf: say("Merge and split PDFs, and fill in their forms.", "合并、拆分 PDF，填写其中的表单。"),
  "pdf-extractor": say("Take tables out of PDFs.", "提取 PDF 中的表格。"),
  schedules: say("Run a task later or regularly, and set reminders.", "稍后或定期执行任务，设置提醒。"),
  "skill-creator": say("Write or improve a skill.", "编写或改进技能。"),
  slides: say("Make or edit PowerPoint slides.", "制作或修改 PowerPoint 幻灯片。"),
  spreadsheets: say("Make or edit Excel workbooks.", "制作或修改 Excel 表格。"),
  word: say("Make or edit Word documents.", "制作或修改 Word 文档。"),
};

/** Without `onRemoved` it cannot be removed. */
export function SkillCard({ skill, onRemoved }: { skill: Skill; onRemoved?(): void }): ReactNode {
  const { origin, status, problem, path, folder } = skill;
  const name = inline(skill.name);
  const description = (origin === "bundled" && BUNDLED[skill.name]) || skill.description;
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
