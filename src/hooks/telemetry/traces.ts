import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { messageOf } from "../../base/errors.js";
import type { Say } from "../../base/text.js";
import type { Observation, Sink } from "./index.js";

/** As OpenTelemetry's conventions for generative AI name them. */
const OPERATIONS = { turn: "invoke_agent", model: "chat", tool: "execute_tool" };

/** A collector that is away holds up the end of a command for no longer. */
const EXPORT_TIMEOUT_MS = 3_000;

/** Sends spans over OTLP/HTTP. The provider is our own, so a program's global one is left as it is. */
export function traceSink(collector: string, headers: Record<string, string> | undefined, say: Say): Sink {
  const url = new URL(collector);
  if (url.pathname === "/") url.pathname = "/v1/traces";
  const exporter = new OTLPTraceExporter({ url: url.href, headers, timeoutMillis: EXPORT_TIMEOUT_MS });
  // The SDK takes ids only from a generator, and ours are derived.
  let ids = { trace: "", span: "" };
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": process.env.OTEL_SERVICE_NAME || "clawgraph" }),
    idGenerator: { generateTraceId: () => ids.trace, generateSpanId: () => ids.span },
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  const tracer = provider.getTracer("clawgraph");
  function warn(error: unknown): void {
    const [host, why] = [url.host, messageOf(error)];
    process.emitWarning(say(`Traces did not reach ${host}: ${why}`, `追踪数据未能发送到 ${host}：${why}`));
  }

  return {
    record(observation) {
      ids = observation;
      const { event, name, parent, start, end, outcome, error } = observation;
      const context = parent
        ? trace.setSpanContext(ROOT_CONTEXT, { traceId: ids.trace, spanId: parent, traceFlags: TraceFlags.SAMPLED })
        : ROOT_CONTEXT;
      const kind = event === "model" ? SpanKind.CLIENT : SpanKind.INTERNAL;
      const options = { kind, startTime: new Date(start), attributes: attributesOf(observation) };
      const span = tracer.startSpan(`${OPERATIONS[event]} ${name}`, options, context);
      if (outcome !== "success") span.setStatus({ code: SpanStatusCode.ERROR, message: error });
      span.end(new Date(end));
    },
    flush: () => provider.forceFlush().catch(warn),
    close: () => provider.shutdown().catch(warn),
  };
}

function attributesOf({ event, name, agent, thread, outcome, callId, tokens }: Observation): Attributes {
  return {
    "gen_ai.operation.name": OPERATIONS[event],
    "gen_ai.agent.name": agent,
    "gen_ai.conversation.id": thread,
    ...(event === "tool" && { "gen_ai.tool.name": name, "gen_ai.tool.call.id": callId }),
    ...(tokens && {
      "gen_ai.response.model": name,
      "gen_ai.usage.input_tokens": tokens.reduce((sum, { input }) => sum + input, 0),
      "gen_ai.usage.output_tokens": tokens.reduce((sum, { output }) => sum + output, 0),
    }),
    ...(outcome !== "success" && { "error.type": outcome }),
  };
}
