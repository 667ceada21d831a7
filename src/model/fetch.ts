import { BlockList, isIPv4, type LookupFunction } from "node:net";
import type { Dispatcher } from "undici";
import { UsageError } from "../base/errors.js";
import { sayFor } from "../base/text.js";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/**
 * A `fetch` that honours the proxy variables in `env`, which Node's own ignores.
 * A `patient` one also waits past the five minutes of silence at which Node's gives up.
 * `lookup` resolves the names of the hosts that are reached without a proxy.
 */
export function fetchFor(
  env: NodeJS.ProcessEnv,
  { patient, lookup }: { patient?: boolean; lookup?: LookupFunction } = {},
): Fetch {
  let dispatcher: Dispatcher | undefined;
  return async (url, init) => {
    if (!patient && !lookup && !proxyFor(new URL(url), env)) return fetch(url, init);
    const { Agent, Pool, ProxyAgent, fetch: send } = (await import("undici")).default;
    const limits = patient ? { headersTimeout: 0, bodyTimeout: 0 } : {};
    // The route is chosen for each origin, as a redirect may lead to another.
    dispatcher ??= new Agent({
      factory(origin) {
        const uri = proxyFor(new URL(origin), env)?.href;
        return uri
          ? new ProxyAgent({ ...limits, uri, proxyTunnel: false })
          : new Pool(origin, { ...limits, connect: { lookup } });
      },
    });
    return (await send(url, { ...(init as object), dispatcher })) as unknown as Response;
  };
}

/** The proxy that a request goes through. Loopback has none, unless `NO_PROXY` holds Chromium's `<-loopback>`. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();
  const variable = url.protocol === "https:" && read("HTTPS_PROXY") ? "HTTPS_PROXY" : "HTTP_PROXY";
  const address = read(variable);
  const exceptions = read("NO_PROXY")
    .toLowerCase()
    .split(/[\s,;]+/);
  const loopback = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(url.hostname);
  if (!address || (loopback && !exceptions.includes("<-loopback>"))) return undefined;
  if (exceptions.some((exception) => covers(exception, url))) return undefined;

  const proxy = address.includes("://") ? address : `http://${address}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The value is not quoted, as it may hold a password.
  throw new UsageError(
    sayFor(env)(
      `${variable} must look like http://host:port. SOCKS is not supported: use the proxy's HTTP port.`,
      `${variable} 应形如 http://主机:端口。不支持 SOCKS，请改用代理的 HTTP 端口。`,
    ),
  );
}

/** An entry of `NO_PROXY`: `*`, an IPv4 range, or a host with its subdomains and perhaps a port. */
function covers(exception: string, { hostname, port, protocol }: URL): boolean {
  if (exception === "*") return true;
  const [network = "", bits] = exception.split("/");
  if (isIPv4(network) && /^([12]?\d|3[0-2])$/.test(bits ?? "")) {
    const range = new BlockList();
    range.addSubnet(network, Number(bits));
    return range.check(hostname);
  }
  const suffix = `.${exception.replace(/^\*?\./, "")}`;
  const withPort = `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
  return [hostname, withPort].some((host) => `.${host}`.endsWith(suffix));
}
