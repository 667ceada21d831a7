import { type ReactNode, useState } from "react";
import type { FileEntry } from "../api.js";
import { Markdown } from "../chat/markdown.js";
import { inline } from "../format.js";
import { useAction, useLoad } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { Empty } from "../parts/screen.js";
import { say } from "../say.js";
import { bundle, Player } from "./player.js";
import { dataUrl, download, imageType, readFile } from "./transfer.js";

const TEXT_BYTES = 2e6;
const IMAGE_BYTES = 20e6;

type Content = { image?: string; text?: string; page?: string };

interface Props {
  thread?: string;
  path: string;
  entry: FileEntry;
  onClose(): void;
}

export function Preview({ thread, path, entry, onClose }: Props): ReactNode {
  const [source, setSource] = useState(false);
  const { value, problem } = useLoad(path, (signal) => contentOf(thread, path, entry, signal), entry.modifiedAt);
  const action = useAction();
  const name = inline(entry.name);
  const isMarkdown = /\.md$/i.test(path) && value?.text !== undefined;

  function body({ image, text, page }: Content): ReactNode {
    if (image) return <img src={image} alt={name} />;
    if (text === undefined) {
      const why = say("No preview: it is too large, or not UTF-8 text.", "无法预览：文件太大，或不是 UTF-8 文本。");
      return <Empty icon="file">{why}</Empty>;
    }
    if (page && !source) return <Player html={page} title={name} />;
    return isMarkdown && !source ? <Markdown text={text} /> : <pre>{text}</pre>;
  }

  return (
    <section className="preview" aria-label={say("Preview", "预览")}>
      <header className="row">
        <h2 className="grow cut">{name}</h2>
        {(value?.page || isMarkdown) && (
          <button type="button" className="quiet" aria-pressed={source} onClick={() => setSource(!source)}>
            {say("Source", "源码")}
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
      <div className="scroll">{value && body(value)}</div>
    </section>
  );
}

async function contentOf(
  thread: string | undefined,
  path: string,
  { size }: FileEntry,
  signal: AbortSignal,
): Promise<Content> {
  const type = imageType(path);
  if (size > (type ? IMAGE_BYTES : TEXT_BYTES)) return {};
  const blob = await readFile(thread, path, signal);
  if (type && size > 0) return { image: await dataUrl(blob, type) };
  const text = textOf(await blob.arrayBuffer());
  return { text, page: text && /\.html?$/i.test(path) ? await bundle(text, thread, path) : undefined };
}

function textOf(bytes: ArrayBuffer): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}
