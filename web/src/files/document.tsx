import { type ReactNode, useState } from "react";
import { type Answer, request } from "../api.js";
import { Markdown } from "../chat/markdown.js";
import { useLoad } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { Retry } from "../parts/retry.js";
import { say } from "../say.js";
import { Table } from "./table.js";
import { dataUrl } from "./transfer.js";

export type Converted = Answer<"GET /api/file/preview">;

/** A document's text and tables, without its layout. */
export function DocumentText({ blocks }: Converted): ReactNode {
  return blocks.map((block, index) =>
    "rows" in block ? <Table key={index} {...block} /> : <Markdown key={index} text={block.markdown} />,
  );
}

interface PagesProps {
  thread?: string;
  path: string;
  pages: number;
  /** Changes when the file does. */
  stamp: string;
}

/** A PDF, a page at a time. The server draws it, so nothing in the file runs in the browser. */
export function PdfPages({ thread, path, pages, stamp }: PagesProps): ReactNode {
  const [wanted, setWanted] = useState(1);
  const page = Math.min(wanted, pages);
  const { value, problem, reload } = useLoad(
    String(page),
    async (signal) => {
      const query = { thread, path, page: String(page) };
      return dataUrl(await (await request("GET /api/file/page", { query, signal })).blob());
    },
    stamp,
  );
  return (
    <>
      <div className="row pager">
        <button type="button" disabled={page === 1} onClick={() => setWanted(page - 1)}>
          {say("Previous", "上一页")}
        </button>
        <select
          aria-label={say("Page", "页码")}
          value={page}
          onChange={({ target }) => setWanted(Number(target.value))}
        >
          {Array.from({ length: pages }, (_, index) => (
            <option key={index} value={index + 1}>
              {index + 1} / {pages}
            </option>
          ))}
        </select>
        <button type="button" disabled={page === pages} onClick={() => setWanted(page + 1)}>
          {say("Next", "下一页")}
        </button>
      </div>
      <small className="faint">
        {say(
          "If characters are missing, the PDF does not include their font. Choose Text.",
          "如果缺字，说明 PDF 没有内嵌字体，请点“文字”查看。",
        )}
      </small>
      <Problem text={problem} />
      {problem && <Retry onClick={reload} />}
      {value && <img className="page" src={value} alt={say(`Page ${page}`, `第 ${page} 页`)} />}
      {!value && !problem && <Loading />}
    </>
  );
}

export function Loading(): ReactNode {
  return (
    <p className="empty" role="status">
      {say("Loading…", "正在加载……")}
    </p>
  );
}
