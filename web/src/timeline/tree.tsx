import { type ReactNode, useEffect, useMemo, useRef } from "react";
import type { HistoryEntry } from "../api.js";
import { inline, moment } from "../format.js";
import { say } from "../say.js";

const ROW = 40;
const LANE = 18;
const x = ({ lane }: TreeNode): number => LANE * (lane + 1);
const y = ({ row }: TreeNode): number => ROW * (row + 0.5);

interface Props {
  history: HistoryEntry[];
  chosen?: string;
  onChoose(checkpoint: string): void;
}

/** The checkpoints as a picture, with a button beside each. */
export function Tree({ history, chosen, onChoose }: Props): ReactNode {
  const points = useMemo(() => layOut(history), [history]);
  const width = LANE * (points.reduce((most, { lane }) => Math.max(most, lane), 0) + 2);
  const list = useRef<HTMLDivElement>(null);
  const now = history[0]?.checkpoint;
  useEffect(() => void (now && list.current?.scrollIntoView({ block: "end" })), [now]);

  return (
    <div className="tree" ref={list}>
      {points.map(({ entry: { checkpoint, kind, summary, files, current, createdAt } }) => (
        <button
          key={checkpoint}
          type="button"
          className={`quiet point-${kind} ${current ? "" : "left"}`}
          style={{ height: ROW, paddingLeft: width }}
          aria-pressed={checkpoint === chosen}
          onClick={() => onChoose(checkpoint)}
        >
          <span className="grow cut">{inline(summary)}</span>
          {files.length > 0 && (
            <span className="tag changed">
              {say(files.length === 1 ? "1 file" : `${files.length} files`, `${files.length} 个文件`)}
            </span>
          )}
          {checkpoint === now && <span className="tag now">{say("now", "当前")}</span>}
          {kind === "start" && <small className="faint">{moment(createdAt)}</small>}
        </button>
      ))}
      <svg width={width} height={ROW * points.length} aria-hidden="true">
        {points.map((point) => (
          <path key={point.row} className={point.entry.current ? "" : "left"} d={edgeTo(point)} />
        ))}
        {points.map((point) => (
          <circle
            key={point.row}
            className={`point-${point.entry.kind} ${point.entry.current ? "" : "left"}`}
            cx={x(point)}
            cy={y(point)}
            r={point.entry.kind === "message" ? 6 : 4}
          />
        ))}
      </svg>
    </div>
  );
}

/** A branch's line curves into its lane at once, and goes straight down from there. */
function edgeTo(point: TreeNode): string {
  const { parent = point } = point;
  if (parent === point) return "";
  const [bend, end] = [y(parent) + ROW / 2, y(parent) + ROW];
  return `M${x(parent)} ${y(parent)}C${x(parent)} ${bend} ${x(point)} ${bend} ${x(point)} ${end}V${y(point)}`;
}

interface TreeNode {
  entry: HistoryEntry;
  row: number;
  lane: number;
  parent?: TreeNode;
}

/** Places a history, oldest first. The current branch is lane 0, and each other takes the first lane that is free. */
function layOut(history: HistoryEntry[]): TreeNode[] {
  const points = new Map<string | null, TreeNode>();
  const branches: TreeNode[][] = [];
  const byTip = new Map<TreeNode | undefined, TreeNode[]>();
  for (const [row, entry] of history.toReversed().entries()) {
    const point = { entry, row, lane: 0, parent: points.get(entry.parent) };
    points.set(entry.checkpoint, point);
    if (entry.current) continue;
    const branch = byTip.get(point.parent) ?? [];
    if (branch.push(point) === 1) branches.push(branch);
    byTip.delete(point.parent);
    byTip.set(point, branch);
  }

  const startOf = ([first]: TreeNode[]): number => (first?.parent ?? first)?.row ?? 0;
  const takenUntil = [Number.POSITIVE_INFINITY];
  for (const branch of branches.sort((a, b) => startOf(a) - startOf(b))) {
    const free = takenUntil.findIndex((row) => row < startOf(branch));
    const lane = free < 0 ? takenUntil.length : free;
    for (const point of branch) {
      point.lane = lane;
      takenUntil[lane] = point.row;
    }
  }
  return [...points.values()];
}
