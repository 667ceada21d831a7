import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import { mcpServersSchema } from "../../config/mcp.js";
import { saveServers } from "../../config/save-mcp.js";
import { loadSettings } from "../../config/settings.js";
import { removeServer, serverOptions } from "../../service/mcp.js";
import { hint } from "../hint.js";
import { inline } from "../screen/printable.js";

interface AddFlags {
  description?: string;
  transport?: string;
  env?: string[];
  header?: string[];
}

export async function add(written: string, words: string[], flags: AddFlags, say: Say): Promise<void> {
  const { home, config } = await loadSettings();
  const name = written.trim();
  const twin = Object.keys(config.mcpServers).find((each) => each.toLowerCase() === name.toLowerCase());
  if (twin) throw new UsageError(say(`There is a server named ${twin} already.`, `已经有名为 ${twin} 的服务器了。`));
  const servers = { [name]: entryOf(words, flags, say) };
  // A wrong entry would keep every setting from being read.
  const { error } = mcpServersSchema.safeParse(servers);
  if (error) throw new UsageError(error.issues.map(({ message }) => message).join("\n"));
  await saveServers(home, servers);
  console.log(inline(say(`Added ${name}. To try it: `, `已添加 ${name}。试连：`) + hint("mcp", "list")));
}

export async function remove(name: string, say: Say): Promise<void> {
  await removeServer(serverOptions(name, await loadSettings()));
  console.log(inline(say(`Removed ${name}.`, `已移除 ${name}。`)));
}

function entryOf([first = "", ...args]: string[], { description, transport, env, header }: AddFlags, say: Say): object {
  const isRemote = /^https?:\/\//i.test(first) || (transport ?? "stdio") !== "stdio";
  if (isRemote ? env || args.length > 0 : header) {
    throw new UsageError(
      say(
        "Arguments and --env go with a command, and --header with a url.",
        "参数和 --env 用于命令，--header 用于网址。",
      ),
    );
  }
  if (isRemote) return { description, type: transport, url: first, headers: tableOf(header, ":", say) };
  return { description, command: anchored(first), args: args.map(anchored), env: tableOf(env, "=", say) };
}

/** A server runs in a folder of its own, where `./server.js` would mean something else. */
function anchored(word: string): string {
  return /^\.\.?([\\/]|$)|^[^-~].*([\\/]|\.(py|[cm]?[jt]s|jar)$)/.test(word) && existsSync(word) ? resolve(word) : word;
}

function tableOf(pairs: string[] | undefined, separator: string, say: Say): object | undefined {
  const entries = pairs?.map((pair) => {
    const at = pair.indexOf(separator);
    if (at > 0) return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
    // What was typed is not repeated, as it may be a key.
    throw new UsageError(say(`Write it as NAME${separator}VALUE.`, `请写成 名称${separator}值 的形式。`));
  });
  return entries && Object.fromEntries(entries);
}
