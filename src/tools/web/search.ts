import { deadline } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { packageVersion } from "../../base/files.js";
import type { Say } from "../../base/text.js";
import { type Fetch, fetchFor } from "../../model/fetch.js";
import type { BuiltinResult } from "../builtin.js";
import { oneLine } from "../clip.js";
import { bodyOf, reasonOf } from "./download.js";
import type { Fault, Hit, SearchChoice, SearchProvider } from "./providers.js";
import { outsideText } from "./text.js";

const SEARCH_SECONDS = 30;
const MAX_HITS = 8;
const ONLY_EXCERPTS = "[These are excerpts. If none states the answer, read a page with web_fetch.]";
const USUAL_FAULTS: [RegExp, Fault][] = [
  [/^40[13] /, "key"],
  [/^402 /, "credit"],
  [/^429 /, "rate"],
];

/** The message is ours and says what to do. `said` is the provider's own. */
export class SearchError extends Error {
  constructor(
    message: string,
    readonly said = "",
  ) {
    super(message);
  }
}

interface Reply {
  status: number;
  body: string;
}

/** One call of `web_search`. */
export async function searchForModel(
  choice: SearchChoice,
  written: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<BuiltinResult> {
  const whole = written.trim().replace(/\s+/g, " ").toWellFormed();
  if (!whole) throw new Error("The query is empty.");
  const query = shortened(whole, choice.provider);
  const notes = query === whole ? [] : [`[The query was too long, so it was cut to: ${query}]`];
  try {
    const hits = await search(choice, query, { env, say: (english) => english }, signal);
    const found =
      hits.length > 0 ? [outsideText(listOf(hits)), ONLY_EXCERPTS] : ["Nothing was found. Try other or fewer words."];
    return { text: [...notes, ...found].join("\n") };
  } catch (error) {
    if (!(error instanceof SearchError)) throw error;
    return { text: `Error: ${error.message}${error.said && `\n${outsideText(error.said)}`}`, failed: true };
  }
}

export async function search(
  choice: SearchChoice,
  query: string,
  settings: { env: NodeJS.ProcessEnv; say: Say },
  signal?: AbortSignal,
): Promise<Hit[]> {
  const { provider, apiKey, otherURL } = choice;
  const { env, say } = settings;
  const url = endpointOf(choice, say);
  if (provider.keyVariables.length > 0 && !/^[!-~]+$/.test(apiKey)) {
    const lead = say(`${provider.label} has no usable key.`, `${provider.label} 没有可用的密钥。`);
    throw new SearchError(`${lead} ${adviceFor("key", provider, say)}`);
  }
  const { status, body } = await send(choice, url, query, fetchFor(env), deadline(SEARCH_SECONDS * 1000, signal)).catch(
    (error) => {
      signal?.throwIfAborted();
      const reason = reasonOf(error, SEARCH_SECONDS);
      throw new SearchError(
        say(
          `${provider.label} at ${url.host} could not be reached (${reason}). Check its address, the network and any proxy.`,
          `无法连接 ${provider.label}（${url.host}）：${reason}。请检查地址、网络和代理。`,
        ),
      );
    },
  );
  const hits = status === 200 ? provider.reply.safeParse(jsonOf(body)).data : undefined;
  if (hits) return hits.filter((hit) => hit.url || hit.text).slice(0, MAX_HITS);

  const [, fault] =
    [...(provider.faults ?? []), ...USUAL_FAULTS].find(([sign]) => sign.test(`${status} ${body}`)) ?? [];
  if (fault === "key" && otherURL) return search({ provider, apiKey, baseURL: otherURL }, query, settings, signal);
  const lead = say(
    `The search at ${provider.label} failed (HTTP ${status}).`,
    `${provider.label} 搜索失败（HTTP ${status}）。`,
  );
  const said = oneLine(apiKey ? body.replaceAll(apiKey, "[redacted]") : body, 400);
  throw new SearchError(
    `${lead} ${adviceFor(fault ?? (status >= 300 && status < 400 ? "moved" : "other"), provider, say)}`,
    said,
  );
}

/** A base URL may hold some of the endpoint's path or all of it, as vendors' docs show both. */
function endpointOf({ provider, baseURL }: SearchChoice, say: Say): URL {
  if (!/^https?:\/\/[^@/]+(\/|$)/i.test(baseURL) || !URL.canParse(baseURL)) {
    throw new SearchError(
      say(
        "Set search.baseURL in config.yaml, or SEARXNG_URL, to an address like http://localhost:8080, with no user name or password.",
        "请把 config.yaml 中的 search.baseURL 或 SEARXNG_URL 设为形如 http://localhost:8080 的地址，且不能带用户名和密码。",
      ),
    );
  }
  const { origin, pathname } = new URL(baseURL);
  const base = pathname.replace(/\/$/, "");
  const starts = provider.path.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));
  const shared = starts.findLast((start) => base.endsWith(start)) ?? "";
  return new URL(origin + base + provider.path.slice(shared.length));
}

async function send(
  { provider, apiKey }: SearchChoice,
  url: URL,
  query: string,
  fetch: Fetch,
  signal: AbortSignal,
): Promise<Reply> {
  const { method, keyHeader } = provider;
  const fields = provider.fields(query, url.host);
  const key: Record<string, string> = !apiKey
    ? {}
    : keyHeader
      ? { [keyHeader]: apiKey }
      : { authorization: `Bearer ${apiKey}` };
  // Neither the key nor the query may follow a redirect to a host that the user did not choose.
  const direct: Fetch = (to, init) => fetch(to, { ...init, redirect: "manual", signal });
  if (typeof method === "object") return callMcpTool(url, key, { name: method.mcp, arguments: fields }, direct, signal);

  const headers = { ...key, accept: "application/json" };
  if (method === "POST") {
    const body = JSON.stringify(fields);
    return replyOf(await direct(url, { method, headers: { ...headers, "content-type": "application/json" }, body }));
  }
  const parameters = new URLSearchParams(
    Object.entries(fields).map(([name, value]): [string, string] => [name, String(value)]),
  );
  return replyOf(await direct(`${url.href}?${parameters}`, { headers }));
}

async function callMcpTool(
  url: URL,
  headers: Record<string, string>,
  call: { name: string; arguments: Record<string, unknown> },
  direct: Fetch,
  signal: AbortSignal,
): Promise<Reply> {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  // The client's errors do not all keep the status and the body, which the advice depends on.
  let last: Reply | undefined;
  const fetch: Fetch = async (to, init) => {
    const response = await direct(to, init);
    if (init?.method !== "POST") return response;
    last = response.ok ? { status: 200, body: "" } : await replyOf(response);
    if (!response.ok) throw new Error("refused");
    return response;
  };
  const client = new Client({ name: "clawgraph", version: packageVersion });
  try {
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers }, fetch }), { signal });
    const { content } = await client.callTool(call, { signal });
    return { status: 200, body: content.find((block) => block.type === "text")?.text ?? "" };
  } catch (error) {
    signal.throwIfAborted();
    if (!last) throw error;
    return { status: last.status, body: last.body || messageOf(error) };
  } finally {
    await client.close();
  }
}

async function replyOf(response: Response): Promise<Reply> {
  return { status: response.status, body: new TextDecoder().decode(await bodyOf(response, 5_000_000)) };
}

function jsonOf(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

function adviceFor(fault: Fault | "moved" | "other", { keyVariables, keyPage }: SearchProvider, say: Say): string {
  const where = ["search.apiKey", ...keyVariables.slice(0, 1)];
  return {
    key: say(
      `Set a valid key as ${where.join(" or ")}. See ${keyPage}`,
      `请把有效的密钥填入 ${where.join(" 或 ")}，参见 ${keyPage}`,
    ),
    credit: say(
      `The account's credit or quota is used up. Add more at ${keyPage}, or choose another search provider.`,
      `账户余额或额度已用完。请到 ${keyPage} 充值，或换一家搜索服务商。`,
    ),
    rate: say("There were too many searches. Wait a little, and make one at a time.", "搜索过于频繁，请稍后再试。"),
    json: say(
      "The server does not allow JSON results. Add json to search.formats in its settings.yml, and restart it.",
      "该服务器未开放 JSON 结果。请在它的 settings.yml 中把 json 加入 search.formats，然后重启。",
    ),
    inactive: say(
      "Activate the WebSearch MCP service in the Model Studio (Bailian) console first.",
      "请先在阿里云百炼控制台的 MCP 广场开通“联网搜索”服务。",
    ),
    query: say("It refuses this query. Try other words.", "服务商拒绝了这条搜索，请换个说法。"),
    moved: say(
      "It redirects, and searches follow no redirect. Set search.baseURL to its final address.",
      "该地址发生了重定向，而搜索不会跟随重定向。请把 search.baseURL 设为最终地址。",
    ),
    other: say(
      "Try again later. If it goes on, check search in config.yaml.",
      "请稍后再试；如果一直失败，请检查 config.yaml 中的 search。",
    ),
  }[fault];
}

/** As much as the provider takes, without half a word of a language that has spaces. */
function shortened(query: string, { maxCharacters, maxWords }: SearchProvider): string {
  const characters = [...query.split(" ", maxWords).join(" ")];
  const start = characters.slice(0, maxCharacters).join("");
  return /\w/.test(characters[maxCharacters] ?? "") ? start.replace(/ \w{0,30}$/, "") : start.trimEnd();
}

function listOf(hits: Hit[]): string {
  const entries = hits.map(({ title, url, text, date }, index) => {
    const heading = `${index + 1}. ${oneLine(title ?? "", 150)}${date ? ` (${oneLine(date.replace(/T\d.*/, ""), 30)})` : ""}`;
    return [heading, oneLine(url ?? "", 1000), oneLine(text ?? "", 500)].filter(Boolean).join("\n");
  });
  return entries.join("\n\n");
}
