import {
  type CallToolResult,
  Client,
  InsufficientScopeError,
  type Progress,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { prettifyError, ZodError } from "zod";
import { abortable } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { packageVersion } from "../../base/files.js";
import { takesLogin } from "../../config/mcp.js";
import { clip } from "../clip.js";
import { plain } from "../process/output.js";
import { within } from "../process/start.js";
import { LoginNeeded } from "./login-needed.js";
import { RESOURCE_TOOLS, type ResourceTool } from "./resources.js";
import { ChildTransport } from "./stdio.js";
import { type Attempt, attemptsFor, type ServerOptions } from "./transports.js";

const PING_MS = 5000;
const TERMINATE_MS = 1000;
/** However much progress a call reports. */
const LONGEST_CALL_MS = 3_600_000;
/** How a server answers a POST of a kind that it does not speak. */
const NOT_SPOKEN = [400, 404, 405];
const MODERN_REVISION = "2026-07-28";

/** One session with a server. Once it has closed, it stays closed. */
export class Connection {
  /** The server has said that its tools changed since they were last listed. */
  stale = false;
  readonly #client = new Client(
    { name: "clawgraph", version: packageVersion },
    {
      // Used only where an attempt is modern. The server has answered once by then, so it need not be waited for long.
      versionNegotiation: { mode: { pin: MODERN_REVISION }, probe: { timeoutMs: PING_MS } },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => this.#markStale() } },
    },
  );
  #resourceTools: ResourceTool[] = [];
  #calls = 0;
  #probing = false;
  #closing: Promise<void> | undefined;

  private constructor(
    private readonly transport: Transport,
    private readonly options: ServerOptions,
  ) {}

  /** Connects and lists the tools. If that fails, nothing is left running. */
  static async open(options: ServerOptions, closing: AbortSignal): Promise<{ connection: Connection; tools: Tool[] }> {
    const { startTimeout } = options.entry;
    const late = AbortSignal.timeout(Math.ceil(startTimeout * 1000));
    const signal = AbortSignal.any([closing, late]);
    let failure: Error | undefined;
    let connection: Connection | undefined;
    for (const attempt of await attemptsFor(options)) {
      if (signal.aborted) break;
      // Attempts at a local server share its process.
      if (connection?.transport !== attempt.transport) await connection?.close();
      connection = new Connection(attempt.transport, options);
      let connected = false;
      try {
        await abortable(connection.#initialize(attempt), signal);
        connected = true;
        return { connection, tools: await abortable(connection.list(startTimeout * 2000), signal) };
      } catch (error) {
        const why = late.aborted ? `It did not answer in ${startTimeout} s.` : error;
        if (connection.#needsLogin(error)) failure = new LoginNeeded(options.name);
        else if (connected || !failure) failure = new Error(connection.#explain(why));
        if (connected || !isRefusal(error)) break;
      }
    }
    await connection?.close();
    throw failure ?? new Error("It was stopped.");
  }

  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  async list(ms: number = PING_MS): Promise<Tool[]> {
    this.stale = false;
    if (this.#closing) throw new Error("The connection has closed.");
    const has = this.#client.getServerCapabilities() ?? {};
    const own = has.tools ? (await this.#client.listTools(undefined, { timeout: ms, cacheMode: "bypass" })).tools : [];
    this.#resourceTools = RESOURCE_TOOLS.filter(
      ({ name, capability }) => has[capability] && !own.some((tool) => tool.name === name),
    );
    return [...own, ...this.#resourceTools];
  }

  /** Asked before a call, as a call that went to a lost session could not safely be sent again. */
  async isAlive(): Promise<boolean> {
    if (this.#closing) return false;
    // A server that does one thing at a time answers no ping while it works.
    return this.#calls > 0 || (await this.#ping()) === "answered";
  }

  async call(
    params: { name: string; arguments: Record<string, unknown> },
    signal: AbortSignal,
    onprogress: (progress: Progress) => void,
  ): Promise<CallToolResult> {
    const { name, entry } = this.options;
    const timeout = entry.timeout * 1000;
    const timeouts = { timeout, resetTimeoutOnProgress: true, maxTotalTimeout: Math.max(timeout, LONGEST_CALL_MS) };
    this.#calls++;
    try {
      const how = { ...timeouts, signal, onprogress };
      const ours = this.#resourceTools.find((tool) => tool.name === params.name);
      return await (ours ? ours.run(this.#client, params.arguments, how) : this.#client.callTool(params, how));
    } catch (error) {
      if (signal.aborted) throw new Error("The call was cancelled. It may have partly happened.");
      // It did answer, so it keeps running.
      if (error instanceof ProtocolError || hasCode(error, SdkErrorCode.InvalidResult)) throw error;
      if (error instanceof ZodError) throw new Error(prettifyError(error));
      if (this.#needsLogin(error)) throw new LoginNeeded(name);
      await this.close();
      const why = this.#explain(isTimeout(error) ? `It did not answer in time (timeout: ${entry.timeout} s).` : error);
      const next = "The call may or may not have taken effect. The next call connects afresh.";
      throw new Error(`The MCP server ${name} failed. ${why}\n${next}`);
    } finally {
      this.#calls--;
    }
  }

  close(): Promise<void> {
    const { transport } = this;
    // Deferred, because closing the transport calls this again.
    this.#closing ??= Promise.resolve().then(async () => {
      if (transport instanceof StreamableHTTPClientTransport) {
        await within(TERMINATE_MS, transport.terminateSession()).catch(() => {});
      }
      await (transport instanceof ChildTransport ? transport.stop() : transport.close());
    });
    return this.#closing;
  }

  async #initialize({ modern }: Attempt): Promise<void> {
    const timeout = this.options.entry.startTimeout * 2000;
    // Also for a server that does not say that it sends these.
    this.#client.setNotificationHandler("notifications/tools/list_changed", () => this.#markStale());
    await this.#client.connect(this.transport, { timeout, prior: modern ? undefined : { kind: "legacy" } });
    this.#client.onclose = () => void this.close();
    this.#client.onerror = (error) => void this.#probe(error);
  }

  #markStale(): void {
    this.stale = true;
  }

  /** When an HTTP server dies, the library reports a broken stream and leaves its calls waiting. */
  async #probe(error: Error): Promise<void> {
    if (this.#probing || this.#closing) return;
    this.#probing = true;
    // An SSE session ends with its stream.
    if (error instanceof SseError || (await this.#ping()) === "failed") await this.close();
    this.#probing = false;
  }

  #ping(): Promise<"answered" | "silent" | "failed"> {
    // The modern revision has no ping.
    const method = this.#client.getProtocolEra() === "modern" ? "discover" : "ping";
    return this.#client[method]({ timeout: PING_MS }).then(
      () => "answered",
      (error) => (error instanceof ProtocolError ? "answered" : isTimeout(error) ? "silent" : "failed"),
    );
  }

  #needsLogin(error: unknown): boolean {
    return (statusOf(error) === 401 || error instanceof InsufficientScopeError) && takesLogin(this.options.entry);
  }

  #explain(error: unknown): string {
    const status = statusOf(error);
    const lines = [
      [status && `HTTP ${status}`, messageOf(error), error instanceof Error && error.cause && messageOf(error.cause)]
        .filter(Boolean)
        .join(": "),
      (status === 401 || status === 403) &&
        "It needs a valid token in its headers, or a log-in and no Authorization header.",
      this.transport instanceof ChildTransport && plain(this.transport.log).trim(),
    ];
    return clip(this.options.mask(lines.filter(Boolean).join("\n")), 2000);
  }
}

function statusOf(error: unknown): number | undefined {
  return error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
}

/** Whether the server is there, and may take another way of speaking. */
function isRefusal(error: unknown): boolean {
  const unanswered = hasCode(error, SdkErrorCode.EraNegotiationFailed);
  return unanswered || error instanceof ProtocolError || NOT_SPOKEN.includes(statusOf(error) ?? 0);
}

function isTimeout(error: unknown): boolean {
  return hasCode(error, SdkErrorCode.RequestTimeout);
}

function hasCode(error: unknown, code: SdkErrorCode): boolean {
  return error instanceof SdkError && error.code === code;
}
