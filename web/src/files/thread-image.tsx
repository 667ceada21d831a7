import type { ReactNode } from "react";
import { request } from "../api.js";
import { inline } from "../format.js";
import { useLoad } from "../parts/hooks.js";
import { say } from "../say.js";
import { dataUrl } from "./transfer.js";

/** A screenshot or an attached image. */
export function ThreadImage({ thread, path }: { thread: string; path: string }): ReactNode {
  const input = { params: { thread }, query: { path } };
  const { value, problem } = useLoad(JSON.stringify(input), async (signal) =>
    dataUrl(await (await request("GET /api/threads/:thread/image", { ...input, signal })).blob()),
  );
  const name = inline(path.split(/[\\/]/).at(-1) ?? path);
  if (problem) return <small className="faint picture">{say(`${name} cannot be shown.`, `无法显示 ${name}。`)}</small>;
  return value && <img className="picture" src={value} alt={name} />;
}
