import { Counter, Histogram, register } from "prom-client";
import type { Sink } from "./index.js";

/** Seconds, from a file read to a long build. */
const BUCKETS = [0.01, 0.05, 0.25, 1, 2.5, 5, 15, 60, 300];

/** Counts in prom-client's own registry, so that one page covers every agent of the process, as a scraper expects. */
export function metricSink(): Sink & { read(): Promise<string> } {
  const turns = counter("clawgraph_turns_total", "Turns that were answered.", ["agent"]);
  const tokens = counter("clawgraph_tokens_total", "Tokens. cached is a part of input.", ["agent", "model", "type"]);
  const [tool, model] = [callsOf("tool"), callsOf("model")];
  return {
    read: () => register.metrics(),
    record({ event, name, agent, outcome, start, end, tokens: charges = [] }) {
      if (event === "turn") return turns.inc({ agent });
      const { calls, durations } = event === "tool" ? tool : model;
      calls.inc({ agent, [event]: name, outcome });
      durations.observe({ agent, [event]: name }, (end - start) / 1000);
      for (const { model = "unknown", ...used } of charges) {
        for (const [type, count] of Object.entries(used)) tokens.inc({ agent, model, type }, count);
      }
    },
  };
}

function callsOf(kind: "tool" | "model"): { calls: Counter; durations: Histogram } {
  const name = `clawgraph_${kind}_duration_seconds`;
  const labelNames = ["agent", kind];
  return {
    calls: counter(`clawgraph_${kind}_calls_total`, `Calls of a ${kind}, by outcome.`, [...labelNames, "outcome"]),
    durations:
      (register.getSingleMetric(name) as Histogram | undefined) ??
      new Histogram({ name, help: `How long calls of a ${kind} took.`, labelNames, buckets: BUCKETS }),
  };
}

function counter(name: string, help: string, labelNames: string[]): Counter {
  return (register.getSingleMetric(name) as Counter | undefined) ?? new Counter({ name, help, labelNames });
}
