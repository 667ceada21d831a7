import "./files.css";
import { type ReactNode, useRef, useState } from "react";
import { api, messageOf } from "../api.js";
import { inline } from "../format.js";
import { useChanges } from "../parts/changes.js";
import { FilePicker } from "../parts/file-picker.js";
import { useApi } from "../parts/hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { Retry } from "../parts/retry.js";
import { useReturns } from "../parts/use-returns.js";
import { go, linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { ChangeDialog } from "./change-dialog.js";
import { Listing } from "./listing.js";
import { joinPath, nameOf } from "./paths.js";
import { Preview } from "./preview.js";
import { upload } from "./transfer.js";

type Question = { to: "make" | "rename" | "delete"; name: string };

/** The workspace of the place's thread or, without one, of new threads. */
export function Files({ place, workspace, stamp }: { place: Place; workspace: string; stamp?: string }): ReactNode {
  const { thread, view, folder = "", file } = place;
  // Any thread may work in the same folder.
  const changes = [stamp, useChanges("files"), useReturns()].join();
  const { value: entries, problem, reload } = useApi("GET /api/files", { query: { thread, path: folder } }, changes);
  const uploads = useUploads(thread, folder, reload);
  const [question, setQuestion] = useState<Question>();
  const [notice, setNotice] = useState<string>();
  const noticeLine = useRef<HTMLParagraphElement>(null);
  const entry = entries?.find(({ name, kind }) => kind === "file" && joinPath(folder, name) === file);
  const crumbs = folder ? folder.split("/").map((_, index, all) => all.slice(0, index + 1).join("/")) : [];
  const gone =
    entries && file && !entry ? say(`There is no file ${inline(file)}.`, `没有 ${inline(file)} 这个文件。`) : undefined;

  /** Returns what was done, in words. */
  async function carryOut({ to, name: old }: Question, name: string, signal: AbortSignal): Promise<string> {
    const path = joinPath(folder, old);
    if (to === "make") {
      await api("POST /api/files/folder", { body: { thread, path: folder || ".", name }, signal });
      return say(`Made the folder ${name}.`, `已新建文件夹 ${name}。`);
    }
    if (to === "rename") {
      await api("POST /api/files/rename", { body: { thread, path, name }, signal });
      if (path === file) go({ ...place, file: joinPath(folder, name) });
      return say(`Renamed ${old} to ${name}.`, `已将 ${old} 重命名为 ${name}。`);
    }
    const { kept } = await api("POST /api/files/delete", { body: { thread, path }, signal });
    if (path === file) go({ thread, view, folder });
    if (!kept) return say(`Moved ${old} to the trash.`, `已将 ${old} 移到回收站。`);
    return say(
      `Deleted ${old}. The operator can get it back from ${kept}`,
      `已删除 ${old}。管理员可以从这里找回：${kept}`,
    );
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
          <button type="button" onClick={() => setQuestion({ to: "make", name: "" })}>
            {say("New folder", "新建文件夹")}
          </button>
          <FilePicker label={say("Upload", "上传")} onPick={uploads.add}>
            <Icon name="upload" />
            <span>{say("Upload", "上传")}</span>
          </FilePicker>
        </header>
        <Problem text={[...uploads.failures, problem ?? gone].filter(Boolean).join("\n")} />
        {problem && <Retry onClick={reload} />}
        <p ref={noticeLine} className="remark faint" role="status" tabIndex={-1}>
          {uploads.left > 0 ? say(`Uploading, ${uploads.left} to go…`, `正在上传，还剩 ${uploads.left} 个……`) : notice}
        </p>
        <div className="scroll">
          {entries && (
            <Listing
              key={folder}
              {...{ entries, place }}
              onRename={(name) => setQuestion({ to: "rename", name })}
              onDelete={(name) => setQuestion({ to: "delete", name })}
            />
          )}
        </div>
      </div>
      {entry && file && (
        <Preview key={file} thread={thread} path={file} entry={entry} onClose={() => go({ thread, view, folder })} />
      )}
      {question && (
        <ChangeDialog
          {...wordsOf(question)}
          onClose={() => setQuestion(undefined)}
          change={async (name, signal) => {
            setNotice(inline(await carryOut(question, name, signal)));
            reload();
            // The row whose button opened the dialog is about to go, and the keyboard's place would go with it.
            requestAnimationFrame(() => noticeLine.current?.focus());
          }}
        />
      )}
    </div>
  );
}

function wordsOf({ to, name }: Question): { title: string; verb: string; name?: string; warning?: string } {
  const shown = inline(name);
  if (to === "make") return { title: say("New folder", "新建文件夹"), verb: say("Create", "创建"), name };
  if (to === "rename") return { title: say(`Rename ${shown}`, `重命名 ${shown}`), verb: say("Rename", "重命名"), name };
  const warning = say(
    "It goes, with all in it, to the trash of the computer that runs Clawgraph. A named user's files go to the kept folder in Clawgraph's home instead.",
    "它和其中的全部内容会移到运行 Clawgraph 的那台电脑的回收站；具名用户的文件则会移到 Clawgraph 主目录下的 kept 文件夹。",
  );
  return { title: say(`Delete ${shown}`, `删除 ${shown}`), verb: say("Delete", "删除"), warning };
}

/** Uploads one file at a time. Files that are picked meanwhile wait their turn. */
function useUploads(
  thread: string | undefined,
  folder: string,
  onUploaded: () => void,
): { left: number; failures: string[]; add(files: File[]): void } {
  const queue = useRef(Promise.resolve());
  const [left, setLeft] = useState(0);
  const [failures, setFailures] = useState<string[]>([]);
  function add(files: File[]): void {
    if (left === 0) setFailures([]);
    setLeft((count) => count + files.length);
    queue.current = queue.current.then(async () => {
      for (const file of files) {
        await upload(thread, joinPath(folder, file.name), file).catch((error) =>
          setFailures((earlier) => [...earlier, `${file.name}: ${messageOf(error)}`]),
        );
        setLeft((count) => count - 1);
      }
      onUploaded();
    });
  }
  return { left, failures, add };
}
