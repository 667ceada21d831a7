import { type KeyboardEvent, type ReactNode, use, useEffect, useRef, useSyncExternalStore } from "react";
import { api, messageOf, Refusal } from "../api.js";
import { upload } from "../files/transfer.js";
import { inline } from "../format.js";
import { FilePicker } from "../parts/file-picker.js";
import { Form } from "../parts/form.js";
import { Icon, IconButton } from "../parts/icon.js";
import { Problem } from "../parts/problem.js";
import { say } from "../say.js";
import { type Attachment, DraftsContext } from "./drafts.js";

interface Props {
  /** Absent for a new thread, which the first message creates. */
  thread?: string;
  note?: string;
  suggestions?: string[];
  /** A message then steers the turn, unless it is queued for afterwards. */
  running?: boolean;
  onSent(thread: string): void;
  /** Given while a run can be stopped. */
  onStop?(): void;
}

export function Composer({ thread, note, suggestions, running, onSent, onStop }: Props): ReactNode {
  const key = thread ?? "";
  const drafts = use(DraftsContext);
  const { text, attachments, sending: busy, problem } = useSyncExternalStore(drafts.subscribe, () => drafts.get(key));
  const target = useRef(thread);
  const box = useRef<HTMLTextAreaElement>(null);
  const empty = !text.trim() && attachments.length === 0;
  const attach = (files: Iterable<File>): void =>
    drafts.update(key, { attachments: [...attachments, ...[...files].map((file) => ({ file }))] });

  useEffect(() => void (hasKeyboard() && box.current?.focus()), []);

  /** Its progress is kept with the draft, because an upload goes on when the person leaves this screen. */
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (drafts.get(key).sending) return;
    drafts.update(key, { sending: true, problem: undefined });
    drafts.update(key, { problem: await work().then(() => undefined, messageOf), sending: false });
  }

  async function deliver(message: string, files: Attachment[], steers = false): Promise<string> {
    target.current ??= (await api("POST /api/threads", {})).thread;
    await send(target.current, message, files, steers);
    return target.current;
  }

  async function submit(steers = running): Promise<void> {
    if (empty) return;
    const id = await deliver(text, attachments, steers);
    // What was typed or attached while the message was being sent is the start of the next message.
    const now = drafts.get(key);
    drafts.update(key, { text: "", attachments: [] });
    drafts.update(id, {
      text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
      attachments: now.attachments.filter((each) => !attachments.includes(each)),
    });
    // Someone who has gone to another screen meanwhile stays there.
    if (box.current) onSent(id);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // The Enter that ends an input method's word has the code 229, and in Safari is not `isComposing`.
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (!hasKeyboard()) return;
    event.preventDefault();
    void run(() => submit());
  }

  return (
    <>
      {suggestions && (
        <div className="suggestions">
          {suggestions.map((each) => (
            <button key={each} type="button" onClick={() => run(() => deliver(each, []).then(onSent))}>
              {each}
            </button>
          ))}
        </div>
      )}
      <Problem text={problem} />
      <Form className="composer" onSubmit={() => run(() => submit())}>
        {attachments.map((each, index) => (
          <span key={index} className="attachment">
            <span className="cut">{inline(each.file.name)}</span>
            <IconButton
              icon="close"
              label={say(`Remove ${each.file.name}`, `移除 ${each.file.name}`)}
              onClick={() => drafts.update(key, { attachments: attachments.toSpliced(index, 1) })}
            />
          </span>
        ))}
        <textarea
          ref={box}
          rows={2}
          aria-label={say("Message", "消息")}
          placeholder={
            running
              ? say("Correct it, or add to the task…", "随时纠正，或补充要求……")
              : say("Say what you want done…", "说说你想做什么……")
          }
          value={text}
          onChange={({ target }) => drafts.update(key, { text: target.value })}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => clipboardData.getData("text/plain") || attach(clipboardData.files)}
          onDrop={(event) => {
            if (event.dataTransfer.files.length > 0) event.preventDefault();
            attach(event.dataTransfer.files);
          }}
        />
        <div className="row">
          <FilePicker label={say("Attach files", "添加附件")} className="quiet square" onPick={attach}>
            <Icon name="attach" />
          </FilePicker>
          <small className="grow faint">
            {busy && attachments.length > 0 ? say("Uploading…", "正在上传……") : note}
          </small>
          {running && !empty && (
            <button type="button" className="quiet" disabled={busy} onClick={() => run(() => submit(false))}>
              {say("After this turn", "本轮结束后再发")}
            </button>
          )}
          {onStop && empty ? (
            <button key="stop" type="button" className="square" aria-label={say("Stop", "停止")} onClick={onStop}>
              <Icon name="stop" />
            </button>
          ) : (
            <button type="submit" className="primary square" aria-label={say("Send", "发送")} disabled={busy || empty}>
              <Icon name="send" />
            </button>
          )}
        </div>
      </Form>
    </>
  );
}

/** On a touch screen Enter starts a new line, and focus would bring up the keyboard. */
function hasKeyboard(): boolean {
  return !matchMedia("(pointer: coarse)").matches;
}

const SEEN_BY_MODELS = /^image\/(png|jpeg|gif|webp)$/;

/** Attachments go into the workspace, and the message names them. The model is shown the images too. */
async function send(thread: string, text: string, attachments: Attachment[], steers: boolean): Promise<void> {
  for (const each of attachments) each.path ??= await uploadUnderFreeName(thread, each.file);
  const named = attachments.map(({ path }) => say("Attached: ", "附件：") + path).join("\n");
  const images = attachments.filter(({ file }) => SEEN_BY_MODELS.test(file.type)).flatMap(({ path }) => path ?? []);
  const message = `${text}\n\n${named}`.trim();
  await api(`POST /api/threads/:thread/${steers ? "steer" : "messages"}`, {
    params: { thread },
    body: { message, images },
  });
}

async function uploadUnderFreeName(thread: string, file: File): Promise<string> {
  for (let copy = 1; ; copy++) {
    const path = `attachments/${copy === 1 ? file.name : file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`)}`;
    try {
      await upload(thread, path, file);
      return path;
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409) || copy === 1000) throw error;
    }
  }
}
