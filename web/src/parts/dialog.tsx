import { type ReactNode, useEffect, useId, useRef } from "react";
import { say } from "../say.js";
import { IconButton } from "./icon.js";

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    // React's `autoFocus` comes too early, while the dialog is still closed.
    dialog.current?.querySelector<HTMLElement>("form input")?.focus();
    // The browser gives the focus back when a dialog closes, but not when it is removed.
    return () => void (opener instanceof HTMLElement && opener.focus());
  }, []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={id}>
      <header className="row">
        <h2 id={id} className="grow">
          {title}
        </h2>
        <IconButton icon="close" label={say("Close", "关闭")} onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}
