import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server on loopback that notes what it was asked for. */
export async function startSite(listener: RequestListener) {
  const seen: string[] = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    listener(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, seen };
}

export const SEARCH_KEY = "sk-search-0123456789abcdef";
export const HIT = { title: "杭州天气", url: "https://example.com/hz", text: "明天有雨" };

const { title, url, text: words } = HIT;
const fits = (query, most) => typeof query === "string" && query.trim() && [...query].length <= most;
const bearer = ({ headers }) => headers.authorization?.replace("Bearer ", "");
const openAiError = (message) => ({ error: { message, type: "invalid_request_error", code: "invalid_request_error" } });
const braveError = (code) => ({ type: "ErrorResponse", error: { code, detail: code } });

/** Each provider's route, what it accepts, and its answers as `[status, body]`. The queries "credit" and "rate" fail so. */
const PROVIDERS = {
  deepseek: {
    route: "POST /v1/tools/search",
    query: ({ query, count = 10 }) => fits(query, 128) && count >= 1 && count <= 50 && query,
    found: [
      200,
      { results: [{ title, url, snippet: "明天", summary: words, content: "", date: null, site_name: null }] },
    ],
    invalid: [400, openAiError("Invalid query")],
    key: [401, openAiError("Authentication Fails")],
    credit: [402, openAiError("Insufficient Balance")],
    rate: [429, openAiError("Rate limit reached")],
  },
  zhipu: {
    route: "POST /api/paas/v4/web_search",
    query: ({ search_query, search_engine, search_intent }) =>
      fits(search_query, 70) && /^search_(std|pro)/.test(search_engine) && search_intent === false && search_query,
    found: [200, { id: "1", search_result: [{ title, link: url, content: words, media: "", publish_date: "" }] }],
    invalid: [400, { error: { code: "1210", message: "API 调用参数有误" } }],
    key: [401, { error: { code: "1000", message: "身份验证失败" } }],
    credit: [429, { error: { code: "1113", message: "余额不足或无可用资源包" } }],
    rate: [429, { error: { code: "1302", message: "并发数过高" } }],
  },
  dashscope: {
    route: "POST /api/v1/mcps/WebSearch/mcp",
    query: ({ params }) =>
      params.name === "bailian_web_search" && params.arguments.count <= 20 && params.arguments.query,
    found: [200, { pages: [{ title, url, snippet: words, hostname: "example" }], status: 0 }],
    invalid: [200, "MCP error -32602: Invalid params"],
    key: [401, { code: "InvalidApiKey", message: "Invalid API-key provided." }],
    credit: [200, "MCP error -32603: Arrearage"],
    rate: [429, { code: "Throttling.RateQuota", message: "Requests rate limit exceeded" }],
  },
  tavily: {
    route: "POST /search",
    query: ({ query, max_results = 5 }) => fits(query, 400) && max_results <= 20 && query,
    found: [200, { results: [{ title, url, content: words, score: 0.9 }] }],
    invalid: [400, { detail: { error: "Query is too long. Max query length is 400 characters." } }],
    key: [401, { detail: { error: "Unauthorized: missing or invalid API key." } }],
    credit: [432, { detail: { error: "This request exceeds your plan's set usage limit." } }],
    rate: [429, { detail: { error: "Too many requests." } }],
  },
  brave: {
    route: "GET /res/v1/web/search",
    keyOf: ({ headers }) => headers["x-subscription-token"],
    query: ({ q, count = 20 }) => fits(q, 400) && q.split(" ").length <= 50 && count <= 20 && q,
    found: [200, { type: "search", web: { results: [{ title, url, description: words }] } }],
    nothing: [200, { type: "search", query: {} }],
    invalid: [422, braveError("VALIDATION")],
    key: [422, braveError("SUBSCRIPTION_TOKEN_INVALID")],
    credit: [402, braveError("USAGE_LIMIT_EXCEEDED")],
    rate: [429, braveError("RATE_LIMITED")],
  },
  bocha: {
    route: "POST /v1/web-search",
    query: ({ query, count = 10 }) => count <= 50 && query,
    found: [200, { code: 200, msg: null, data: { webPages: { value: [{ name: title, url, summary: words }] } } }],
    invalid: [400, { code: "400", message: "Missing parameter query" }],
    key: [401, { code: "401", message: "Invalid API KEY" }],
    credit: [200, { code: "403", message: "You do not have enough money", data: null }],
    rate: [429, { code: "429", message: "You have reached the request limit" }],
  },
  searxng: {
    route: "GET /search",
    keyOf: () => SEARCH_KEY,
    query: ({ q, format }) => format === "json" && q,
    found: [200, { results: [{ title, url, content: words, publishedDate: null }], unresponsive_engines: [] }],
    invalid: [400, { error: "No query" }],
    forbidden: [403, "<!doctype html><title>403 Forbidden</title>"],
    down: [200, { results: [], unresponsive_engines: [["google", "CAPTCHA"]] }],
    rate: [429, "Too Many Requests"],
  },
};

/** A stand-in for a search provider, which rejects what the real one rejects. */
export function startSearch(name: string) {
  const provider = PROVIDERS[name];
  return startSite(async (request, response) => {
    const send = ([status, body]) =>
      response.writeHead(status, { "content-type": "application/json" }).end(asText(body));
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    if (`${request.method} ${pathname}` !== provider.route) return send([405, "No such route"]);
    if ((provider.keyOf ?? bearer)(request) !== SEARCH_KEY) return send(provider.key);
    const isPost = request.method === "POST";
    if (isPost && request.headers["content-type"] !== "application/json") return send([415, "Not JSON"]);
    const fields = isPost ? JSON.parse(await text(request)) : Object.fromEntries(searchParams);
    const rpc = (result) => send([200, { jsonrpc: "2.0", id: fields.id, result }]);
    if (name === "dashscope" && fields.method !== "tools/call") {
      if (fields.method !== "initialize") return send([202, ""]);
      return rpc({ protocolVersion: "2024-11-05", capabilities: { tools: {} }, serverInfo: { name, version: "1" } });
    }
    const query = provider.query(fields);
    const [status, body] = query ? (provider[query] ?? provider.found) : provider.invalid;
    if (name === "dashscope" && status === 200) return rpc({ content: [{ type: "text", text: asText(body) }] });
    send([status, body]);
  });
}

function asText(body) {
  return typeof body === "string" ? body : JSON.stringify(body);
}
