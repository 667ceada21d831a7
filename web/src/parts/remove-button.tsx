import { type ReactNode, useState } from "react";
import { say } from "../say.js";
import { Dialog } from "./dialog.js";
import { useAction } from "./hooks.js";
import { IconButton } from "./icon.js";
import { Problem } from "./problem.js";

interface Props {
  label: string;
  /** What will be lost, and what will not. */
  warning: string;
  remove(): Promise<unknown>;
}

/** Asks before it removes something. */
export function RemoveButton({ label, warning, remove }: Props): ReactNode {
  const [asking, setAsking] = useState(false);
  const { busy, problem, run } = useAction();
  const close = (): void => setAsking(false);
  return (
    <>
      <IconButton icon="trash" label={label} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={label} onClose={close}>
          <p>{warning}</p>
          <Problem text={problem} />
          <div className="actions">
            <button type="button" className="danger" disabled={busy} onClick={() => run(() => remove().then(close))}>
              {say("Remove", "删除")}
            </button>
            <button type="button" onClick={close}>
              {say("Keep", "保留")}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
