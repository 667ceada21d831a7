import type { Settings } from "../../config/settings.js";
import type { Hook } from "../hook.js";
import { maskOf } from "../redact.js";
import { observe, type Sink } from "./observe.js";

export interface Telemetry {
  /** The hooks of the agent of that name, inside the one that watches them. */
  around(agent: string): Hook[];
  /** In Prometheus's text format, where metrics are on. */
  metrics?(): Promise<string>;
  /** Sends what is buffered. */
  flush(): Promise<unknown>;
  close(): Promise<unknown>;
}

/** Each kind of telemetry is loaded only when it is switched on. */
export async function openTelemetry(settings: Settings, hooks: Hook[], alwaysMetrics = false): Promise<Telemetry> {
  const { logs, metrics, traces, headers } = settings.config.telemetry;
  const counting = metrics || alwaysMetrics ? (await import("./metrics.js")).metricSink() : undefined;
  const sinks: Sink[] = counting ? [counting] : [];
  if (logs) sinks.push((await import("./logs.js")).logSink(logs, settings));
  if (traces) sinks.push((await import("./traces.js")).traceSink(traces, headers, settings.say));
  return {
    around: (agent) => (sinks.length > 0 ? [observe(agent, sinks, maskOf(hooks)), ...hooks] : hooks),
    metrics: counting?.read,
    flush: () => Promise.all(sinks.map((sink) => sink.flush?.())),
    close: () => Promise.all(sinks.map((sink) => sink.close?.())),
  };
}
