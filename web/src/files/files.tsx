import "./files.css";
import { type ReactNode, useState } from "react";
import { formatBytes } from "../../../src/base/text.js";
import { type FileEntry, messageOf } from "../api.js";
import { inline, moment } from "../format.js";
import { FilePicker } from "../parts/file-picker.js";
import { useAction, useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { Empty } from "../parts/screen.js";
import { go, linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { joinPath, nameOf } from "./paths.js";
import { Preview } from "./preview.js";
import { upload } from "./transfer.js";

/** The workspace of the place's thread or, without one, of new threads. */
export function Files({ place, workspace, stamp }: { place: Place; workspace: string; stamp?: string }): ReactNode {
  const { thread, view, folder = "", file } = place;
  const { value: entries, problem, reload } = useApi("GET /api/files", { query: { thread, path: folder } }, stamp);
  const action = useAction();
  const entry = entries?.find(({ name, kind }) => kind === "file" && joinPath(folder, name) === file);
  const crumbs = folder ? folder.split("/").map((_, index, all) => all.slice(0, index + 1).join("/")) : [];
  const gone =
    entries && file && !entry ? say(`There is no file ${inline(file)}.`, `没有 ${inline(file)} 这个文件。`) : undefined;

  async function uploadAll(files: File[]): Promise<void> {
    const failures: string[] = [];
    for (const each of files) {
      await upload(thread, joinPath(folder, each.name), each).catch((error) =>
        failures.push(`${each.name}: ${messageOf(error)}`),
      );
    }
    reload();
    if (failures.length > 0) throw new Error(failures.join("\n"));
  }

  return (
    <div className={entry ? "files split" : "files"}>
      <div className="browser">
        <header className="row">
          <nav className="crumbs grow" aria-label={say("Path", "路径")}>
            <a href={linkTo({ thread, view })} title={workspace}>
              {inline(workspace.split(/[\\/]/).at(-1) || workspace)}
            </a>
            {crumbs.map((path) => (
              <a key={path} href={linkTo({ thread, view, folder: path })}>
                {inline(nameOf(path))}
              </a>
            ))}
          </nav>
          <FilePicker label={say("Upload", "上传")} onPick={(files) => action.run(() => uploadAll(files))}>
            <Icon name="upload" />
            {action.busy ? say("Uploading…", "正在上传……") : say("Upload", "上传")}
          </FilePicker>
        </header>
        <Problem text={action.problem ?? problem ?? gone} />
        <div className="scroll">{entries && <Listing key={folder} entries={entries} place={place} />}</div>
      </div>
      {entry && file && (
        <Preview key={file} thread={thread} path={file} entry={entry} onClose={() => go({ thread, view, folder })} />
      )}
    </div>
  );
}

const PAGE = 500;

function Listing({ entries, place }: { entries: FileEntry[]; place: Place }): ReactNode {
  const [shown, setShown] = useState(PAGE);
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const sorted = entries.toSorted((a, b) => compare(b.kind, a.kind) || compare(a.name, b.name));
  if (entries.length === 0) return <Empty icon="folder">{say("This folder is empty.", "这个文件夹是空的。")}</Empty>;
  return (
    <nav className="listing" aria-label={say("This folder", "当前文件夹")}>
      {sorted.slice(0, shown).map((entry) => {
        const path = joinPath(place.folder ?? "", entry.name);
        const target = entry.kind === "file" ? { file: path } : { folder: path, file: undefined };
        return (
          <a key={path} href={linkTo({ ...place, ...target })} aria-current={path === place.file}>
            <Icon name={entry.kind} />
            <span className="grow cut">{inline(entry.name)}</span>
            <small className="faint">{entry.kind === "file" && formatBytes(entry.size)}</small>
            <small className="faint when">{moment(entry.modifiedAt)}</small>
          </a>
        );
      })}
      {entries.length > shown && (
        <button type="button" className="quiet" onClick={() => setShown(shown + PAGE)}>
          {say("Show more", "显示更多")}
        </button>
      )}
    </nav>
  );
}
