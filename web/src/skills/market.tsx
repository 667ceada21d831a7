import { type ReactNode, useState } from "react";
import { api, type SkillOffer, type SkillPreview } from "../api.js";
import { count, inline } from "../format.js";
import { Form } from "../parts/form.js";
import { Problem } from "../parts/problem.js";
import { useAction } from "../parts/use-action.js";
import { say } from "../say.js";
import { InstallDialog } from "./install-dialog.js";

/** Finds skills in the public directory, or takes a source as it is typed. */
export function Market({ onInstalled }: { onInstalled(): void }): ReactNode {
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
