import { type ReactNode, useId, useState } from "react";
import { useAction } from "../parts/hooks.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

export function Section({ title, about, children }: { title: string; about?: string; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <section className="card stack setting" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {about && <small className="faint">{about}</small>}
      </header>
      {children}
    </section>
  );
}

interface Reported {
  busy: boolean;
  /** How the last work ended, to be shown beside its button. */
  outcome: ReactNode;
  /** `work` resolves to what to say of its success. */
  run(work: () => Promise<string | undefined>): Promise<void>;
  /** Forgets a success, which says nothing of what was typed since. */
  clear(): void;
}

export function useReported(): Reported {
  const { busy, problem, run } = useAction();
  const [success, setSuccess] = useState<string>();
  const clear = (): void => setSuccess(undefined);
  const outcome = (
    <>
      <Problem text={problem} />
      <p role="status" className={busy ? "faint" : "success"}>
        {busy ? say("One moment…", "请稍候……") : success}
      </p>
    </>
  );
  function report(work: () => Promise<string | undefined>): Promise<void> {
    clear();
    return run(() => work().then(setSuccess));
  }
  return { busy, outcome, run: report, clear };
}

export function saved(): string {
  return say("Saved.", "已保存。");
}

/** Says that something other than config.yaml decides a value. */
export function SetBy({ name }: { name?: string }): ReactNode {
  return (
    name && (
      <small className="warning">
        {say(`Set by ${name}, which overrides this screen.`, `由 ${name} 决定，优先于这里的设置。`)}
      </small>
    )
  );
}

interface KeyProps {
  label?: string;
  value: string;
  /** One is stored, and would be used. */
  stored: boolean;
  onChange(value: string): void;
}

export function KeyField({ label = say("API key", "API 密钥"), value, stored, onChange }: KeyProps): ReactNode {
  return (
    <label>
      {label}
      <input
        type="password"
        autoComplete="new-password"
        placeholder={stored ? say("One is set. Type another to replace it.", "已设置，输入新的即可替换。") : ""}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}

export function SaveAndTest({ busy, onTest }: { busy: boolean; onTest?(): void }): ReactNode {
  return (
    <div className="actions">
      <button type="submit" className="primary" disabled={busy}>
        {say("Save", "保存")}
      </button>
      {onTest && (
        <button
          type="button"
          disabled={busy}
          onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && onTest()}
        >
          {say("Test", "测试")}
        </button>
      )}
    </div>
  );
}

interface ChoiceProps {
  /** With a group it is one of several, and otherwise a tick. */
  group?: string;
  checked: boolean;
  disabled?: boolean;
  onChange(checked: boolean): void;
  children: ReactNode;
}

export function Choice({ group, onChange, children, ...state }: ChoiceProps): ReactNode {
  return (
    <label className="choice">
      <input
        type={group ? "radio" : "checkbox"}
        name={group}
        {...state}
        onChange={({ target }) => onChange(target.checked)}
      />
      {children}
    </label>
  );
}
