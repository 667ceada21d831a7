import type { ReactNode } from "react";
import type { Status } from "../api.js";
import { threadChanged } from "../parts/changes.js";
import { go } from "../place.js";
import { say } from "../say.js";
import { Composer } from "./composer.js";

export function Welcome({ status }: { status: Status }): ReactNode {
  function open(thread: string): void {
    go({ thread });
    threadChanged(thread);
  }
  return (
    <div className="scroll">
      <div className="column welcome">
        <img src="/icon.svg" alt="" width={48} height={48} />
        <h1>{say("What can I do for you?", "有什么可以帮你？")}</h1>
        <p className="faint">
          {status.demo
            ? say(
                "This is the demo. Its model is scripted and knows only these requests. The tools, approvals and timeline are real.",
                "这是演示：模型的回答是预先写好的脚本，只认得下面几条请求。工具、批准和时间线都是真实的。",
              )
            : say(
                "I use your files, shell, Python and browser, and can take back what I did to your files.",
                "我能使用你的文件、命令行、Python 和浏览器，对文件的改动都可以撤销。",
              )}
        </p>
        <Composer suggestions={status.demo} note={say("Works in ", "工作文件夹：") + status.workspace} onSent={open} />
      </div>
    </div>
  );
}
