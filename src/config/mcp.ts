import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { z } from "zod";

/** YAML reads `8080` and `true` as what they look like. */
const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.array(text).default([]);
const table = z.preprocess(withoutNulls, z.record(z.string(), text)).default({});
/** A timeout in seconds. From 10,000 on (nearly three hours) it is read as milliseconds, which some clients use. */
const seconds = z.coerce
  .number()
  .positive()
  .max(86_400_000)
  .transform((count) => (count >= 10_000 ? count / 1000 : count));

/** The names that clients give the transports, in lower case and without hyphens. */
const TRANSPORTS = { stdio: "stdio", http: "http", streamablehttp: "http", sse: "sse" } as const;

/** For an issuer that does not let clients register themselves. */
const oauthSchema = z.object({
  clientId: text.optional(),
  clientSecret: text.optional(),
  callbackPort: z.coerce.number().int().min(1).max(65_535).optional(),
  scopes: z.union([z.array(text), text.transform((scope) => [scope])]).optional(),
});

/** Not strict, as every client adds keys of its own. `autoApprove` is one that is dropped on purpose. */
const entrySchema = z
  .object({
    description: text.optional(),
    type: z.string().optional(),
    transportType: z.string().optional(),
    command: z.string().trim().optional(),
    args: texts,
    env: table,
    cwd: z.string().optional(),
    url: z.string().optional(),
    baseUrl: z.string().optional(),
    serverUrl: z.string().optional(),
    httpUrl: z.string().optional(),
    headers: table,
    // Some clients write `true` or `false` here.
    oauth: z.preprocess((value) => (isTable(value) ? withoutNulls(value) : undefined), oauthSchema.optional()),
    disabled: z.boolean().optional(),
    enabled: z.boolean().optional(),
    isActive: z.boolean().optional(),
    disabledTools: texts,
    timeout: seconds.default(120),
    startTimeout: seconds.default(60),
  })
  .transform((fields, context) => {
    const { type, transportType, url, baseUrl, serverUrl, httpUrl, disabled, enabled, isActive, ...entry } = fields;
    const off = disabled === true || enabled === false || isActive === false;
    const address = (httpUrl || url || baseUrl || serverUrl || "").trim();
    const command = entry.command ?? "";
    const written = (type || transportType || (httpUrl && "http"))?.toLowerCase().replace(/[-_]/g, "");
    const named = Object.entries(TRANSPORTS).find(([name]) => name === written)?.[1];
    // With an address and no type, the server's first answer tells which of the two it speaks.
    const transport = named ?? (command ? ("stdio" as const) : ("either" as const));
    const mistake = off ? undefined : mistakeIn(Boolean(written && !named), transport, command, address);
    if (mistake) context.addIssue({ code: "custom", message: mistake });
    return { ...entry, command, url: address, transport, disabled: off };
  });

function mistakeIn(unknownType: boolean, transport: string, command: string, url: string): string | undefined {
  if (unknownType) return "An MCP server's type is stdio, http or sse";
  if (!(transport === "stdio" ? command : url)) return "An MCP server needs a command (stdio) or a url (http, sse)";
  return transport === "stdio" || /^(https?:\/\/|\$\{)/i.test(url) ? undefined : "The url starts with http or https";
}

/** The `mcpServers:` section of `config.yaml`. */
export const mcpServersSchema = z
  .preprocess(unwrapped, z.record(z.string().trim().min(1), z.preprocess(withoutNulls, entrySchema)))
  .refine(
    (servers) => new Set(Object.keys(servers).map((name) => name.toLowerCase())).size === Object.keys(servers).length,
    "Two MCP servers have names that differ only in letter case",
  );

export type McpServers = z.infer<typeof mcpServersSchema>;
export type McpEntry = McpServers[string];

/** Another client's whole file, pasted under our key, has the servers one level down. */
function unwrapped(section: unknown): unknown {
  const inner = isTable(section) && (section.mcpServers ?? section.servers);
  return isTable(inner) && Object.values(inner).every(isTable) ? inner : section;
}

function withoutNulls(value: unknown): unknown {
  return isTable(value) ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null)) : value;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `${NAME}`, `${env:NAME}`, `${NAME:-default}`, and the editors' `${input:id}`. */
export const VARIABLE = /\$\{(?:env:)?([a-z_]\w*|input:[^}]+)(?::-([^}]*))?\}/gi;

/** Fills in the variables of an entry. `missing` names those that have no value. */
export function expandEntry(entry: McpEntry, env: NodeJS.ProcessEnv): McpEntry & { missing: string[] } {
  const values = new Map(Object.entries({ userHome: homedir(), pathSeparator: sep, ...env }));
  const missing = new Set<string>();
  const fill = (value: string): string =>
    value.replace(VARIABLE, (_whole, name: string, fallback?: string) => {
      const found = values.get(name) || fallback;
      if (found === undefined) missing.add(name);
      return found ?? "";
    });
  const fillAll = (pairs: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(pairs).map(([name, value]) => [name, fill(value)]));
  const { oauth } = entry;
  const filled =
    entry.transport === "stdio"
      ? {
          command: fill(entry.command),
          args: entry.args.map(fill),
          env: fillAll(entry.env),
          cwd: fill(entry.cwd ?? ""),
        }
      : {
          url: fill(entry.url),
          headers: fillAll(entry.headers),
          oauth: oauth && {
            ...oauth,
            clientId: fill(oauth.clientId ?? ""),
            clientSecret: fill(oauth.clientSecret ?? "") || undefined,
          },
        };
  return { ...entry, ...filled, missing: [...missing] };
}

const SECRET_NAME = /key|token|secret|passw|passphrase|credential|cookie|auth(?!or(?!iz))|(^|[_-])(pass|pwd|pat)$/i;
const PLAIN_HEADER = /^(accept.*|content-type|user-agent|origin|referer|host)$/i;
const PLACE = /^([/~]|\.\.?[\\/]|[a-z]:[\\/]|[a-z][a-z\d+.-]*:\/\/)/i;
/** A run of letters and digits that is too long to be a word, and so is likely a key. */
const RANDOM = /[a-z\d]{24}/i;
/** Anything shorter is a switch or a number far more often than a key. */
const SHORTEST = 8;

/**
 * The keys in the servers' entries. Not every value is one: hiding a folder or a host would garble results, and
 * take every variable that mentions it from child processes.
 */
export function mcpSecrets(servers: McpServers, env: NodeJS.ProcessEnv): string[] {
  return Object.values(servers)
    .flatMap((entry) => secretsIn(entry, env))
    .filter((secret) => secret.length >= SHORTEST);
}

function secretsIn(written: McpEntry, variables: NodeJS.ProcessEnv): string[] {
  const { env, headers, args, url, oauth } = expandEntry(written, variables);
  const used = [...JSON.stringify(written).matchAll(VARIABLE)].map(([, name = ""]) => [name, variables[name]]);
  const options = args.map((arg, at) =>
    arg.startsWith("-") ? (arg.match(/^(.*?)=(.*)$/s)?.slice(1) ?? [arg, args[at + 1]]) : [],
  );
  const named = [...Object.entries(env), ...used, ...options].flatMap(([name = "", value = ""]) => {
    const isKey = SECRET_NAME.test(name) || RANDOM.test(value);
    // A key in Base64 may start with a slash too.
    const isPlace = PLACE.test(value) && !/^\/[\w+/]{30,}=*$/.test(SECRET_NAME.test(name) ? value : "");
    return isKey && !isPlace && !value.startsWith("--") ? value : [];
  });
  const sent = Object.entries(headers).flatMap(([name, value]) => (PLAIN_HEADER.test(name) ? [] : value));
  const values = [url, ...args, ...Object.values(env), ...sent];
  const tokens = values.flatMap((value) => value.match(/\b(?:Bearer|Basic|Token) +([\w.~+/=-]{12,})/i)?.[1] ?? []);
  return [...named, ...sent, ...tokens, ...values.flatMap(secretsInUrl), oauth?.clientSecret ?? ""];
}

function secretsInUrl(value: string): string[] {
  if (!value.includes("://") || !URL.canParse(value)) return [];
  const { password, searchParams } = new URL(value);
  return [password, ...[...searchParams].flatMap(([name, each]) => (SECRET_NAME.test(name) ? each : []))];
}

/** A remote server may, unless its entry brings a token. */
export function takesLogin({ transport, headers }: McpEntry): boolean {
  return transport !== "stdio" && !Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

/** Holds the tokens of the servers that the user has logged in to. */
export function loginsFile(home: string): string {
  return join(home, "mcp-logins.json");
}

/** Gives every token that this process has seen in that file. Any process may change it, so each call looks. */
export function loginTokens(home: string): () => string[] {
  const file = loginsFile(home);
  const tokens = new Set<string>();
  let read = "";
  return () => {
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      const stamp = stats ? `${stats.ino} ${stats.mtimeMs}` : read;
      if (stamp !== read) {
        const fields = /"(?:(?:access|refresh|id)_token|client_secret)": ?("(?:[^"\\]|\\.)*")/g;
        for (const [, quoted = ""] of readFileSync(file, "utf8").matchAll(fields)) tokens.add(JSON.parse(quoted));
        read = stamp;
      }
    } catch {
      // What cannot be read is not sent to a server either.
    }
    return [...tokens];
  };
}
