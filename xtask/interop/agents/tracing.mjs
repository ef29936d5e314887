import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

export const provider = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ concurrencyLimit: 256 }))],
});
provider.register();

const enrichSpan = ({ runtimeContext }) => ({
  "session.id": runtimeContext?.sessionId,
  "user.id": runtimeContext?.userId,
});
registerTelemetry(new OpenTelemetry({ enrichSpan }));

export const labelled = (sessionId, userId) => ({
  runtimeContext: { sessionId, userId },
  telemetry: { includeRuntimeContext: { sessionId: true, userId: true } },
});
