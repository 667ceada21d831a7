import type { ReactNode } from "react";
import { messageOf } from "../api.js";
import { inline } from "../format.js";
import { FilePicker } from "../parts/file-picker.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { useAction } from "../parts/use-action.js";
import { useApi } from "../parts/use-load.js";
import { go, linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { Listing } from "./listing.js";
import { joinPath, nameOf } from "./paths.js";
import { Preview } from "./preview.js";
import { upload } from "./transfer.js";
import "./files.css";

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
