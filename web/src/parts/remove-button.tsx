import { type ReactNode, useState } from "react";
import { say } from "../say.js";
import { Confirm } from "./confirm.js";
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
          <Confirm
            danger
            disabled={busy}
            onClick={() => run(() => remove().then(close))}
            cancel={say("Keep", "保留")}
            onCancel={close}
          >
            {say("Remove", "删除")}
          </Confirm>
        </Dialog>
      )}
    </>
  );
}
