import { codeOf, isFullDisk, messageOf } from "./errors.js";
import { sqlitePath } from "./files.js";
import { say } from "./language.js";

/** Turns a failure of the home's disk or database into an error that says what to do. Any other is returned as it is. */
export function explainDisk(error: unknown, home: string): unknown {
  const advice = adviceFor(error, home);
  return advice ? new Error(advice, { cause: error }) : error;
}

function adviceFor(error: unknown, home: string): string | undefined {
  const [code = "", cause, file] = [codeOf(error), messageOf(error), sqlitePath(home)];
  if (code && isFullDisk(error)) {
    return say(
      `The disk seems to be full (${cause}). What is saved in ${home} is intact. Free some space, then resume the thread or try again.`,
      `磁盘似乎已满（${cause}）。${home} 中已保存的内容完好无损。请腾出一些空间，然后继续会话或重试。`,
    );
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    return say(
      `The database ${file} is damaged (${cause}). Your own files are not affected. Stop Clawgraph, and put the home back from a backup. Without one, move that file and any ending in -wal or -shm out of the way, and Clawgraph starts with no threads; the sqlite3 program's .recover command can often save most of them.`,
      `数据库 ${file} 已损坏（${cause}），你自己的文件不受影响。请先退出 Clawgraph，再用备份恢复主目录。如果没有备份，把这个文件连同以 -wal、-shm 结尾的文件一起移走，Clawgraph 会从空白开始；sqlite3 程序的 .recover 命令通常能救回大部分会话。`,
    );
  }
  if (/^SQLITE_(READONLY|CANTOPEN|PERM)/.test(code)) {
    return say(
      `The database ${file} cannot be written (${cause}). Make it, the files beside it and their folder writable for your account; a run with sudo may have left them to root. Or set CLAWGRAPH_HOME to a folder that is.`,
      `无法写入数据库 ${file}（${cause}）。请让你的账户可以写入这个文件、它旁边的文件以及所在的文件夹（用 sudo 运行过的话，它们可能归 root 所有），或把 CLAWGRAPH_HOME 设为一个可写的文件夹。`,
    );
  }
  return undefined;
}
