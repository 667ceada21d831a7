import { type ReactNode, useRef } from "react";

interface Props {
  label: string;
  className?: string;
  children: ReactNode;
  onPick(files: File[]): void;
}

export function FilePicker({ label, className, children, onPick }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        className={className}
        aria-label={label}
        title={label}
        onClick={() => input.current?.click()}
      >
        {children}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          // Cleared, because picking the same file again would otherwise fire no event.
          target.value = "";
        }}
      />
    </>
  );
}
