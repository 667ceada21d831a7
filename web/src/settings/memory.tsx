import { type ReactNode, useState } from "react";
import { type Answer, api, Refusal } from "../api.js";
import { count } from "../format.js";
import { Form } from "../parts/form.js";
import { useApi } from "../parts/hooks.js";
import { Lines } from "../parts/lines.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { Section, saved, useReported } from "./section.js";

type Stored = Answer<"GET /api/memory">;

export function Memory(): ReactNode {
  const { value, problem } = useApi("GET /api/memory", {});
  const about = say(
    "What Clawgraph knows of you in every thread. Write one fact a line.",
    "Clawgraph 在每个会话中都记得的事，每行一条。",
  );
  return (
    <Section title={say("Memory", "记忆")} about={about}>
      {value ? <Editor opened={value} /> : <Problem text={problem} />}
    </Section>
  );
}

function Editor({ opened }: { opened: Stored }): ReactNode {
  const [text, setText] = useState(opened.text);
  const [version, setVersion] = useState(opened.version);
  /** What someone else has saved meanwhile. */
  const [theirs, setTheirs] = useState<Stored>();
  const { busy, outcome, run, clear } = useReported();

  function startFrom(memory: Stored): void {
    setVersion(memory.version);
    setTheirs(undefined);
  }

  async function save(over: string): Promise<string> {
    try {
      startFrom(await api("POST /api/memory", { body: { text, version: over } }));
      return saved();
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) setTheirs(await api("GET /api/memory", {}));
      throw error;
    }
  }

  async function take(memory: Stored): Promise<undefined> {
    startFrom(memory);
    setText(memory.text);
  }

  return (
    <Form className="stack" onSubmit={() => run(() => save(version))}>
      <textarea
        aria-label={say("Facts to remember", "要记住的事")}
        value={text}
        onChange={({ target }) => {
          clear();
          setText(target.value);
        }}
      />
      <div className="row">
        <button type="submit" className="primary" disabled={busy || !!theirs}>
          {say("Save", "保存")}
        </button>
        <small className={text.length > opened.limit ? "problem" : "faint"}>
          {count(text.length)} / {count(opened.limit)}
        </small>
      </div>
      {outcome}
      {theirs && (
        <>
          <p>
            {say(
              "It now reads as below. Copy what you want to keep into your text.",
              "它现在的内容如下。请把想保留的部分复制到你的文字里。",
            )}
          </p>
          <Lines text={theirs.text} />
          <div className="actions">
            <button type="button" className="danger" disabled={busy} onClick={() => run(() => save(theirs.version))}>
              {say("Replace it with mine", "用我的替换")}
            </button>
            <button type="button" disabled={busy} onClick={() => run(() => take(theirs))}>
              {say("Drop my changes", "放弃我的修改")}
            </button>
          </div>
        </>
      )}
    </Form>
  );
}
