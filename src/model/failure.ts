import { codeOf, type ErrorCode, messageOf, withCode } from "../base/errors.js";
import type { Say } from "../base/text.js";
import { overflowIn } from "./overflow.js";
import type { ResolvedModel } from "./resolve.js";

interface Facts {
  /** Where the other facts do not tell it. */
  code?: ErrorCode;
  /** The HTTP status, where there was one. */
  status?: number;
  /** How many more tries are worth making. */
  retries?: number;
  /** The wait that the provider asked for. */
  waitSeconds?: number;
  /** Set where sending less can help: the prompt was too long, or the provider's filter refused something in it. */
  kind?: "overflow" | "filtered";
  /** The model's real window in tokens, where the provider stated it. */
  window?: number;
  keyRefused?: boolean;
}

/** A request that failed. It carries no `cause`, as a provider's own error may quote the key. */
export class ModelError extends Error {
  override name = "ModelError";
  readonly status?: number;
  readonly retries: number;
  readonly waitSeconds?: number;
  readonly kind?: Facts["kind"];
  readonly window?: number;
  readonly keyRefused: boolean;

  constructor(
    readonly what: string,
    advice: string,
    facts: Facts = {},
  ) {
    super(`${what}\n${advice}`);
    this.status = facts.status;
    this.retries = facts.retries ?? 0;
    this.waitSeconds = facts.waitSeconds;
    this.kind = facts.kind;
    this.window = facts.window;
    this.keyRefused = facts.keyRefused ?? false;
    withCode(this, facts.code ?? codeFor(facts));
  }
}

/** The kind of a failed request, as far as its facts tell. With no status, the provider was not reached. */
export function codeFor({ kind, keyRefused, status }: Facts): ErrorCode {
  if (kind) return kind === "overflow" ? "context_overflow" : "content_filter";
  if (keyRefused || status === 401) return "model_auth";
  if (status === 402) return "model_quota";
  if (status === 429) return "model_rate_limit";
  return status && status < 500 && status !== 408 ? "model_request" : "model_unavailable";
}

/** The fields of OpenAI's and Anthropic's errors that tell failures apart. */
interface ClientError {
  status?: number;
  code?: unknown;
  type?: unknown;
  headers?: Headers;
  error?: unknown;
}

const longestWaitSeconds = 120;
const noCredit =
  /arrearage|insufficient.balance|credit balance is too low|billing_error|^1113 |exceeded_current_quota|FreeTierOnly|余额不足|欠费/i;
const planLimit = /usage limit|使用上限/i;
/** GLM sends all its codes from 1300 with a 429, and only two of them pass in a minute. */
const lastingGlmLimit = /^13(?!0[25])\d\d /;
const filtered = /data_?inspection|content_(filter|policy)|content exists risk|considered high risk|^1301 /i;
const badKey = /api key not valid|valid api key|api_key_invalid|authentication_error/i;
const badRegion = /unsupported_country|location is not supported|not available in your region/i;
const badName =
  /model_not_found|not_found_error.*\bmodel: |model not exist|not a valid model|unknown model|模型不存在|model\b.{0,80}(not found|not exist)/i;
const needsResponses = /function tools with reasoning_effort|only supported in v1\/responses/i;
const badSchema = /moonshot flavored json schema/i;
const noTools =
  /not support(ed)?.{0,20}(tool|function)|(tool|function).{0,30}not (supported|enabled)|support tool use|enable-auto-tool-choice|--jinja/i;

/** Says what went wrong and what to do about it, and whether trying again can help. */
export function explain(error: unknown, model: ResolvedModel, say: Say): ModelError {
  const { host } = new URL(model.baseURL);
  const cause = rootCause(error);
  const { status, code, type, headers, error: body, message } = fieldsOf(cause);
  const detail = quote(message, model.apiKey);
  const clues = `${code} ${type} ${detail}`;
  const what = say(`The request to ${host} failed: ${detail}`, `请求 ${host} 失败：${detail}`);
  const failure = (code: ErrorCode, english: string, chinese: string, retries = 0): ModelError =>
    new ModelError(what, say(english, chinese), { code, status, retries, waitSeconds: retryAfter(headers) });

  if (status === 402 || noCredit.test(clues) || (code === "insufficient_quota" && model.preset?.quotaIsCredit)) {
    return failure(
      "model_quota",
      "The account is out of credit. Top it up, then try again.",
      "账户余额不足或已欠费，请充值后重试。",
    );
  }
  if (status === 401 || badKey.test(clues)) {
    return new ModelError(what, keyAdvice(model, say), { keyRefused: true });
  }
  // Cerebras refuses a prompt that is too long with a bare 400.
  const bare = status === 400 && !body && host === "api.cerebras.ai";
  const overflow = bare ? { kind: "overflow" as const } : overflowIn(`${clues} ${JSON.stringify(body)}`, status);
  if (overflow) return new ModelError(what, tooLongAdvice(say), overflow);
  if (filtered.test(clues)) {
    const advice = say(
      "The provider's content filter refused something in this thread. Undo the turn, or use another model.",
      "对话中有内容未通过服务商的审核。请撤销这一轮，或换一个模型。",
    );
    return new ModelError(what, advice, { status, kind: "filtered" });
  }
  if (badRegion.test(clues)) {
    return failure(
      "model_request",
      "The provider does not serve your region. Choose another.",
      "该服务商不向你所在的地区提供服务，请换一家。",
    );
  }
  if ((planLimit.test(clues) && retryAfter(headers) === undefined) || lastingGlmLimit.test(clues)) {
    return failure(
      "model_quota",
      "The account's plan does not allow this now. Wait until its limit is reset, or change the plan.",
      "账户的套餐目前不允许这次请求。请等额度重置后再试，或更换套餐。",
    );
  }
  if (needsResponses.test(clues)) {
    return failure(
      "model_request",
      `"${model.name}" needs the Responses API. Set api: responses for the model in config.yaml.`,
      `“${model.name}”需要使用 Responses API。请在 config.yaml 中为它设置 api: responses。`,
    );
  }
  if (badSchema.test(clues)) {
    return failure(
      "model_request",
      "The provider refused a tool's schema. If it is an MCP tool, list it under disabledTools in config.yaml.",
      "服务商不接受某个工具的参数定义。如果是 MCP 工具，可以把它列入 config.yaml 的 disabledTools。",
    );
  }
  if (noTools.test(clues)) {
    return failure(
      "model_request",
      `"${model.name}" cannot call tools there. Choose a model that can, or turn tool calling on in the server.`,
      `“${model.name}”在该服务上不支持工具调用。请换一个支持的模型，或在服务端开启工具调用。`,
    );
  }
  if (status === 403 || badName.test(clues)) {
    return failure(
      "model_request",
      `Check that there is a model named "${model.name}", and that your key may use it.`,
      `请检查模型名“${model.name}”是否正确，并确认密钥有权使用该模型。`,
    );
  }
  if (detail === "unexpected redirect") {
    return failure(
      "model_request",
      `${model.baseURL} redirects, which is not followed. Give its final address as the base URL.`,
      `${model.baseURL} 返回了重定向，Clawgraph 不会跟随。请把 base URL 改为最终地址。`,
    );
  }
  if ((status === 404 || status === 405) && model.api !== "chat") {
    return failure(
      "model_request",
      `Check the base URL: ${model.baseURL} does not serve the "${model.api}" format. For Chat Completions, set api: chat for the model in config.yaml.`,
      `请检查 base URL：${model.baseURL} 不提供“${model.api}”格式的接口。如需使用 Chat Completions，请在 config.yaml 中为模型设置 api: chat。`,
    );
  }
  if (status === 404 || status === 405) {
    return failure(
      "model_request",
      `Check the base URL: ${model.baseURL} has no chat endpoint. Most end in /v1.`,
      `请检查 base URL：${model.baseURL} 下没有对话接口。这类地址多以 /v1 结尾。`,
    );
  }
  const wait = Math.ceil(retryAfter(headers) ?? 0);
  if (wait > longestWaitSeconds)
    return failure("model_rate_limit", `Try again in ${wait} seconds.`, `请在 ${wait} 秒后重试。`);
  if (status === 529 || type === "overloaded_error") {
    return failure(
      "model_unavailable",
      "The provider is overloaded. Try again later.",
      "服务商负载过高，请稍后重试。",
      6,
    );
  }
  if (status === 429 || /^rate_limit/.test(`${code ?? type}`)) {
    // Six waits add up to just over a minute, which outlasts a per-minute limit.
    return failure(
      "model_rate_limit",
      "Wait a while, or check the account's rate limit and quota.",
      "请稍后重试，或检查账户的限流和额度。",
      // A 413 is for one request that is over the whole limit, which no wait mends.
      status === 413 ? 0 : 6,
    );
  }
  if ((status && status < 500 && status !== 408) || /invalid_(request|parameter)/i.test(clues)) {
    return failure(
      "model_request",
      "The provider refused the request. Check the model's settings.",
      "服务商拒绝了这次请求，请检查模型设置。",
    );
  }
  if (status || body)
    return failure(
      "model_unavailable",
      "The provider is in trouble. Try again later.",
      "服务商暂时出了故障，请稍后重试。",
      4,
    );
  return failure(
    "model_unavailable",
    `Check your network and any proxy, and that a model is served at ${model.baseURL}`,
    `请检查网络和代理，并确认模型服务的地址是 ${model.baseURL}`,
    3,
  );
}

/** OpenAI's client unwraps the body's `error`. Anthropic's keeps the whole body, and prints it as the message. */
function fieldsOf(cause: unknown): ClientError & { message: string } {
  const { status, code, type, headers, error } = cause as ClientError;
  const inner = (error as { error?: { type?: unknown; code?: unknown; message?: unknown } } | undefined)?.error;
  if (typeof inner?.message !== "string") {
    return { status, code, type, headers, error, message: messageOf(cause) || codeOf(cause) || "" };
  }
  const message = status ? `${status} ${inner.message}` : inner.message;
  return { status, code: inner.code, type: inner.type, headers, error, message };
}

export function tooLongAdvice(say: Say): string {
  return say("This thread is too long for the model. Start a new one.", "对话超出了模型的上下文长度，请新开一个对话。");
}

function keyAdvice({ preset }: ResolvedModel, say: Say): string {
  const advice = say(
    "The key was not accepted. Check that it is whole and still valid.",
    "密钥未通过验证，请确认它完整且仍然有效。",
  );
  if (!preset?.regions) return advice;
  const regions = say(
    "A key works only in the region where it was made, so set the base URL to that region's:",
    "密钥只在创建它的地域有效，请把 base URL 设为对应地域的地址：",
  );
  return [`${advice} ${regions}`, preset.baseURL, ...preset.regions].join("\n  ");
}

/** "connect ECONNREFUSED" says more than the "Connection error" and "fetch failed" that wrap it. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** One short line, without the key or the link that LangChain appends. */
function quote(text: string, key: string): string {
  // A placeholder key such as "x" is no secret, and hiding it would garble the line.
  const safe = key.length < 8 ? text : text.replaceAll(key, "[key]");
  return safe
    .replace(/\n+Troubleshooting URL:.*/s, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .slice(0, 500);
}

/** `Retry-After` holds seconds or a date. */
function retryAfter(headers: Headers | undefined): number | undefined {
  const value = headers?.get("retry-after");
  if (!value) return undefined;
  const seconds = Number.isNaN(Number(value)) ? (Date.parse(value) - Date.now()) / 1000 : Number(value);
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}
