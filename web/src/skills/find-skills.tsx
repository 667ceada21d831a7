import { type ReactNode, useState } from "react";
import { api, type SkillOffer, type SkillPreview } from "../api.js";
import { count, inline } from "../format.js";
import { Confirm } from "../parts/confirm.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { useAction } from "../parts/hooks.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

/** Finds skills in the public directory, or takes a source as it is typed. */
export function FindSkills({ onInstalled }: { onInstalled(): void }): ReactNode {
  const [text, setText] = useState("");
  const [offers, setOffers] = useState<SkillOffer[]>();
  const [preview, setPreview] = useState<SkillPreview>();
  const { busy, problem, run } = useAction();
  // A path or a private repository's address must not be sent to the directory.
  const isSource = /^\S*[/\\]/.test(text.trim());
  const label = say(
    "Search the directory, or give owner/repo, a URL or a folder",
    "搜索技能目录，或输入 owner/repo、网址或文件夹",
  );
  const inspect = (source: string): Promise<void> =>
    run(() => api("POST /api/skills/inspect", { body: { source } }).then(setPreview));

  async function search(): Promise<void> {
    setOffers(undefined);
    setOffers(await api("GET /api/skills/search", { query: { q: text.trim() } }));
  }

  return (
    <>
      <Form className="row" onSubmit={() => (isSource ? inspect(text.trim()) : run(search))}>
        <input
          className="grow"
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" className="primary" disabled={busy || !text.trim()}>
          {isSource ? say("Inspect", "检查") : say("Search", "搜索")}
        </button>
      </Form>
      {busy && <p className="faint">{say("Fetching…", "正在获取……")}</p>}
      <Problem text={problem} />
      {offers?.length === 0 && <p className="faint">{say("No skill matches.", "没有找到匹配的技能。")}</p>}
      {offers?.map(({ name, source, installs }) => (
        <div key={source} className="card row">
          <div className="grow">
            <strong className="cut">{inline(name)}</strong>
            <small className="faint">
              {inline(source)} · {say(`${count(installs)} installs`, `${count(installs)} 次安装`)}
            </small>
          </div>
          <button type="button" disabled={busy} onClick={() => inspect(source)}>
            {say("Inspect", "检查")}
          </button>
        </div>
      ))}
      {preview && <InstallDialog skill={preview} onInstalled={onInstalled} onClose={() => setPreview(undefined)} />}
    </>
  );
}

interface Props {
  skill: SkillPreview;
  onInstalled(): void;
  onClose(): void;
}

function InstallDialog({ skill, onInstalled, onClose }: Props): ReactNode {
  const { name, preview, text, replaces, installed, namesakes, ticket } = skill;
  const { busy, problem, run } = useAction();
  const install = (): Promise<void> =>
    api("POST /api/skills/install", { body: { ticket } }).then(onInstalled).then(onClose);
  return (
    <Dialog title={inline(name)} onClose={onClose}>
      <Lines text={preview} />
      <h3>SKILL.md</h3>
      <Lines text={text} />
      {installed && (
        <p className="warning">{say("This very skill is installed already.", "这个技能已经安装，内容完全相同。")}</p>
      )}
      {replaces && (
        <p className="warning">
          {say(
            `This replaces what is in ${inline(replaces)}. A copy of that is kept in removed-skills, in Clawgraph's home.`,
            `这会替换 ${inline(replaces)} 中的内容。原有内容的副本会保留在 Clawgraph 主目录的 removed-skills 中。`,
          )}
        </p>
      )}
      {namesakes.map(inline).map((folder) => (
        <p key={folder} className="warning">
          {say(
            `${folder} has the same name. It stays, and only one of them is used.`,
            `${folder} 与它同名，会保留下来，但同名技能只有一个生效。`,
          )}
        </p>
      ))}
      <p className="faint">
        {say(
          "The model will follow this skill's instructions. Install it only if you trust its source.",
          "模型会照这个技能的说明行事，请只安装来源可信的技能。",
        )}
      </p>
      <Problem text={problem} />
      <Confirm danger={Boolean(replaces)} disabled={busy || installed} onClick={() => run(install)} onCancel={onClose}>
        {replaces ? say("Replace", "替换") : say("Install", "安装")}
      </Confirm>
    </Dialog>
  );
}
