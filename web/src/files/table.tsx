import { type ReactNode, useState } from "react";
import { count } from "../format.js";
import { say } from "../say.js";

const PAGE = 100;
const MOST_COLUMNS = 100;

interface Props {
  /** The first is the head. */
  rows: string[][];
  /** How many the whole table has, if these are not all. */
  total?: number;
}

export function Table({ rows, total = rows.length }: Props): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const [head = [], ...body] = rows.slice(0, limit + 1);
  const width = body.reduce((most, row) => Math.max(most, row.length), head.length);
  const columns = [...Array(Math.min(width, MOST_COLUMNS)).keys()];
  const [shown, all] = [count(body.length), count(total - 1)];
  return (
    <div className="sheet stack">
      <table>
        <thead>
          <tr>
            {columns.map((at) => (
              <th key={at}>{head[at]}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {body.map((row, index) => (
            <tr key={index}>
              {columns.map((at) => (
                <td key={at}>{row[at]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {width > MOST_COLUMNS && (
        <p className="faint">
          {say(`${MOST_COLUMNS} of ${count(width)} columns`, `共 ${count(width)} 列，显示前 ${MOST_COLUMNS} 列`)}
        </p>
      )}
      {body.length < total - 1 && (
        <p className="row faint">
          {say(`${shown} of ${all} rows`, `共 ${all} 行，显示前 ${shown} 行`)}
          {body.length < rows.length - 1 && (
            <button type="button" onClick={() => setLimit(limit * 3)}>
              {say("Show more", "显示更多")}
            </button>
          )}
        </p>
      )}
    </div>
  );
}
