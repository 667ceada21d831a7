import { type ReactNode, useMemo } from "react";
import type { TimelineEntry } from "../api.js";
import { count, inline, moment } from "../format.js";
import { say } from "../say.js";

const ROW = 40;
const LANE = 16;
/** The share of the window that abandoned branches may take. Where there are many, their lanes move closer together. */
const LANES_SHARE = 1 / 16;
const y = ({ row }: TreeNode): number => ROW * (row + 0.5);

interface Props {
  entries: TimelineEntry[];
  now: string;
  chosen?: string;
  onChoose(entry: TimelineEntry): void;
}

/** The checkpoints as a picture, with a button beside each. */
export function Tree({ entries, now, chosen, onChoose }: Props): ReactNode {
  const points = useMemo(() => layOut(entries), [entries]);
  const lanes = points.reduce((most, { lane }) => Math.max(most, lane), 0);
  const gap = Math.min(LANE, (innerWidth * LANES_SHARE) / Math.max(1, lanes - 1));
  const x = ({ lane }: { lane: number }): number => (lane === 0 ? LANE : 2 * LANE + gap * (lane - 1));
  const width = x({ lane: lanes }) + LANE;

  return (
    <div className="tree">
      {points.map(({ entry }) => (
        <button
          key={entry.checkpoint}
          type="button"
          className={`quiet point-${entry.kind} ${entry.current ? "" : "left"}`}
          style={{ height: ROW, paddingLeft: width }}
          aria-pressed={entry.checkpoint === chosen}
          onClick={() => onChoose(entry)}
        >
          <span className="grow cut">{inline(entry.summary)}</span>
          {entry.fileCount > 0 && <span className="tag changed cut">{filesOf(entry)}</span>}
          {entry.kept && <span className="tag">{say("copies kept", "存有副本")}</span>}
          {entry.checkpoint === now && <span className="tag now">{say("now", "当前")}</span>}
          {entry.kind === "start" && <small className="faint">{moment(entry.createdAt)}</small>}
        </button>
      ))}
      <svg width={width} height={ROW * points.length} aria-hidden="true">
        {points.map((point) => (
          <path key={point.row} className={point.entry.current ? "" : "left"} d={edgeTo(point, x)} />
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

function filesOf({ files: [first], fileCount }: TimelineEntry): string {
  if (first && fileCount === 1) return inline(first.path.split(/[\\/]/).at(-1) ?? "");
  return say(`${count(fileCount)} files`, `${count(fileCount)} 个文件`);
}

/** A branch's line curves into its lane at once, and goes straight down. A stub stands for a parent that is not listed. */
function edgeTo(point: TreeNode, x: (point: TreeNode) => number): string {
  const { parent, entry } = point;
  if (!parent) return entry.parent ? `M${x(point)} ${y(point)}v${-ROW / 3}` : "";
  const [bend, end] = [y(parent) + ROW / 2, y(parent) + ROW];
  return `M${x(parent)} ${y(parent)}C${x(parent)} ${bend} ${x(point)} ${bend} ${x(point)} ${end}V${y(point)}`;
}

interface TreeNode {
  entry: TimelineEntry;
  row: number;
  lane: number;
  parent?: TreeNode;
}

/** Places a history, oldest first. The current branch is lane 0, and each other takes the first lane that is free. */
function layOut(history: TimelineEntry[]): TreeNode[] {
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
