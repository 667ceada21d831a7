import { type Say, type Translations, translate } from "./text.js";

/** The lines in which our own tools say how a call went. They are English for the model's sake. */
const CHINESE: Translations = [
  [/^\[Exit code (-?\d+)\]$/, "[退出码 $1]"],
  [/^\[Ended by (\w+)\]$/, "[被 $1 终止]"],
  [/^\[Running as job (\d+)\]$/, "[已转为后台任务 $1]"],
  [/^\[What it left running is now job (\d+)\]$/, "[仍在运行的部分已转为后台任务 $1]"],
  [/^\[Cancelled by the user, and stopped\]$/, "[已取消并停止]"],
  [/^\[Timed out, and was stopped\..*\]$/, "[已超时并停止]"],
  [/^\(no output\)$/, "（无输出）"],
  [/^Skipped, and not run: .*/, "已跳过，未运行：你发来了新消息。"],
  [/^Moved all (\d+) to the trash\. ?/, "已将全部 $1 项移到回收站。"],
  [/^Deleted all (\d+)\. ?/, "已删除全部 $1 项。"],
  // The counts by folder that may follow are for the model. A person has seen them in the request.
  [/^Moved all (\d+)\. Nothing was overwritten\..*?(?=No file matched |$)/, "已移动全部 $1 项，没有覆盖任何文件。"],
  [/^(已.*。)No file matched (.*)\.$/, "$1没有文件匹配 $2。"],
];

/** A line of a call's result in the person's language, if it is one of ours. */
export function resultLine(line: string, say: Say): string {
  return translate(line, CHINESE, say);
}
