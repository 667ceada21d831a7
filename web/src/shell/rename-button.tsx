import { type ReactNode, useState } from "react";
import { api } from "../api.js";
import { Confirm } from "../parts/confirm.js";
import { Dialog } from "../parts/dialog.js";
import { Form } from "../parts/form.js";
import { useAction } from "../parts/hooks.js";
import { IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

interface Props {
  thread: string;
  title: string;
  onRenamed(): void;
}

export function RenameButton({ thread, title, onRenamed }: Props): ReactNode {
  const [typed, setTyped] = useState<string>();
  const { busy, problem, run } = useAction();
  const label = say("Rename this thread", "重命名这个会话");

  async function rename(): Promise<void> {
    await api("POST /api/threads/:thread/title", { params: { thread }, body: { title: typed ?? "" } });
    setTyped(undefined);
    onRenamed();
  }

  return (
    <>
      <IconButton icon="pencil" label={label} onClick={() => setTyped(title)} />
      {typed !== undefined && (
        <Dialog title={label} onClose={() => setTyped(undefined)}>
          <Form className="stack" onSubmit={() => run(rename)}>
            <label>
              {say("Title", "标题")}
              <input
                value={typed}
                onFocus={({ target }) => target.select()}
                onChange={({ target }) => setTyped(target.value)}
              />
            </label>
            <Problem text={problem} />
            <Confirm disabled={busy} onCancel={() => setTyped(undefined)}>
              {say("Rename", "重命名")}
            </Confirm>
          </Form>
        </Dialog>
      )}
    </>
  );
}
