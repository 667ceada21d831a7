import type { ReactNode } from "react";
import type { PlanItem } from "../api.js";
import { inline } from "../format.js";
import { Icon } from "../parts/icon.js";
import { isPhoneSized } from "../parts/phone.js";
import { say } from "../say.js";

/** The model's checklist. It folds up once all is done, and on a phone also to leave a waiting request its room. */
export function Plan({ items, waiting }: { items: PlanItem[]; waiting: boolean }): ReactNode {
  const done = items.filter(({ status }) => status === "done").length;
  const states = { todo: say("To do", "待办"), doing: say("In progress", "进行中"), done: say("Done", "已完成") };
  return (
    <details className="plan card" open={done < items.length && !(waiting && isPhoneSized())}>
      <summary>
        <Icon name="chevron" />
        {say(`Plan: ${done} of ${items.length} done`, `计划：已完成 ${done}/${items.length}`)}
      </summary>
      <ul>
        {items.map(({ text, status }, index) => (
          <li key={index} className={status}>
            <span role="img" aria-label={states[status]}>
              {{ todo: "○", doing: "◐", done: "✓" }[status]}
            </span>
            {inline(text)}
          </li>
        ))}
      </ul>
    </details>
  );
}
