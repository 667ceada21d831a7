/** The host in a rule such as `web_fetch(*.example.com)`. */
export interface HostPattern {
  /** As `hostNameOf` spells it. Empty for `*`, which is every host. */
  name: string;
  subdomains: boolean;
  port?: number;
}

/** People paste addresses, so a scheme and a last slash are passed over. */
const PATTERN = /^(?:https?:\/\/|domain:)?(?:\*|(\*?\.)?([^\s/\\?#@*:[\],]+|\[[\da-f:.]+\]))(?::(\d{1,5}))?\/?$/i;

export function parseHostPattern(text: string): HostPattern | undefined {
  const [matched, wildcard, host, port] = PATTERN.exec(text) ?? [];
  if (!matched || (host && !URL.canParse(`http://${host}`))) return undefined;
  const name = host ? hostNameOf(new URL(`http://${host}`)) : "";
  if (host && !name) return undefined;
  return { name, subdomains: Boolean(wildcard), port: port ? Number(port) : undefined };
}

/** One spelling for each host. `URL` has already dealt with letter case, international names and odd forms of IPv4. */
export function hostNameOf({ hostname }: URL): string {
  const mapped = /^\[::ffff:(\w+):(\w+)\]$/.exec(hostname)?.slice(1);
  if (!mapped) return hostname.replace(/(?<!\.)\.+$/, "").toLowerCase();
  return mapped.flatMap((hex) => [Number.parseInt(hex, 16) >> 8, Number.parseInt(hex, 16) & 255]).join(".");
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}
