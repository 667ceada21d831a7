import { type ReactNode, useMemo, useState } from "react";
import { formatBytes } from "../../../src/base/text.js";
import type { FileEntry } from "../api.js";
import { count, inline, moment } from "../format.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Empty } from "../parts/screen.js";
import { linkTo, type Place } from "../place.js";
import { say } from "../say.js";
import { joinPath } from "./paths.js";

const PAGE = 100;
/** A folder with more entries than this gets a search field. */
const AT_A_GLANCE = 20;
const { compare } = new Intl.Collator(undefined, { numeric: true });

interface Props {
  entries: FileEntry[];
  place: Place;
  onRename(name: string): void;
  onDelete(name: string): void;
}

export function Listing({ entries, place, onRename, onDelete }: Props): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const [sought, setSought] = useState("");
  const sorted = useMemo(
    () => entries.toSorted((a, b) => (a.kind === b.kind ? compare(a.name, b.name) : compare(b.kind, a.kind))),
    [entries],
  );
  const part = comparable(sought.trim());
  const found = part ? sorted.filter(({ name }) => comparable(name).includes(part)) : sorted;
  const find = say(`Find among ${count(entries.length)}`, `在 ${count(entries.length)} 项中查找`);
  if (entries.length === 0) return <Empty icon="folder">{say("This folder is empty.", "这个文件夹是空的。")}</Empty>;
  return (
    <nav className="listing" aria-label={say("This folder", "当前文件夹")}>
      {(entries.length > AT_A_GLANCE || sought) && (
        <input
          type="search"
          aria-label={find}
          placeholder={find}
          value={sought}
          onChange={({ target }) => setSought(target.value)}
        />
      )}
      {found.slice(0, limit).map(({ name, kind, size, modifiedAt }) => {
        const path = joinPath(place.folder ?? "", name);
        const target = kind === "file" ? { file: path } : { folder: path, file: undefined };
        const shown = inline(name);
        return (
          <div key={path} className="entry">
            <a className="grow" href={linkTo({ ...place, ...target })} aria-current={path === place.file}>
              <Icon name={kind} />
              <span className="grow cut">{shown}</span>
              <small className="faint">{kind === "file" && formatBytes(size)}</small>
              <small className="faint when">{moment(modifiedAt)}</small>
            </a>
            <IconButton
              icon="pencil"
              label={say(`Rename ${shown}`, `重命名 ${shown}`)}
              onClick={() => onRename(name)}
            />
            <IconButton icon="trash" label={say(`Delete ${shown}`, `删除 ${shown}`)} onClick={() => onDelete(name)} />
          </div>
        );
      })}
      {found.length === 0 && <Empty icon="file">{say("No name holds that.", "没有匹配的名称。")}</Empty>}
      {found.length > limit && (
        <button type="button" className="quiet" onClick={() => setLimit(limit * 3)}>
          {say("Show more", "显示更多")}
        </button>
      )}
    </nav>
  );
}

function comparable(name: string): string {
  return name.normalize().toLowerCase();
}
