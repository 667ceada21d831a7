import type { ComponentProps, ReactNode } from "react";
import { say } from "../say.js";

interface Props extends Pick<ComponentProps<"button">, "children" | "disabled" | "onClick"> {
  danger?: boolean;
  cancel?: string;
  onCancel(): void;
}

/** The two buttons that end a form or a dialog. Without `onClick`, the first submits the form around it. */
export function Confirm({ danger, cancel = say("Cancel", "取消"), onCancel, ...button }: Props): ReactNode {
  return (
    <div className="actions">
      <button type={button.onClick ? "button" : "submit"} className={danger ? "danger" : "primary"} {...button} />
      <button type="button" onClick={onCancel}>
        {cancel}
      </button>
    </div>
  );
}
