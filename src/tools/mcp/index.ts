import type { ToolMessage } from "@langchain/core/messages";
import type { Tool } from "@modelcontextprotocol/client";
import { abortable } from "../../base/deadline.js";
import { messageOf } from "../../base/errors.js";
import type { Settings } from "../../config/settings.js";
import type { BuiltinContext, BuiltinTool } from "../builtin.js";
import { clip } from "../clip.js";
import type { Skill } from "../skills/skill.js";
import type { Connection } from "./connection.js";
import { type Listing, listingOf, MAX_TOOLS, savedListing, saveListing } from "./listing.js";
import { announceLogin, LoginNeeded } from "./login-needed.js";
import { SKILL_PREFIX } from "./names.js";
import { mcpTool } from "./tool.js";
import type { ServerOptions } from "./transports.js";

const LONGEST_INSTRUCTIONS = 6000;

/** One skill for each MCP server in the settings. A server starts when its skill is read, and `close` ends it. */
export function mcpSkills(
  { home, say, env, config, secrets }: Settings & { secrets: string[] },
  mask: (text: string) => string,
): { skills: Skill[]; releaseIdle(): Promise<unknown>; close(): Promise<unknown> } {
  const entries = Object.entries(config.mcpServers).filter(([, { disabled }]) => !disabled);
  const servers = new Map(
    entries.map(([name, entry]) => [
      SKILL_PREFIX + name,
      new McpServer({ name, entry, home, say, env, secrets, mask }),
    ]),
  );

  /** Where the servers that a thread has read have too many tools together, those read last are on offer. */
  async function offered(
    server: McpServer,
    { messages, signal }: Pick<BuiltinContext, "messages" | "signal">,
  ): Promise<BuiltinTool[]> {
    const read = messages.map((message) => servers.get((message as ToolMessage).artifact?.details?.skill));
    let room = MAX_TOOLS;
    for (const each of new Set(read.reverse())) {
      const tools = (await each?.tools(signal)) ?? [];
      const fits = tools.length <= room;
      if (each === server) return fits ? tools : [];
      if (fits) room -= tools.length;
    }
    return server.tools(signal);
  }

  const skills = [...servers].map(
    ([name, server]): Skill => ({
      name,
      description: mask(server.options.entry.description || `The tools of the MCP server ${server.options.name}.`),
      // So the bare name finds it too, where no other skill has that.
      folder: server.options.name,
      read: (context) =>
        server.introduce(context.signal).then(
          (text) => `Skill: ${name}\n\n${text}`,
          (error) => announceLogin(error, context, say),
        ),
      tools: (context) => offered(server, context),
    }),
  );
  return {
    skills,
    releaseIdle: () => Promise.all([...servers.values()].map((server) => server.releaseIdle())),
    close: () => Promise.all([...servers.values()].map((server) => server.close())),
  };
}

/** One server for all threads. It starts on demand, and again on the next use after it has failed. */
class McpServer {
  readonly #closing = new AbortController();
  #connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #loading: Promise<unknown> | undefined;
  #listing: Listing | undefined;
  #callsInProgress = 0;

  constructor(readonly options: ServerOptions) {}

  /** Starts it, and says what it offers. */
  async introduce(signal: AbortSignal): Promise<string> {
    const { instructions } = await this.#connect(signal);
    const names = (await this.tools(signal)).map(({ name }) => name);
    const leftOut = this.#listing?.leftOut ?? [];
    const parts = [
      names.length > 0 ? `You now have these tools: ${names.join(", ")}` : "It has no tools.",
      leftOut.length > 0 && `Left out: ${clip(leftOut.join(", "), 2000)}`,
      instructions && `The server's own notes:\n${clip(this.options.mask(instructions), LONGEST_INSTRUCTIONS)}`,
    ];
    return parts.filter(Boolean).join("\n\n");
  }

  /** As last listed, whether or not it runs now. Every step asks, so a failure is neither thrown nor tried again. */
  async tools(signal: AbortSignal): Promise<BuiltinTool[]> {
    const connection = this.#connection;
    if (!this.#listing) this.#loading ??= this.#loadListing();
    const work = connection?.stale ? connection.list().then((tools) => this.#keep(tools)) : this.#loading;
    if (work) await abortable(work, signal).catch(() => {});
    return (this.#listing?.tools ?? []).map((tool) => mcpTool(tool, this.options, (...call) => this.#call(...call)));
  }

  /** Stops the server, unless it is in use. */
  async releaseIdle(): Promise<void> {
    if (this.#callsInProgress > 0 || this.#connecting) return;
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#connecting?.catch(() => {});
    await this.#connection?.close();
  }

  async #call(...[params, signal, onProgress]: Parameters<Connection["call"]>): ReturnType<Connection["call"]> {
    this.#callsInProgress++;
    try {
      return await (await this.#connect(signal)).call(params, signal, onProgress);
    } finally {
      this.#callsInProgress--;
    }
  }

  async #loadListing(): Promise<void> {
    const saved = await savedListing(this.options);
    this.#listing ??= saved;
    if (!this.#listing) await this.#connect(this.#closing.signal);
  }

  /** A cancelled run stops waiting, and the start goes on for whoever else needs it. */
  #connect(signal: AbortSignal): Promise<Connection> {
    this.#connecting ??= this.#reconnect().finally(() => {
      this.#connecting = undefined;
    });
    return abortable(this.#connecting, signal);
  }

  async #reconnect(): Promise<Connection> {
    if (this.#connection && (await this.#connection.isAlive())) return this.#connection;
    await this.#connection?.close();
    try {
      const { Connection } = await import("./connection.js");
      const { connection, tools } = await Connection.open(this.options, this.#closing.signal);
      this.#connection = connection;
      await this.#keep(tools);
      return connection;
    } catch (error) {
      if (error instanceof LoginNeeded) throw error;
      const advice = "Nothing was called. If it fails again, tell the user to check mcpServers in config.yaml.";
      throw new Error(`The MCP server ${this.options.name} is not available. ${messageOf(error)}\n${advice}`);
    }
  }

  async #keep(tools: Tool[]): Promise<void> {
    this.#listing = listingOf(tools, this.options);
    // Without the file, the next process asks the server.
    await saveListing(this.options, this.#listing).catch(() => {});
  }
}
