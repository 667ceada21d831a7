import pLimit from "p-limit";
import type { Say } from "../../base/text.js";
import { loadSettings } from "../../config/settings.js";
import { checkServer, type ServerCheck, serverOptions } from "../../service/mcp.js";
import { EXIT } from "../exit.js";
import type { Flags } from "../flags.js";
import { hint } from "../hint.js";
import { inline, printJson } from "../screen/printable.js";

const AT_ONCE = 4;

type Row = { name: string } & (ServerCheck | { status: "disabled" });

export async function list({ json }: Flags, say: Say): Promise<void> {
  const settings = await loadSettings();
  const limit = pLimit(AT_ONCE);
  const rows: Row[] = await Promise.all(
    Object.entries(settings.config.mcpServers).map(async ([name, { disabled }]) =>
      disabled
        ? { name, status: "disabled" as const }
        : { name, ...(await limit(checkServer, serverOptions(name, settings))) },
    ),
  );
  if (rows.some(({ status }) => status === "failed" || status === "needs-login")) process.exitCode = EXIT.failed;
  if (json) return printJson(rows);
  for (const row of rows) console.log(linesOf(row, say).map(inline).join("\n    "));
  if (rows.length > 0) return;
  console.error(
    say("There is no MCP server. To add one: ", "还没有 MCP 服务器。添加方法：") + hint("mcp", "add", "--help"),
  );
}

function linesOf(row: Row, say: Say): string[] {
  const { name } = row;
  if (row.status === "failed") return [say(`✗ ${name}: failed`, `✗ ${name}：连接失败`), ...row.problem.split("\n")];
  if (row.status === "disabled") return [say(`- ${name}: disabled`, `- ${name}：已停用`)];
  if (row.status === "needs-login") {
    return [say(`✗ ${name}: needs a log-in`, `✗ ${name}：需要登录`), hint("mcp", "login", name)];
  }
  const count = row.tools.length;
  return [say(`✓ ${name}: ${count} ${count === 1 ? "tool" : "tools"}`, `✓ ${name}：${count} 个工具`)];
}
