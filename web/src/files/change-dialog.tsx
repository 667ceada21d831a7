import { type ReactNode, useEffect, useRef, useState } from "react";
import { Confirm } from "../parts/confirm.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

interface Props {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  /** Asks for a name, starting from this one. */
  name?: string;
  warning?: string;
  change(name: string, signal: AbortSignal): Promise<unknown>;
  onClose(): void;
}

/** Asks before a change to files. The change waits for any call that runs there, and closing the dialog ends the wait. */
export function ChangeDialog({ title, verb, name: first, warning, change, onClose }: Props): ReactNode {
  const [name, setName] = useState(first ?? "");
  const { busy, problem, run } = useAction();
  const [closed] = useState(() => new AbortController());
  const field = useRef<HTMLInputElement>(null);

  useEffect(() => {
    field.current?.focus();
    // Typing replaces the name, and keeps its extension.
    field.current?.setSelectionRange(0, first?.replace(/(?<=.)\.[^.]*$/, "").length ?? 0);
  }, [first]);

  function close(): void {
    closed.abort();
    onClose();
  }

  return (
    <Dialog title={title} onClose={close}>
      <Form className="stack" onSubmit={() => run(() => change(name.trim(), closed.signal).then(onClose))}>
        {first !== undefined && (
          <label>
            {say("Name", "名称")}
            <input ref={field} required value={name} onChange={({ target }) => setName(target.value)} />
          </label>
        )}
        {warning && <p>{warning}</p>}
        <Problem text={problem} />
        {busy && (
          <p className="faint" role="status">
            {say(
              "If a call is running in this folder, this waits for it.",
              "如果这个文件夹中有调用正在运行，会先等它结束。",
            )}
          </p>
        )}
        <Confirm danger={Boolean(warning)} disabled={busy} onCancel={close}>
          {verb}
        </Confirm>
      </Form>
    </Dialog>
  );
}
