import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

// At shutdown the SDK sends all its batches at once, and drops those past the 30th.
class InOrderExporter extends OTLPTraceExporter {
  sent = Promise.resolve();
  export(spans, done) {
    this.sent = this.sent.then(() => new Promise((resolve) => super.export(spans, resolve))).then(done);
  }
}

export const provider = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new BatchSpanProcessor(new InOrderExporter())],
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
