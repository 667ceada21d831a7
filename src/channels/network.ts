import { HttpsProxyAgent } from "https-proxy-agent";
import type { Network } from "../chat-apps/contract.js";
import { fetchFor, proxyFor } from "../model/fetch.js";

/** Connections that follow the proxy variables in `env`, as the model's do. */
export function networkFor(env: NodeJS.ProcessEnv): Network {
  return {
    fetch: fetchFor(env),
    agentFor(url) {
      const proxy = proxyFor(new URL(url.replace(/^ws/i, "http")), env);
      return proxy && new HttpsProxyAgent(proxy);
    },
  };
}
