import {
  type CallToolResult,
  Client,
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
import { abortable } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import { packageVersion } from "../../base/files.js";
import { clip } from "../clip.js";
import { plain } from "../process/output.js";
import { within } from "../process/start.js";
import { ChildTransport } from "./stdio.js";
import type { ServerOptions } from "./transports.js";
import { transportsFor } from "./transports.js";

const PING_MS = 5000;
const TERMINATE_MS = 1000;
/** However much progress a call reports. */
const LONGEST_CALL_MS = 3_600_000;
/** How a server of the old SSE kind answers a POST to its address. */
const NOT_STREAMABLE = [400, 404, 405];

/** One session with a server. Once it has closed, it stays closed. */
export class Connection {
  /** The server has said that its tools changed since they were last listed. */
  stale = false;
  readonly #client = new Client({
    name: "clawgraph",
    version: packageVersion,
  });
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
    let first: string | undefined;
    for (const transport of await transportsFor(options)) {
      if (!transport || signal.aborted) break;
      const connection = new Connection(transport, options);
      try {
        return { connection, tools: await abortable(connection.#initialize(), signal) };
      } catch (error) {
        await connection.close();
        first ??= connection.#explain(late.aborted ? `It did not answer in ${startTimeout} s.` : error);
        if (!(error instanceof SdkHttpError && NOT_STREAMABLE.includes(error.status))) break;
      }
    }
    throw new Error(first ?? "It was stopped.");
  }

  get instructions(): string | undefined {
    return this.#client.getInstructions();
  }

  async list(ms: number = PING_MS): Promise<Tool[]> {
    this.stale = false;
    if (this.#closing) throw new Error("The connection has closed.");
    if (!this.#client.getServerCapabilities()?.tools) return [];
    return (await this.#client.listTools(undefined, { timeout: ms, cacheMode: "bypass" })).tools;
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
      return await this.#client.callTool(params, { ...timeouts, signal, onprogress });
    } catch (error) {
      if (signal.aborted) throw new Error("The call was cancelled. It may have partly happened.");
      // It did answer, so it keeps running.
      if (error instanceof ProtocolError || hasCode(error, SdkErrorCode.InvalidResult)) throw error;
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
      await transport.close();
    });
    return this.#closing;
  }

  async #initialize(): Promise<Tool[]> {
    const timeout = this.options.entry.startTimeout * 2000;
    this.#client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.stale = true;
    });
    await this.#client.connect(this.transport, { timeout });
    this.#client.onclose = () => void this.close();
    this.#client.onerror = (error) => void this.#probe(error);
    return this.list(timeout);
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
    return this.#client.ping({ timeout: PING_MS }).then(
      () => "answered",
      (error) => (error instanceof ProtocolError ? "answered" : isTimeout(error) ? "silent" : "failed"),
    );
  }

  #explain(error: unknown): string {
    const status = error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
    const lines = [
      [status && `HTTP ${status}`, messageOf(error), error instanceof Error && error.cause && messageOf(error.cause)]
        .filter(Boolean)
        .join(": "),
      (status === 401 || status === 403) && "It needs a valid token in its headers. OAuth sign-in is not supported.",
      this.transport instanceof ChildTransport && plain(this.transport.log).trim(),
    ];
    return clip(this.options.mask(lines.filter(Boolean).join("\n")), 2000);
  }
}

function isTimeout(error: unknown): boolean {
  return hasCode(error, SdkErrorCode.RequestTimeout);
}

function hasCode(error: unknown, code: SdkErrorCode): boolean {
  return error instanceof SdkError && error.code === code;
}
