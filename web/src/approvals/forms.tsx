import { type ReactNode, useState } from "react";
import { visible } from "../../../src/base/text.js";
import { Confirm } from "../parts/confirm.js";
import { Form } from "../parts/form.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";

type Args = Record<string, unknown>;

/** Arguments that are edited as plain text. Any other call is edited as JSON. */
const TEXT_ARGUMENTS = ["command", "code", "content"];

export function EditForm({
  args,
  onDone,
  onBack,
}: {
  args: Args;
  onDone(args: Args): void;
  onBack(): void;
}): ReactNode {
  // A text box would turn a carriage return into a line break.
  const field = TEXT_ARGUMENTS.find((name) => typeof args[name] === "string" && !args[name].includes("\r"));
  const [text, setText] = useState(field ? String(args[field]) : JSON.stringify(args, null, 2));
  const edited = field ? { ...args, [field]: text } : objectIn(text);
  return (
    <Form className="stack" onSubmit={() => edited && onDone(edited)}>
      <label>
        {say("Change it to", "改为")}
        <textarea
          autoFocus
          rows={4}
          spellCheck={false}
          autoCapitalize="off"
          autoCorrect="off"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </label>
      {visible(text) !== text && (
        <>
          <Problem text={say("It holds invisible characters:", "其中含有不可见字符：")} />
          <Lines text={text} />
        </>
      )}
      {!edited && <Problem text={say("The arguments must be a JSON object.", "参数必须是一个 JSON 对象。")} />}
      <Confirm disabled={!edited || !text.trim()} cancel={say("Back", "返回")} onCancel={onBack}>
        {say("Approve as edited", "按修改后的内容批准")}
      </Confirm>
    </Form>
  );
}

function objectIn(json: string): Args | undefined {
  try {
    const value = JSON.parse(json);
    return value instanceof Object && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function RejectForm({ onDone, onBack }: { onDone(message?: string): void; onBack(): void }): ReactNode {
  const [message, setMessage] = useState("");
  return (
    <Form className="stack" onSubmit={() => onDone(message.trim() || undefined)}>
      <label>
        {say("What should it do instead?", "你希望它怎么做？")}
        <input autoFocus value={message} onChange={({ target }) => setMessage(target.value)} />
      </label>
      <Confirm danger cancel={say("Back", "返回")} onCancel={onBack}>
        {say("Reject", "拒绝")}
      </Confirm>
    </Form>
  );
}
