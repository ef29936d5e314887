import os

from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
OpenAIInstrumentor().instrument()
