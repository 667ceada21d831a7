import { type ReactNode, useState } from "react";
import type { FileEntry } from "../api.js";
import { Markdown } from "../chat/markdown.js";
import { inline } from "../format.js";
import { useAction, useLoad } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { Retry } from "../parts/retry.js";
import { Empty } from "../parts/screen.js";
import { say } from "../say.js";
import { type Content, contentOf } from "./content.js";
import { DocumentText, Loading, PdfPages } from "./document.js";
import { ENCODINGS } from "./encodings.js";
import { Player } from "./player.js";
import { Table } from "./table.js";
import { download } from "./transfer.js";

interface Props {
  thread?: string;
  path: string;
  entry: FileEntry;
  onClose(): void;
}

export function Preview({ thread, path, entry, onClose }: Props): ReactNode {
  const [plain, setPlain] = useState(false);
  const [encoding, setEncoding] = useState<string>();
  const stamp = `${entry.modifiedAt} ${entry.size} ${encoding}`;
  const { value, problem, reload } = useLoad(
    path,
    (signal) => contentOf({ thread, path, entry, encoding }, signal),
    stamp,
  );
  const action = useAction();
  const name = inline(entry.name);
  const isMarkdown = /\.md$/i.test(path) && value?.text !== undefined;
  const pages = value?.document?.pages;

  function body({ image, document, text, html, rows }: Content): ReactNode {
    if (image) return <img src={image} alt={name} />;
    if (pages && !plain) return <PdfPages {...{ thread, path, pages, stamp }} />;
    if (document) return <DocumentText {...document} />;
    if (text === undefined) {
      const why = say(
        "No preview: it is too large, or of a kind that cannot be shown.",
        "无法预览：文件太大，或不支持这种类型。",
      );
      return <Empty icon="file">{why}</Empty>;
    }
    if (html && !plain) return <Player html={html} title={name} />;
    if (rows && !plain) return <Table rows={rows} />;
    return isMarkdown && !plain ? <Markdown text={text} /> : <pre>{text}</pre>;
  }

  return (
    <section className="preview" aria-label={say("Preview", "预览")}>
      <header className="row">
        <h2 className="grow cut">{name}</h2>
        {value?.encoding && (
          <select
            aria-label={say("Encoding", "编码")}
            value={encoding ?? value.encoding}
            onChange={({ target }) => setEncoding(target.value)}
          >
            {Object.entries(ENCODINGS).map(([each, label]) => (
              <option key={each} value={each}>
                {label}
              </option>
            ))}
          </select>
        )}
        {(value?.html || value?.rows || isMarkdown || !!pages) && (
          <button type="button" className="quiet" aria-pressed={plain} onClick={() => setPlain(!plain)}>
            {pages ? say("Text", "文字") : say("Source", "源码")}
          </button>
        )}
        <IconButton
          icon="download"
          label={say("Download", "下载")}
          onClick={() => action.run(() => download(thread, path))}
        />
        <IconButton icon="close" label={say("Close", "关闭")} onClick={onClose} />
      </header>
      <Problem text={action.problem ?? problem} />
      {problem && <Retry onClick={reload} />}
      {value?.partial && (plain || !pages) && (
        <p className="remark faint">
          {say("This is only its beginning. Download it for the rest.", "这里只显示开头部分，完整内容请下载查看。")}
        </p>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what has the focus */}
      <section className="scroll" tabIndex={0} aria-label={name}>
        {value ? body(value) : !problem && <Loading />}
      </section>
    </section>
  );
}
